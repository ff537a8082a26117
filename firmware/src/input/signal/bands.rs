//! The power in bands of a frame's spectrum.

use crate::math::{curves::ln, fft};
use tinyvote_format::layout::signal::Feature;
use tinyvote_format::proved::Proved;

/// The logarithm of 2^8, as the bits of a score.
const LN_BYTE: i32 = 22_713;

/// The spectrum of one frame.
pub struct Spectrum<'w> {
    /// The power up to and with each bin.
    sums: &'w [u32],
    exponent: i32,
}

impl<'w> Spectrum<'w> {
    /// Transforms `frame` in `work`.
    pub fn new(frame: &[i16], work: &'w mut [u32]) -> Self {
        let (powers, exponent) = fft::powers(frame, work);
        let bins = powers.len();
        let (sums, mut sum) = (work.get_mut(..bins).proved(), 0);
        // Two at a time, since a build for size unrolls no loop. Bins are even in number.
        for [first, second] in sums.as_chunks_mut().0 {
            *first += sum;
            *second += *first;
            sum = *second;
        }
        Self { sums, exponent }
    }

    /// The power in the bins of `band`, or in all, in 65,536ths of a squared count: under 2^48.
    #[inline(never)]
    pub fn power(&self, band: Option<Feature>) -> u64 {
        let through = |bin: usize| self.sums.get(bin).copied();
        let (first, last) = band.map_or((0, self.sums.len().wrapping_sub(1)), |band| {
            (usize::from(band.first), band.last.into())
        });
        let sum = u64::from(through(last).proved() - through(first.wrapping_sub(1)).unwrap_or(0));
        match self.exponent + 16 {
            up @ 0.. => sum.wrapping_shl(up as u32),
            down => sum.unbounded_shr(down.unsigned_abs()),
        }
    }
}

/// The logarithm of `power`, as the bits of a score. That of nothing is zero.
#[inline(never)]
pub fn level(mut power: u64) -> i32 {
    let mut dropped = 0;
    while power > u64::from(u32::MAX) {
        (power, dropped) = (power >> 8, dropped + LN_BYTE);
    }
    ln(power as u32) + dropped
}
