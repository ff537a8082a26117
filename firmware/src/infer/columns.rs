//! What a scan keeps for each column of a half-size octave.

use crate::math::kernel::SUM_SHIFT;
pub(crate) use crate::math::kernel::{Column, slide};

// Under a column's sum: | wanted | one more than the last row with a hit: 14 bits |
const HIT_ROW: u32 = 0x3FFF;
const WANTED: u32 = 0x4000;

/// The sum and the sum of squares of the window that follows the column `before` and ends at `last`.
#[inline(always)]
pub(crate) fn window(before: Option<&Column>, last: &Column) -> (i32, u32) {
    let [sum, squares] = before.copied().unwrap_or([0; 2]);
    let sum = last[0].wrapping_sub(sum >> SUM_SHIFT << SUM_SHIFT) as i32 >> SUM_SHIFT;
    (sum, last[1].wrapping_sub(squares))
}

/// Asks for the column's next window that would otherwise be left out.
#[inline(always)]
pub(crate) fn want(column: &mut Column) {
    column[0] |= WANTED;
}

#[inline(always)]
pub(crate) fn is_wanted(column: &Column) -> bool {
    column[0] & WANTED != 0
}

/// Whether the column's window was wanted. It then no longer is.
#[inline(always)]
pub(crate) fn take_wanted(column: &mut Column) -> bool {
    let wanted = is_wanted(column);
    column[0] &= !WANTED;
    wanted
}

/// Whether the column's last hit whose neighbours were tried was in `row`.
pub(crate) fn was_hit(column: &Column, row: usize) -> bool {
    (column[0] & HIT_ROW) as usize == row + 1
}

/// Records such a hit.
pub(crate) fn hit(column: &mut Column, row: usize) {
    column[0] = column[0] & !HIT_ROW | (row as u32 + 1);
}
