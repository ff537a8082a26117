//! Sound as a log-mel spectrogram, for convolutions over time.

use super::{features::mel_bands, windows};
use crate::base::error::{OptionFault, Result};
use crate::data::{Examples, FrontEnd, Raw, signals::Signal};
use crate::frontend::convolutions::{self, Material};
use crate::frontend::{fitted::Fitted, job::Job, options::Options, pilot::Changes, shape::Shape};
use crate::learn::nn::augment::Images;
use tinyvote_format::layout::layer::Size;

/// The bands of a frame.
const BANDS: usize = 32;
/// A frame lasts about this long, in seconds, in which speech hardly changes.
const FRAME: f32 = 0.032;
/// The fewest frames in a window, which three poolings halve to one, and the most.
const FRAMES: (usize, usize) = (8, 64);
/// The millions of Cortex-M4 instructions for a decision, unless a budget is given: at two a second,
/// that leaves room for the samples to be kept.
const BUDGET: f64 = 2.6;
/// Convolutions cost more than features, so they must leave at most this share of their error.
const GAIN: f64 = 0.7;
/// An epoch has at most so many windows for each recording, and may always have this many.
const EPOCH: (usize, usize) = (2, 1000);

/// Convolutions for the recordings `examples`, unless they do not clearly beat the error of a `rival`.
pub fn fit(
    examples: &Examples,
    rival: Option<f64>,
    job: &Job<'_>,
) -> Result<Option<Fitted<'static>>> {
    let Some((recordings, signal)) = examples.recordings() else {
        return Ok(None);
    };
    let signal = framed(
        signal,
        windows::for_sound(recordings, signal, job.options),
        job.options,
    );
    let size = Size {
        width: 1,
        height: signal.frames(),
        channels: signal.features.len(),
    };
    if size.height < FRAMES.0 {
        let expected = format_args!("long enough for {} frames, for convolutions", FRAMES.0);
        return Ok(OptionFault::check(rival.is_some(), "window", expected).map(|()| None)?);
    }
    let job = &Job {
        options: &Options {
            budget: job.options.budget.or(Some(BUDGET)),
            ..job.options.clone()
        },
        text_bytes: job.text_bytes + signal.section().len(),
        ..*job
    };
    let Some(shape) = Shape::choose(&[size], &examples.dataset, job)? else {
        return Ok(None);
    };
    let cut = windows::cut(examples, &signal)?;
    let Raw::Samples(windows, _) = cut.raw() else {
        return Ok(None);
    };
    let unsigned = |spectrogram: Vec<i8>| {
        spectrogram
            .iter()
            .map(|&level| level as u8 ^ 0x80)
            .collect()
    };
    let pixels: &Vec<Vec<u8>> = &signal.pictures(windows).into_iter().map(unsigned).collect();
    let material = Material {
        shape: &shape,
        images: Images { size, pixels },
        data: &cut.dataset,
        epoch: (EPOCH.0 * recordings.len()).max(EPOCH.1),
        changes: Changes::Distortions,
        rival: rival.map(|error| GAIN * error),
        front_end: &|trunk| {
            let mut whole = signal.clone();
            whole.trunk = Some(trunk);
            FrontEnd::Signal(whole)
        },
    };
    convolutions::fit(&material, job)
}

/// `signal` with this `window`, as frames of mel bands.
fn framed(signal: &Signal, window: usize, options: &Options) -> Signal {
    let frame = signal.rate().map_or(256, |rate| (FRAME * rate) as usize);
    let mut signal = windows::framed(signal, window, frame.max(64).next_power_of_two(), options);
    signal.step = signal.step.max(window.div_ceil(FRAMES.1));
    signal.features = mel_bands(&signal, BANDS);
    signal
}
