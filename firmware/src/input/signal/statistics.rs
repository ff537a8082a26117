//! What one channel's samples amount to, alone and beside another's.

use tinyvote_format::proved::{Proved, paired};

/// A channel's window, with its centre and its size.
pub struct Moments<'a> {
    samples: &'a [i16],
    /// The mean, in sixteenths.
    pub mean: i32,
    /// The standard deviation about the rounded mean, in sixteenths.
    pub spread: i32,
}

impl<'a> Moments<'a> {
    /// Measures up to 65,535 `samples`.
    #[inline(never)]
    pub fn new(samples: &'a [i16]) -> Self {
        let sum: i32 = samples.iter().map(|&sample| i32::from(sample)).sum();
        let mut moments = Self {
            samples,
            mean: mean(i64::from(sum) << 4, samples) as i32,
            spread: 0,
        };
        let squares = moments.centred().map(|apart| apart.unsigned_abs().pow(2));
        let squares: i64 = squares.map(i64::from).sum();
        moments.spread = (mean(squares << 8, samples) as u64).isqrt() as i32;
        moments
    }

    #[inline(always)]
    fn centred(&self) -> impl ExactSizeIterator<Item = i32> + use<'a> {
        let centre = (self.mean + 8) >> 4;
        (self.samples.iter()).map(move |&sample| i32::from(sample) - centre)
    }

    /// Each sample's distance from the mean, in 32nds of the spread. No sample is further than 256
    /// spreads, or twice that where the spread was rounded down.
    #[inline(always)]
    fn standard(&self) -> impl ExactSizeIterator<Item = i32> + use<'a> {
        let gain = (1 << 25) / (self.spread as u32).max(1);
        (self.centred()).map(move |apart| (apart * gain as i32 + (1 << 15)) >> 16)
    }

    /// How often the samples pass their mean.
    pub fn crossings(&self) -> i32 {
        let mut last = None;
        let passes = |&below: &bool| last.replace(below) == Some(!below);
        self.centred().map(i32::is_negative).filter(passes).count() as i32
    }

    /// The third standard moment, or else the fourth, in 1024ths.
    pub fn moment(&self, third: bool) -> i32 {
        let term = |z: i32| i64::from(z * z) * i64::from(if third { 32 * z } else { z * z });
        (mean(self.standard().map(term).sum(), self.samples) >> 10) as i32
    }

    /// The correlation with `other`, in 1024ths.
    pub fn correlation(&self, other: &Self) -> i32 {
        let products = paired(self.standard(), other.standard()).map(|(a, b)| i64::from(a * b));
        mean(products.sum(), self.samples) as i32
    }

    /// The mean area that it and `other` sweep in a step, over their mean step, in 1024ths. It is
    /// positive if these samples turn first.
    pub fn lead(&self, other: &Self) -> i32 {
        let (mut last, mut area) = (None, 0);
        for (a, b) in paired(self.standard(), other.standard()) {
            let (before_a, before_b) = last.replace((a, b)).unwrap_or((a, b));
            area += i64::from(before_a * b - a * before_b);
        }
        let step = |of: &Self| ((change(of.samples) as u32) << 10) / (of.spread as u32).max(1);
        (mean(area << 10, self.samples) as i32) / ((step(self) + step(other)) as i32 / 2).max(1)
    }
}

/// The mean size of a step between `samples`, in sixteenths.
pub fn change(samples: &[i16]) -> i32 {
    let next = samples.get(1..).proved();
    let steps = next
        .iter()
        .zip(samples)
        .map(|(a, &b)| u32::from(a.abs_diff(b)));
    mean(i64::from(steps.sum::<u32>()) << 4, next) as i32
}

/// `sum` over the number of `samples`, rounded towards zero.
#[inline(never)]
fn mean(sum: i64, samples: &[i16]) -> i64 {
    let size = sum
        .unsigned_abs()
        .checked_div(samples.len() as u64)
        .proved();
    size as i64 * sum.signum()
}
