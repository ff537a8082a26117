//! What a scan keeps for each column of a half-size octave.

use tinyvote_format::proved::paired;

// The parts of a word that holds a column's sum, whether it is wanted, and the row of its last hit.
const HIT_ROW: u32 = 0x3FFF;
const WANTED: u32 = 0x4000;
const SUM_SHIFT: u32 = 15;

/// The sums over the rows of one window, from the octave's left edge up to and with this column.
/// They wrap, and the difference of two is a window's.
///
/// ```text
/// | sum: 17 bits | wanted | one more than the last row with a hit: 14 bits | squares: 32 bits |
/// ```
pub(crate) type Column = [u32; 2];

/// Adds the row `entering` to `columns`, and takes away the row `leaving`.
#[inline(never)]
pub(crate) fn slide(columns: &mut [Column], entering: &[i8], leaving: Option<&[i8]>) {
    let (mut sum, mut squares) = (0i32, 0i32);
    let mut change = |(column, &new): (&mut Column, &i8), old: i8| {
        let (new, old) = (i32::from(new), i32::from(old));
        sum += new - old;
        squares += (new - old) * (new + old);
        column[0] = column[0].wrapping_add_signed(sum << SUM_SHIFT);
        column[1] = column[1].wrapping_add_signed(squares);
    };
    let columns = paired(columns, entering);
    match leaving {
        Some(row) => paired(columns, row).for_each(|(column, &old)| change(column, old)),
        None => columns.for_each(|column| change(column, 0)),
    }
}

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
