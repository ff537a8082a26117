//! The power spectrum of a frame, by a real FFT in 16 bits.
//!
//! The `n` samples are taken as `n / 2` complex points, which are transformed by decimation in time
//! and then split into the bins of the real signal.
//!
//! Nothing overflows. A levelled sample is within `PEAK`. The Hann weights of samples half a frame
//! apart add to one, so the first stage needs no halving, and every later one halves. A point thus
//! stays within `√2 PEAK` of zero, but for rounding. The bins are the DFT over `n / 4`: their parts
//! are within `4 / π PEAK`, and by Parseval's theorem their powers add to less than `4 PEAK²`.

use super::kernel::{self, FRACTION, Level};
use bytemuck::cast_slice_mut;
use tinyvote_format::proved::broken;

/// The limit of a levelled sample: `2^15 / √2`, less room for rounding.
const PEAK: i32 = 23_000;

/// The words of work that a frame of `n` samples needs.
pub const fn work_words(n: usize) -> usize {
    n / 2
}

/// The powers of bins `0..n / 2` of a frame, less its mean and under a periodic Hann window, and
/// their exponent: `powers[k] * 2^exponent` is `|DFT[k]|² / n²`.
///
/// `n` is a power of two from 16 to 512, and `work` has [`work_words`] words of any contents. The
/// powers add to less than 2^31. The exponent is even, from -32 to 0.
#[inline(never)]
pub fn powers<'w>(frame: &[i16], work: &'w mut [u32]) -> (&'w [u32], i32) {
    let Some(points) = work.get_mut(..work_words(frame.len())) else {
        return broken();
    };
    if !kernel::transformable(points.len()) {
        return broken();
    }
    let level = level(frame);
    transform(frame, level, points);
    kernel::square(points);
    (points, 2 * (level.shift as i32 - FRACTION as i32) - 4)
}

/// What centres `frame`, and makes it as loud as `PEAK` allows.
pub fn level(frame: &[i16]) -> Level {
    let [sum, least, most] = kernel::extent(frame);
    let mean = sum << (FRACTION - frame.len().trailing_zeros());
    let reach = ((most << FRACTION) - mean).max(mean - (least << FRACTION));
    let shift = 17 - (reach | 1 << 14).leading_zeros();
    let shift = shift + u32::from(reach >> shift >= PEAK);
    let mean = (mean + (1 << shift >> 1)) >> shift;
    Level { shift, mean }
}

