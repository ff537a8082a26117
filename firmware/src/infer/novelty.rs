//! Anomaly detection: how far an input lies outside the boxes around the ordinary.

use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::head::{Boxes, MAX_DISTANCE};
use tinyvote_format::proved::{Proved, paired};

/// What each operand adds to the distance from the box with these `bounds`.
#[inline(always)]
pub(crate) fn parts<'a>(
    boxes: &Boxes<'a>,
    bounds: &'a [u8],
    operands: &'a [u8],
) -> impl Iterator<Item = u32> + use<'a> {
    let operands = operands.get(..bounds.len()).proved();
    paired(paired(operands, bounds), boxes.costs()).map(|((&value, &bound), [step, missing])| {
        match value {
            MISSING => missing,
            _ => u32::from(bound.saturating_sub(value)) * step,
        }
    })
}

/// The anomaly score: the mean distance of `operands` from the nearest boxes, as the bits of a score.
///
/// `ranks` has a word for each of those, and is left with their distances over their numbers, a
/// byte each, the nearest first.
#[inline(never)]
pub fn anomaly_score(boxes: &Boxes<'_>, operands: &[u8], ranks: &mut [u32]) -> u32 {
    ranks.fill(u32::MAX);
    for (number, bounds) in boxes.each().enumerate() {
        let sum = parts(boxes, bounds, operands).fold(0, u32::saturating_add);
        let mut rank = sum.min(MAX_DISTANCE) << 8 | number as u32;
        for held in &mut *ranks {
            (*held, rank) = (rank.min(*held), rank.max(*held));
        }
    }
    let sum: u32 = ranks.iter().map(|rank| rank >> 8).sum();
    sum.checked_div(ranks.len() as u32).proved()
}
