//! Turns a layer's sums into bytes, rounding as TensorFlow Lite's reference kernels do.

use super::kernel::scaled::scaled;
use core::cell::Cell;
use tinyvote_format::layout::layer::{Channel, Layer, Rescale, channel};

/// A usual channel's shift is from 1 to this. It is a power of two, so an OR can test many.
pub const USUAL_SHIFTS: u32 = 16;
/// Its bias is from minus this to below this, so a depthwise sum can be doubled.
pub const USUAL_BIAS: i32 = 1 << 29;

/// Whether every tuned kernel can finish this channel's sums. Nearly all of a real network are such.
#[inline(always)]
pub fn is_usual(record: &Channel) -> bool {
    let (bias, Rescale { shift, .. }) = channel(record);
    (1..=USUAL_SHIFTS as i8).contains(&shift) && (-USUAL_BIAS..USUAL_BIAS).contains(&bias)
}

/// `a b / 2^31`, with a half rounded up.
pub fn product(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b) + (1 << 30)) >> 31) as i32
}

/// `value / 2^shift` for a shift up to 62, with a half rounded away from zero.
pub fn halved(value: i64, shift: u32) -> i64 {
    match shift {
        0 => value,
        _ => ((value + (value >> 63)).wrapping_shr(shift - 1) + 1) >> 1,
    }
}

/// `value` times the factor, rounded after the multiplier and again after the shift. A shift to the
/// left comes first, and wraps.
#[inline(never)]
pub fn twice(value: i32, Rescale { multiplier, shift }: Rescale) -> i32 {
    let raised = value.wrapping_shl(shift.min(0).unsigned_abs().into());
    halved(product(raised, multiplier).into(), shift.max(0) as u32) as i32
}

/// As [`twice`] for a multiplier from 2^30, and quickly for the usual shifts.
#[inline(always)]
pub fn twice_quickly(value: i32, rescale: Rescale) -> i32 {
    match rescale.shift {
        1.. => (doubled(value, rescale) + 1) >> 1,
        0 => scaled(value, rescale.multiplier),
        _ => twice(value, rescale),
    }
}

/// [`twice`] but for its last halving. The multiplier is from 2^30, and the shift from 1.
#[inline(always)]
fn doubled(value: i32, Rescale { multiplier, shift }: Rescale) -> i32 {
    let scaled = scaled(value, multiplier);
    (scaled + (scaled >> 31)).wrapping_shr(shift as u32 - 1)
}

/// `value` times the factor, with a half rounded away from zero.
#[inline(never)]
pub fn once(value: i32, Rescale { multiplier, shift }: Rescale) -> i32 {
    let exact = i64::from(value) * i64::from(multiplier);
    halved(exact, (31 + shift as i32) as u32).clamp(-1 << 30, 1 << 30) as i32
}

/// A layer's output zero and range.
#[derive(Clone, Copy)]
pub struct Outlet {
    zero_point: i32,
    low: i32,
    high: i32,
}

impl Outlet {
    pub fn of(layer: &Layer<'_>) -> Self {
        Self {
            zero_point: layer.zero_points[1].into(),
            low: layer.range[0].into(),
            high: layer.range[1].into(),
        }
    }

    /// The value that stands for zero.
    #[allow(dead_code, reason = "only some cores' kernels ask")]
    pub fn zero_point(&self) -> i32 {
        self.zero_point
    }

    /// Whether its range is that of a byte, as it is after most layers.
    pub fn is_whole(&self) -> bool {
        (self.low, self.high) == (-128, 127)
    }

    /// Holds `outputs` to its range.
    #[inline(never)]
    pub fn hold(&self, outputs: &[Cell<u8>]) {
        for output in outputs.iter().take_while(|_| !self.is_whole()) {
            output.set(i32::from(output.get() as i8).max(self.low).min(self.high) as u8);
        }
    }

    /// The byte for a value that is counted from the zero.
    #[inline(always)]
    pub fn byte(&self, value: i32) -> u8 {
        value
            .saturating_add(self.zero_point)
            .max(self.low)
            .min(self.high) as u8
    }

    /// The byte for [`twice`] a sum, given a multiplier from 2^30 and a shift from 1. It is not
    /// [held](Self::hold) to the range.
    #[inline(always)]
    pub fn usual_byte(&self, sum: i32, rescale: Rescale) -> u8 {
        ((doubled(sum, rescale) + (2 * self.zero_point + 1)) >> 1).clamp(-128, 127) as u8
    }
}

/// `2^31 / (1 + fraction / 2^31)` for a fraction that is not negative, by three of Newton's steps.
pub fn reciprocal(fraction: i32) -> i32 {
    let half = (fraction >> 1) + (1 << 30);
    // With two whole bits, the first guess is 48/17 - 32/17 of the half.
    let mut guess = 1_515_870_810 + product(half, -1_010_580_540);
    for _ in 0..3 {
        guess += product(guess, (1 << 29) - product(half, guess)).saturating_mul(4);
    }
    guess.saturating_mul(2)
}
