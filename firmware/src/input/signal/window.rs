//! A whole window to a row of features, or to a log spectrogram: its bands over time.
//!
//! A window holds its channels one after the other.

use super::bands::{Spectrum, level};
use super::statistics::{Moments, change};
use crate::math::fft;
use tinyvote_format::layout::signal::{Feature, Measure, Signal};
use tinyvote_format::proved::{Proved, paired};

/// The half decibels in one bit of a score, in 65,536ths: 20 / ln 10 / 4096.
const HALF_DECIBELS: i32 = 139;
/// The level that a byte's zero stands for, in half decibels. A byte then starts 30 dB below one
/// count, under any sensor's noise, and ends above a full 16 bits.
const MIDDLE_LEVEL: i32 = 164;

/// The words that [`features`] and [`spectrogram`] work in.
pub fn work_words(signal: &Signal<'_>) -> usize {
    2 * signal.features().len() + fft::work_words(signal.frame())
}

fn channel<'s>(signal: &Signal<'_>, window: &'s [i16], channel: u8) -> &'s [i16] {
    let start = usize::from(channel) * signal.window;
    window.get(start..start + signal.window).proved()
}

fn spectrum<'w>(
    signal: &Signal<'_>,
    samples: &[i16],
    frame: usize,
    work: &'w mut [u32],
) -> Spectrum<'w> {
    let start = frame * signal.step;
    Spectrum::new(samples.get(start..start + signal.frame()).proved(), work)
}

/// Sets `values` to the features of `window`. A channel that has no band is not transformed.
#[inline(never)]
pub fn features(signal: &Signal<'_>, window: &[i16], work: &mut [u32], values: &mut [i32]) {
    let (sums, work) = work.split_at_mut_checked(2 * values.len()).proved();
    let sums: &mut [[u8; 8]] = bytemuck::try_cast_slice_mut(sums).ok().proved();
    sums.fill([0; 8]);
    for index in 0..signal.channels().len() as u8 {
        let (samples, mut total) = (channel(signal, window, index), 0u64);
        let is_band = |feature: &Feature| feature.channel == index && feature.measure.is_band();
        let frames = usize::from(signal.features().any(|it| is_band(&it))) * signal.frames();
        for frame in 0..frames {
            let spectrum = spectrum(signal, samples, frame, work);
            total = total.saturating_add(spectrum.power(None));
            for (band, sum) in paired(signal.features(), &mut *sums).filter(|it| is_band(&it.0)) {
                let power = spectrum.power(Some(band));
                *sum = u64::from_ne_bytes(*sum).saturating_add(power).to_ne_bytes();
            }
        }
        let mut known = None;
        for ((feature, &sum), value) in paired(paired(signal.features(), &*sums), &mut *values) {
            if feature.channel != index {
                continue;
            }
            let extreme = |sample: Option<&i16>| i32::from(sample.copied().proved()) << 4;
            let new = || Moments::new(samples);
            let other = || Moments::new(channel(signal, window, feature.first));
            *value = match feature.measure {
                Measure::Mean => known.get_or_insert_with(new).mean,
                Measure::Least => extreme(samples.iter().min()),
                Measure::Most => extreme(samples.iter().max()),
                Measure::Spread => known.get_or_insert_with(new).spread,
                Measure::Change => change(samples),
                Measure::Crossings => known.get_or_insert_with(new).crossings(),
                Measure::Skew | Measure::Kurtosis => {
                    (known.get_or_insert_with(new)).moment(feature.measure == Measure::Skew)
                }
                Measure::Correlation => known.get_or_insert_with(new).correlation(&other()),
                Measure::Lead => known.get_or_insert_with(new).lead(&other()),
                Measure::Energy => level(u64::from_ne_bytes(sum)),
                Measure::Share => level(u64::from_ne_bytes(sum)) - level(total),
            };
        }
    }
}

/// Fills `pixels` with a row for each frame, of its level in each band. The loudest is 127, and a
/// step is a quarter of a decibel, so the spectrogram is the same at any volume. A slice cannot know
/// the loudest of its window, and its levels stay in half decibels.
#[inline(never)]
pub fn spectrogram(signal: &Signal<'_>, window: &[i16], work: &mut [u32], pixels: &mut [i8]) {
    let (mut rest, mut peak) = (pixels.iter_mut(), i8::MIN);
    let samples = channel(signal, window, 0);
    for frame in 0..signal.frames() {
        let spectrum = spectrum(signal, samples, frame, work);
        for (band, pixel) in signal.features().zip(&mut rest) {
            let halves = (level(spectrum.power(Some(band))) * HALF_DECIBELS) >> 16;
            *pixel = (halves - MIDDLE_LEVEL).clamp(-128, 127) as i8;
            peak = peak.max(*pixel);
        }
    }
    if signal.slices.is_some() {
        return;
    }
    for pixel in pixels {
        *pixel = (127 - 2 * (i32::from(peak) - i32::from(*pixel))).max(-128) as i8;
    }
}
