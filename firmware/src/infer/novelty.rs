//! Anomaly detection: how far an input lies outside the boxes around the ordinary.

use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::head::{Boxes, MAX_DISTANCE};
use tinyvote_format::layout::vote::Vote;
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

/// The state of the ordinary that an input is least far beyond.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nearest<'a> {
    /// The input's distance from it, less its threshold.
    pub excess: i32,
    /// Its nearest box, counted through all states.
    pub number: usize,
    pub bounds: &'a [u8],
}

/// The nearest state of `vote` to the `operands` of an input, or of this `patch` of it. `ranks` is as
/// for the vote's own boxes.
#[inline(never)]
pub(crate) fn nearest<'a>(
    vote: &Vote<'a>,
    patch: usize,
    operands: &[u8],
    ranks: &mut [u32],
) -> Nearest<'a> {
    let (mut best, mut before) = (None::<Nearest<'a>>, 0);
    for state in vote.own_state().into_iter().chain(vote.learnt_states()) {
        let boxes = state.at(vote.head.grid(), patch);
        let ranks = ranks.get_mut(..boxes.nearest).proved();
        let excess = anomaly_score(&boxes, operands, ranks) as i32 - boxes.threshold as i32;
        if best.is_none_or(|best| excess < best.excess) {
            let number = usize::from(ranks.first().copied().proved() as u8);
            best = Some(Nearest {
                excess,
                number: before + number,
                bounds: boxes.each().nth(number).proved(),
            });
        }
        before += state.each().count();
    }
    best.proved()
}

/// The place of the highest of `scores`, and the first of equals. It is 0 if there are none.
pub(crate) fn worst(scores: &[i32]) -> usize {
    let backwards = scores.iter().enumerate().rev();
    backwards.max_by_key(|it| it.1).map_or(0, |it| it.0)
}
