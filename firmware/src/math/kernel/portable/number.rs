//! From numbers to their codes.

use crate::math::kernel::shapes::Unfilled;
use crate::math::line::{Line, number, numeric};
use tinyvote_format::layout::columns::{FEATURE, INFINITE, Knot};

/// Encodes `words`, the bits of an `f32` for each of the next columns of `row`, and returns how
/// many it did. It stops by a NaN, or a column with any flag but [`FEATURE`]. A tuned one may stop
/// sooner.
///
/// `row` must have that many columns left.
#[inline(never)]
pub fn numbers(row: &mut Unfilled<'_>, words: &[u32]) -> usize {
    numbers_by(row, words, number)
}

/// As [`numbers`], with `number` for the code of each that is not NaN.
#[inline(always)]
pub fn numbers_by(
    row: &mut Unfilled<'_>,
    words: &[u32],
    number: impl Fn(&[Knot], u32) -> u8,
) -> usize {
    let (mut done, mut features) = (0, 0);
    for &word in words {
        let mut rest = row.columns;
        let Some(column) = rest.next().filter(|column| column.flags & !FEATURE == 0) else {
            break;
        };
        if word << 1 > INFINITE << 1 {
            break;
        }
        let (feature, pair) = numeric(number(column.knots, word));
        if let (FEATURE, Some(to)) = (column.flags, row.features.get_mut(features)) {
            *to = feature;
            features += 1;
        }
        if let Some(to) = row.operands.as_chunks_mut().0.get_mut(done) {
            *to = pair;
        }
        (row.columns, done) = (rest, done + 1);
    }
    row.advance(features, 2 * done);
    done
}

/// Sets `features` from `words`, the bits of an `f32` each, for as long as those lie on `line`.
/// Returns how many it did.
#[inline(never)]
pub fn along(line: &Line, words: &[u32], features: &mut [i8]) -> usize {
    line.each(words, features, Line::number)
}
