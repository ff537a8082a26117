//! Least general boxes that grow one example at a time, in bounded memory.
//!
//! Each example starts as a box of its own. When there is one too many, the closest two become one. So
//! a new state of a machine takes boxes from the old ones, and no box spans the empty space between two
//! states while there is a closer pair.

use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::head::Boxes;
use tinyvote_format::proved::{Proved, paired};

/// The members from which a box is no harder to merge away. With more, a new state would get no box.
const ESTABLISHED: u8 = 4;

/// Makes `bounds` the least general box that also covers `other`, a box or an example's operands.
#[inline(never)]
pub fn generalise(bounds: &mut [u8], other: &[u8]) {
    paired(bounds, other).for_each(|(bound, &value)| *bound = value.min(*bound));
}

/// The same, and as far again: where one example has passed a bound, a later one often does.
#[inline(never)]
pub(crate) fn overshoot(bounds: &mut [u8], operands: &[u8]) {
    for (bound, &value) in paired(bounds, operands) {
        *bound = match *bound {
            MISSING => value,
            old => old.min(value.saturating_sub(old.saturating_sub(value))),
        };
    }
}

/// Grows `bounds` from its mean with `other` towards their least general box, by the smaller one's share
/// of their `members`. Two examples make that very box. One stray among many hardly moves it, or a long
/// lesson would end in boxes that take in faults.
#[inline(never)]
pub(crate) fn blend(bounds: &mut [u8], other: &[u8], members: [u8; 2]) {
    let [own, others] = members.map(u32::from);
    let (all, pull) = (own + others, own.min(others) + 1);
    for (bound, &value) in paired(bounds, other) {
        let least = value.min(*bound);
        let above = own * u32::from(*bound - least) + others * u32::from(value - least);
        let kept = (above * all.saturating_sub(pull) + all * all / 2).checked_div(all * all);
        let is_known = value.max(*bound) != MISSING;
        *bound = least + kept.filter(|_| is_known).unwrap_or(0) as u8;
    }
}

/// Makes an example's `operands` the last of the boxes in `all`, of which so many are `used`. Returns
/// how many are used then.
///
/// Where each box has a count of its `members`, boxes are blended. Without any, they cover
/// every example.
#[inline(never)]
pub fn push(
    metric: &Boxes<'_>,
    (all, members): (&mut [u8], &mut [u8]),
    mut used: usize,
    operands: &[u8],
) -> usize {
    let size = operands.len();
    let taken = all.get(..used * size).proved();
    let (earlier, last) = taken
        .split_at_checked(taken.len().saturating_sub(size))
        .proved();
    let covers = |bounds: &[u8]| paired(bounds, last).all(|(bound, value)| bound <= value);
    if members.is_empty() && metric.with(0, earlier).each().any(covers) {
        used -= 1;
    } else if taken.len() == all.len() {
        used -= 1;
        merge_closest(metric, all, members, used);
    }
    let place = all.get_mut(used * size..(used + 1) * size).proved();
    paired(place, operands).for_each(|(bound, &value)| *bound = value);
    members.get_mut(used).into_iter().for_each(|it| *it = 1);
    used + 1
}

/// Joins the closest two of the boxes in `all`, by the costs of `metric`. The `last` box moves into the
/// gap, and leaves its own place free.
#[inline(never)]
fn merge_closest(metric: &Boxes<'_>, all: &mut [u8], members: &mut [u8], last: usize) {
    let (size, mut best) = (metric.costs().len(), (u32::MAX, [0; 2]));
    let count = |at: usize| members.get(at).copied().unwrap_or(1);
    let boxes = metric.with(0, all);
    for (second, bounds) in boxes.each().enumerate() {
        for (first, other) in boxes.each().take(second).enumerate() {
            let sides = paired(paired(bounds, other), metric.costs());
            let length = sides.fold(0, |sum: u32, ((&a, &b), [step, _])| {
                // Boxes that cover all are kept small. The others are joined where they differ least.
                let steps = match a.max(b) {
                    _ if members.is_empty() => !a.min(b),
                    MISSING => 0,
                    most => most - a.min(b),
                };
                sum.saturating_add((u32::from(steps) * step) >> 4)
            });
            let weight = 2 + count(first).min(count(second)).min(ESTABLISHED);
            let cost = length.min(u32::MAX / 8) * u32::from(weight);
            if cost < best.0 {
                best = (cost, [first, second]);
            }
        }
    }
    let ([first, second], counts) = (best.1, best.1.map(count));
    let moved = [
        (first, counts[0].saturating_add(counts[1])),
        (second, count(last)),
    ];
    for (at, count) in moved {
        members.get_mut(at).into_iter().for_each(|it| *it = count);
    }
    let (before, rest) = all.split_at_mut_checked(second * size).proved();
    let (second, after) = rest.split_at_mut_checked(size).proved();
    let first = before.get_mut(first * size..(first + 1) * size).proved();
    blend(first, second, counts);
    if let Some(last) = after.len().checked_sub(size).and_then(|at| after.get(at..)) {
        paired(second, last).for_each(|(to, &from)| *to = from);
    }
}
