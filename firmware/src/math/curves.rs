//! The sigmoid and the logarithm, from tables that the compiler fills in.
//!
//! Arguments and results called `z` are the bits of a [`Score`]: 4096 is one.

use micromath::F32;
use tinyvote_format::Score;
use tinyvote_format::layout::networks::{Neuron, neuron};

/// Turns a score into a probability, from 0 to 1.
///
/// For a [`Decision`](crate::Decision) it is the chance of the answer against the runner-up.
/// This is the one function here that uses floats, and its last digits may differ between
/// machines; compare scores, not probabilities.
pub fn probability(score: Score) -> f32 {
    let z = score.to_num::<f32>().clamp(-30.0, 30.0);
    1.0 / (1.0 + F32(-z).exp().0)
}

/// A neuron's sum as the bits of a score, rounded down. Its magnitude is under 2^30 + 2^29.
#[inline(always)]
pub(crate) fn scaled(shift: u8, of: &Neuron, dot: i32) -> i32 {
    let (scale, bias) = neuron(of);
    ((dot * i32::from(scale)) >> shift) + bias
}

/// `254 sigmoid(z) - 127`, for `z` rounded to a 32nd and clamped to -8..8.
#[inline(always)]
pub(crate) fn sigmoid(z: i32) -> i8 {
    static TABLE: [i8; 512] = {
        let mut table = [0; 512];
        let mut i = 0;
        while i < 512 {
            table[i] = ((254.0 / (1.0 + exp((256.0 - i as f64) / 32.0)) + 0.5) as i32 - 127) as i8;
            i += 1;
        }
        table
    };
    TABLE[(((z + 64) >> 7).clamp(-256, 255) + 256) as usize]
}

/// `z` rounded to a 32nd and clamped to 0..=254, less 127.
#[inline(always)]
pub(crate) fn relu(z: i32) -> i8 {
    (((z + 64) >> 7).clamp(0, 254) - 127) as i8
}

/// What [`fine_sigmoid`] gives for certainty.
pub(crate) const CERTAIN: u32 = 1 << 16;

/// `65536 sigmoid(z)`, from 1 to 65535: interpolated between eighths, rounding away from a half.
pub(crate) fn fine_sigmoid(z: i32) -> u32 {
    static TAIL: [u16; 90] = {
        let mut table = [0; 90];
        let mut i = 0;
        while i < 90 {
            table[i] = (CERTAIN as f64 / (1.0 + exp(i as f64 / 8.0)) + 0.5) as u16;
            i += 1;
        }
        table
    };
    let distance = z.unsigned_abs().min(88 * 512);
    let (step, part) = (distance as usize / 512, distance % 512);
    let tail = (u32::from(TAIL[step]) * (512 - part) + u32::from(TAIL[step + 1]) * part) / 512;
    if z < 0 { tail } else { CERTAIN - tail }
}

/// The natural logarithm of `n`, to within a unit of `z`. `ln(0)` is `ln(1)`.
#[inline(never)]
pub(crate) fn ln(n: u32) -> i32 {
    /// `65536 ln(1 + i/32)`.
    static TABLE: [u16; 33] = {
        let mut table = [0; 33];
        let mut i = 0;
        while i < 33 {
            // Newton's method on exp(y) = x.
            let (x, mut y, mut round) = (1.0 + i as f64 / 32.0, 0.0, 0);
            while round < 8 {
                y += x / exp(y) - 1.0;
                round += 1;
            }
            table[i] = (65536.0 * y + 0.5) as u16;
            i += 1;
        }
        table
    };
    let octave = (n | 1).ilog2();
    let fraction = (n << (31 - octave)) >> 16;
    let (step, part) = (fraction as usize / 1024 % 32, fraction % 1024);
    let within =
        (u32::from(TABLE[step]) * (1024 - part) + u32::from(TABLE[step + 1]) * part) / 1024;
    ((octave * u32::from(TABLE[32]) + within + 8) / 16) as i32
}

/// `65536 · 2^(n / 32)`, for `n` from -128 to 127.
pub(crate) fn exp2(n: i32) -> i32 {
    /// `4096 · 2^(i / 32)`.
    static TABLE: [u16; 32] = {
        let mut table = [0; 32];
        let mut i = 0;
        while i < 32 {
            table[i] = (4096.0 * exp(core::f64::consts::LN_2 * i as f64 / 32.0) + 0.5) as u16;
            i += 1;
        }
        table
    };
    let from_least = (n + 128) as usize;
    i32::from(TABLE[from_least % 32]) << (from_least / 32 % 8)
}

/// For the tables only: it never runs on a device.
const fn exp(x: f64) -> f64 {
    if x < 0.0 {
        return 1.0 / exp(-x);
    }
    let (mut sum, mut term, mut n) = (1.0, 1.0, 1.0);
    while n < 60.0 {
        term *= x / n;
        sum += term;
        n += 1.0;
    }
    sum
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    fn exact(z: i32) -> f64 {
        1.0 / (1.0 + (-f64::from(z) / 4096.0).exp())
    }

    #[test]
    fn sigmoids_and_probability_follow_the_logistic_function() {
        for z in (-200_000..200_000).chain([-1 << 30, 1 << 30]) {
            assert!(
                (f64::from(sigmoid(z)) - (254.0 * exact(z) - 127.0)).abs() < 1.5,
                "{z}"
            );
            assert!(
                (f64::from(fine_sigmoid(z)) - 65536.0 * exact(z)).abs() < 14.0,
                "{z}"
            );
            assert!((1..CERTAIN).contains(&fine_sigmoid(z)), "{z}");
            assert!(
                (f64::from(probability(Score::from_bits(z))) - exact(z)).abs() < 1e-3,
                "{z}"
            );
        }
    }

    #[test]
    fn logarithm_is_close_and_never_falls() {
        for n in (1..200_000).chain((1..u32::MAX).step_by(65_521)) {
            assert!(
                (f64::from(ln(n)) - 4096.0 * f64::from(n).ln()).abs() < 1.5,
                "{n}"
            );
            assert!(ln(n + 1) >= ln(n), "{n}");
        }
    }
}