/// Fills `points` with bins `0..n / 2` of the levelled and tapered frame, over `n / 4`.
pub fn transform(frame: &[i16], level: Level, points: &mut [u32]) {
    kernel::taper(frame, level, points);
    kernel::join(points);
    kernel::split(points);
    // These two bins are their own mirror images.
    let middle = points.len() / 2;
    match cast_slice_mut::<_, [i16; 2]>(points).get_mut(..=middle) {
        Some([first, .., middle]) => {
            *first = [first[0] + first[1], 0];
            middle[1] = -middle[1];
        }
        _ => broken(),
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use core::f64::consts::TAU;
    use std::{println, vec, vec::Vec};

    const SIZES: [usize; 6] = [16, 32, 64, 128, 256, 512];

    /// Seeded numbers from 0 to 1.
    fn draws(mut state: u32) -> impl FnMut() -> f64 {
        move || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            f64::from(state) / 2_f64.powi(32)
        }
    }

    /// `offset` plus sines, each an amplitude, a bin and a phase in turns. It clips.
    fn tones(n: usize, offset: f64, tones: &[[f64; 3]]) -> Vec<i16> {
        let sample = |i: usize| {
            let at = i as f64 / n as f64;
            let sine = |[size, bin, phase]: &[f64; 3]| size * (TAU * (bin * at + phase)).sin();
            (offset + tones.iter().map(sine).sum::<f64>()).round() as i16
        };
        (0..n).map(sample).collect()
    }

    /// The magnitude of each bin, by the definition.
    fn exact(frame: &[i16]) -> Vec<f64> {
        let n = frame.len();
        let mean = frame.iter().map(|&x| f64::from(x)).sum::<f64>() / n as f64;
        let turns = Vec::from_iter((0..n).map(|i| (TAU * i as f64 / n as f64).sin_cos()));
        let bin = |k: usize| {
            let (mut re, mut im) = (0.0, 0.0);
            for (i, &x) in frame.iter().enumerate() {
                let x = (f64::from(x) - mean) * (1.0 - turns[i].1) / 2.0;
                let (sin, cos) = turns[i * k % n];
                (re, im) = (re + x * cos, im - x * sin);
            }
            re.hypot(im) / n as f64
        };
        (0..n / 2).map(bin).collect()
    }

    /// The magnitude of each bin by `powers`, and the size of one step of it.
    fn measured(frame: &[i16]) -> (Vec<f64>, f64) {
        let mut work = vec![0xDEAD_BEEF; work_words(frame.len())];
        let (powers, exponent) = powers(frame, &mut work);
        assert_eq!(powers.len(), frame.len() / 2);
        assert!(powers.iter().map(|&power| u64::from(power)).sum::<u64>() < 1 << 31);
        let step = 2_f64.powi(exponent).sqrt();
        let magnitudes = powers.iter().map(|&power| f64::from(power).sqrt() * step);
        (magnitudes.collect(), step)
    }

    /// The signal over the error of all the magnitudes, in decibels. No bin may be far out.
    fn clarity(frame: &[i16]) -> f64 {
        let (found, step) = measured(frame);
        let (mut signal, mut error) = (0.0, 0.0);
        for (found, exact) in found.iter().zip(exact(frame)) {
            let allowed = 8.0 * step + exact / 4096.0;
            assert!((found - exact).abs() < allowed, "{found} for {exact}");
            (signal, error) = (signal + exact * exact, error + (found - exact).powi(2));
        }
        10.0 * (signal / error).log10()
    }

    /// Holds the clarity of 40 frames of each size to `least`.
    fn assert_clear(what: &str, least: f64, mut frame: impl FnMut(usize) -> Vec<i16>) {
        for n in SIZES {
            let mut all = Vec::from_iter((0..40).map(|_| clarity(&frame(n))));
            all.sort_by(f64::total_cmp);
            println!("{what}, {n}: worst {:.1}, median {:.1} dB", all[0], all[20]);
            assert!(all[0] > least);
        }
    }

    #[test]
    fn quiet_sines_are_as_clear_as_loud_ones() {
        let mut draw = draws(1);
        for (size, offset) in [(32767.0, 0.0), (900.0, 0.3), (3.0, 0.0), (3.0, -30_000.4)] {
            assert_clear(&std::format!("{size} on {offset}"), 58.0, |n| {
                let bin = 1.0 + draw() * (n / 2 - 2) as f64;
                tones(n, offset, &[[size, bin, draw()]])
            });
        }
    }

    #[test]
    fn noise_of_any_loudness_is_clear() {
        let mut draw = draws(2);
        assert_clear("noise", 53.0, |n| {
            let size = 2_f64.powf(2.0 + 14.0 * draw());
            (0..n).map(|_| ((draw() - 0.5) * size) as i16).collect()
        });
    }

    #[test]
    fn a_tone_50_db_below_another_is_within_a_decibel() {
        let mut draw = draws(3);
        for n in SIZES {
            let mut worst = 0_f64;
            for _ in 0..100 {
                let size = 2_f64.powf(10.0 + 4.9 * draw());
                let loud = 2 + (draw() * (n / 4 - 3) as f64) as usize;
                let faint = loud + n / 4 - 1;
                let both = [(size, loud), (size / 316.2, faint)];
                let frame = tones(n, 0.0, &both.map(|(size, k)| [size, k as f64, draw()]));
                let ratio = measured(&frame).0[faint] / exact(&frame)[faint];
                worst = worst.max(20.0 * ratio.log10().abs());
            }
            println!("faint tone, {n}: worst {worst:.2} dB");
            assert!(worst < 1.0);
        }
    }

    #[test]
    fn square_waves_and_spikes_do_not_overflow() {
        // The last two are just within `PEAK`, so they are scaled the most.
        let ranges = [(i16::MIN, i16::MAX), (0, 1), (-22_999, 22_999), (-359, 359)];
        for (n, (low, high)) in SIZES.into_iter().flat_map(|n| ranges.map(|r| (n, r))) {
            let check = |is_high: &dyn Fn(usize) -> bool| {
                for (yes, no) in [(high, low), (low, high)] {
                    clarity(&Vec::from_iter(
                        (0..n).map(|i| if is_high(i) { yes } else { no }),
                    ));
                }
            };
            for bin in [1, 2, 3, n / 8, n / 4 - 1, n / 4, n / 2 - 1, n / 2] {
                for phase in 0..4 {
                    check(&|i| (i * bin + phase * n / 8) % n < n / 2);
                }
            }
            for spike in [0, 1, n / 2, n - 1] {
                check(&|i| i == spike);
            }
        }
    }

    #[test]
    fn a_constant_has_no_power() {
        for n in SIZES {
            for value in [i16::MIN, -1, 0, i16::MAX] {
                assert!(measured(&vec![value; n]).0.iter().all(|&bin| bin == 0.0));
            }
        }
    }
}
