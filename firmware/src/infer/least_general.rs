//! Least general boxes that grow one example at a time, in bounded memory.
//!
//! Each example starts as a box of its own. When there is one too many, the two whose least general
//! box is smallest become that box. So a new state of a machine takes boxes from the old ones, and no
//! box spans the empty space between two states while there is a closer pair.

use tinyvote_format::layout::head::Boxes;
use tinyvote_format::proved::{Proved, paired};

/// Makes `bounds` the least general box that also covers `other`, a box or an example's operands.
#[inline(never)]
pub fn generalise(bounds: &mut [u8], other: &[u8]) {
    paired(bounds, other).for_each(|(bound, &value)| *bound = value.min(*bound));
}

/// Makes an example's `operands` the last of the boxes in `all`, of which so many are `used`. Returns
/// how many are used then.
#[inline(never)]
pub fn push(metric: &Boxes<'_>, all: &mut [u8], mut used: usize, operands: &[u8]) -> usize {
    let size = operands.len();
    let taken = all.get(..used * size).proved();
    let (earlier, last) = taken
        .split_at_checked(taken.len().saturating_sub(size))
        .proved();
    let covers = |bounds: &[u8]| paired(bounds, last).all(|(bound, value)| bound <= value);
    if metric.with(0, earlier).each().any(covers) {
        used -= 1;
    } else if taken.len() == all.len() {
        merge_closest(metric, all);
        used -= 1;
    }
    let place = all.get_mut(used * size..(used + 1) * size).proved();
    paired(place, operands).for_each(|(bound, &value)| *bound = value);
    used + 1
}

/// Joins the closest two of the boxes in `all`, by the costs of `metric`. The last box moves into the
/// gap, and leaves its own place free.
#[inline(never)]
fn merge_closest(metric: &Boxes<'_>, all: &mut [u8]) {
    let (size, mut best) = (metric.costs().len(), (u32::MAX, 0, 0));
    let boxes = metric.with(0, all);
    for (second, bounds) in boxes.each().enumerate() {
        for (first, other) in boxes.each().take(second).enumerate() {
            let sides = paired(paired(bounds, other), metric.costs());
            let extent = sides.fold(0, |sum: u32, ((&a, &b), [step, _])| {
                sum.saturating_add((u32::from(!a.min(b)) * step) >> 4)
            });
            if second == 1 || extent < best.0 {
                best = (extent, first * size, second * size);
            }
        }
    }
    let (before, rest) = all.split_at_mut_checked(best.2).proved();
    let (second, after) = rest.split_at_mut_checked(size).proved();
    generalise(before.get_mut(best.1..best.1 + size).proved(), second);
    if let Some(last) = after.len().checked_sub(size).and_then(|at| after.get(at..)) {
        paired(second, last).for_each(|(to, &from)| *to = from);
    }
}
