//! Convolutions over time, on the log-mel bands of each frame.

use super::{features::mel_bands, windows};
use crate::base::error::{Error, OptionFault, Result, TrainFault};
use crate::data::{Examples, FrontEnd, Raw, signals::Signal};
use crate::learn::layers::augment::{Album, Augmentation};
use crate::learn::{layers::muon::Course, random::Random};
use crate::model::quantize::trunk::FloatTrunk;
use crate::train::head::{Head, Outcome, threshold_split};
use crate::train::options::{Method, Options};
use crate::train::pictures::{Learnt, Shape, batches, judge, validation_split, wrong};
use tinyvote_format::layout::layer::Size;

/// The bands of a frame.
const BANDS: usize = 32;
/// A frame lasts about this long, in seconds, and a window has from 8 to this many.
const FRAMES: (f32, usize) = (0.032, 64);
/// The millions of Cortex-M4 instructions for a decision, unless a budget is given: at two a second,
/// that leaves room for the samples to be kept.
const BUDGET: f64 = 2.6;
/// A pilot is this many times shorter than the final run.
const PILOT_SHORTER: usize = 6;
/// Convolutions cost more than features, so they must leave at most this share of their mistakes.
const GAIN: f64 = 0.7;
/// The windows that set the layers' ranges.
const SAMPLES: usize = 1000;

/// A model with convolutions and its window, if they are asked for or clearly beat a `rival` that
/// gets this share of windows wrong.
pub fn fit(
    examples: &Examples,
    options: &Options,
    rival: f64,
    head: Head<'_>,
) -> Result<Option<(Outcome, usize)>> {
    let is_open = options.method == Method::Auto;
    let Some((recordings, signal)) = examples.recordings().filter(|_| !is_open || rival > 0.0)
    else {
        return Ok(None);
    };
    let signal = framed(
        signal,
        windows::for_sound(recordings, signal, options),
        options,
    );
    let size = Size {
        width: 1,
        height: signal.frames(),
        channels: signal.features.len(),
    };
    if size.height < 8 {
        return Ok(OptionFault::check(
            is_open,
            "window",
            "long enough for 8 frames, for convolutions",
        )
        .map(|()| None)?);
    }
    let limits = Options {
        budget: options.budget.or(Some(BUDGET)),
        max_bytes: options
            .max_bytes
            .map(|bytes| bytes.saturating_sub(signal.section().len())),
        ..options.clone()
    };
    let shape = match Shape::choose(&[size], &limits, &examples.dataset.schema.classes) {
        Err(Error::Train(TrainFault::TooSmall { .. } | TrainFault::TooSlow(_))) if is_open => {
            return Ok(None);
        }
        shape => shape?,
    };
    let cut = windows::cut(examples, &signal)?;
    let (data, Raw::Samples(all, _)) = (&cut.dataset, cut.raw()) else {
        return Ok(None);
    };
    let unsigned = |picture: Vec<i8>| picture.iter().map(|&pixel| pixel as u8 ^ 0x80).collect();
    let pixels: Vec<Vec<u8>> = signal.pictures(all).into_iter().map(unsigned).collect();
    let album = Album {
        size,
        pixels: &pixels,
        labels: &data.labels,
        classes: data.schema.classes.len(),
    };
    let (rows, _) = threshold_split(data, options);
    let course = Course {
        album,
        rows: &rows,
        stages: &shape.stages,
        augmentation: Augmentation {
            symmetries: 0,
            distorts: true,
        },
        batches: batches(
            rows.len().min(2 * recordings.len().max(500)),
            &shape,
            options,
        ),
        seed: options.seed,
    };
    let progress = head.progress;
    if is_open {
        let (learning, held) = validation_split(data, &rows, options);
        if learning.is_empty() || held.is_empty() {
            return Ok(None);
        }
        let pilot = Course {
            rows: &learning,
            batches: course.batches.div_ceil(PILOT_SHORTER),
            ..course
        };
        progress.begin("trying convolutions", pilot.batches);
        let (_, confusion) = judge(&pilot.learn(|| progress.step()), &pilot, &held, 0);
        if wrong(&confusion) as f64 >= GAIN * rival * held.len() as f64 {
            return Ok(None);
        }
    }
    progress.begin("training convolutions", course.batches);
    let network = course.learn(|| progress.step());
    let samples = Random::new(options.seed, "ranges", 0).sample(&rows, SAMPLES);
    let mut learnt = Learnt::new(
        FloatTrunk::new(network, album, &samples),
        album,
        data,
        None,
        progress,
    )?;
    let mut whole = signal.clone();
    whole.trunk = learnt.front_end.trunk().cloned();
    learnt.front_end = FrontEnd::Signal(whole);
    Ok(Some((learnt.finish(options, head)?, signal.window)))
}

/// `signal` with this `window`, as frames of mel bands.
fn framed(signal: &Signal, window: usize, options: &Options) -> Signal {
    let frame = signal.rate().map_or(256, |rate| (FRAMES.0 * rate) as usize);
    let mut signal = windows::framed(signal, (window, frame.max(64).next_power_of_two()), options);
    signal.step = signal.step.max(window.div_ceil(FRAMES.1));
    signal.features = mel_bands(&signal, BANDS);
    signal
}
