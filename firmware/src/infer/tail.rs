//! A threshold that is seldom passed, from a stream of distances: peaks over threshold, in integers.

use crate::math::curves::ln;
use tinyvote_format::layout::head::MAX_DISTANCE;

/// The highest distances that a tail is fitted to: one in ten, but between these counts.
const PEAKS: (u32, usize) = (8, 16);
/// The fewest distances that show a tail.
pub const FEWEST: u32 = 8;

/// What is kept of the distances: their count, how many were zero, their sum in two words, and the
/// highest, falling.
pub type Tail = [u32; 5 + PEAKS.1];

/// Takes one more `distance`.
#[inline(never)]
pub fn add([count, zeros, low, high, peaks @ ..]: &mut Tail, mut distance: u32) {
    let carry;
    (*low, carry) = low.overflowing_add(distance);
    *high = high.wrapping_add(carry.into());
    *count = count.saturating_add(1);
    *zeros = zeros.saturating_add((distance == 0).into());
    for peak in peaks {
        (*peak, distance) = (distance.max(*peak), distance.min(*peak));
    }
}

/// The distance that one example in `one_in` passes, unless `tail` has too few.
///
/// Where nearly every example is outside the boxes, its distance is a sum over many inputs, and so
/// falls off as a bell curve does: its square from the mean is exponential. Otherwise the distance
/// itself is taken to be, which is more cautious.
#[inline(never)]
pub fn threshold(&[count, zeros, low, high, ref peaks @ ..]: &Tail, one_in: u32) -> Option<u32> {
    let fitted = (count / 10).clamp(PEAKS.0, PEAKS.1 as u32).min(count / 2);
    let (highest, rest) = peaks.split_at_checked(fitted as usize)?;
    let foot = *rest.first().filter(|_| count >= FEWEST)?;
    let sum = u64::from(high) << 32 | u64::from(low);
    let mean = Some(sum.checked_div(count.into())?).filter(|_| zeros < count / 4);
    let level = |distance: u32| {
        let distance = u64::from(distance.min(MAX_DISTANCE));
        mean.map_or(distance, |mean| distance.saturating_sub(mean).pow(2))
    };
    let above = |&peak: &u32| level(peak).saturating_sub(level(foot));
    let slope = (highest.iter().map(above).sum::<u64>()).checked_div(fitted.into())?;
    // In 256ths, so that the product with a square fits.
    let e_folds = (ln(fitted) + ln(one_in) - ln(count)) >> 4;
    let reached = level(foot).saturating_add_signed((slope as i64 * i64::from(e_folds)) >> 8);
    let distance = mean.map_or(reached, |mean| mean + root(reached));
    Some(distance.min(MAX_DISTANCE.into()) as u32)
}

/// The square root, rounded down. That of `core` can panic.
fn root(square: u64) -> u64 {
    let with_bit = |root: u64, bit: u32| match root | 1 << bit {
        more if more * more <= square => more,
        _ => root,
    };
    (0..32).rev().fold(0, with_bit)
}
