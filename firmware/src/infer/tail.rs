//! A threshold that is seldom passed, from a stream of distances: peaks over threshold, in integers.

use crate::math::curves::ln;
use tinyvote_format::layout::head::MAX_DISTANCE;

/// The highest distances that a tail is fitted to: one in ten, but between these counts.
const PEAKS: (u32, usize) = (8, 16);
/// The fewest distances that show a tail.
pub const FEWEST: u32 = 8;

/// What is kept of the distances: their count, their sum in two words, and the highest, falling:
/// the peaks, and one for their foot.
pub type Tail = [u32; 3 + PEAKS.1 + 1];

/// Takes one more `distance`.
#[inline(never)]
pub fn add([count, low, high, peaks @ ..]: &mut Tail, mut distance: u32) {
    let carry;
    (*low, carry) = low.overflowing_add(distance);
    *high = high.wrapping_add(carry.into());
    *count = count.saturating_add(1);
    for peak in peaks {
        (*peak, distance) = (distance.max(*peak), distance.min(*peak));
    }
}

/// The distance that one example in `one_in` passes, unless `tail` has too few.
///
/// A distance is a sum over many inputs, and so is taken to fall off as a bell curve does: its square
/// from the mean is exponential.
#[inline(never)]
pub fn threshold(&[count, low, high, ref peaks @ ..]: &Tail, one_in: u32) -> Option<u32> {
    let fitted = (count / 10).clamp(PEAKS.0, PEAKS.1 as u32).min(count / 2);
    let (highest, rest) = peaks.split_at_checked(fitted as usize)?;
    let foot = *rest.first().filter(|_| count >= FEWEST)?;
    let sum = u64::from(high) << 32 | u64::from(low);
    let mean = sum.checked_div(count.into())?;
    let level = |distance: u32| {
        let distance = u64::from(distance.min(MAX_DISTANCE));
        distance.saturating_sub(mean).pow(2)
    };
    let above = |&peak: &u32| level(peak).saturating_sub(level(foot));
    // In 256ths, so that the product with a square fits.
    let [wanted, seen] = [ln(one_in), ln(count) - ln(fitted)].map(|it| (it >> 4) as u64);
    let reached = match wanted.checked_sub(seen) {
        Some(further) => {
            let excess = highest.iter().map(above).sum::<u64>();
            level(foot) + ((excess.checked_div(fitted.into())? * further) >> 8)
        }
        // The peaks say nothing of what is commoner than they are, which lies between them and the mean.
        None => (level(foot) * wanted).checked_div(seen)?,
    };
    // A tail may be heavier than that, so no more than the share of these distances pass it.
    let passed = peaks.get((count / one_in.max(1)) as usize).copied();
    let distance = (mean + root(reached)).max(passed.unwrap_or(0).into());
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
