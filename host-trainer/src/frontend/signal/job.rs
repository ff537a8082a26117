//! One run: choose the window and the features by validation, and let convolutions try.

use super::{features, spectrogram, windows};
use crate::base::error::{Result, TrainFault};
use crate::data::{Dataset, Examples, FrontEnd, Targets, signals::Signal};
use crate::frontend::{fitted::Fitted, job::Job, options::Convolutions, options::Options};

/// The most features, and the bytes of the budget that each needs for its name, knots and weights.
const FEATURES: (usize, usize) = (96, 500);
/// The longest frame for features.
const FRAME: usize = 256;
/// Validation is noisy, so another window must leave at most this share of the usual one's error.
const GAIN: f64 = 0.8;

/// The front end for `examples`, which are whole recordings.
pub fn fit<'a>(examples: &'a Examples, job: &Job<'_>) -> Result<Fitted<'a>> {
    let Some((recordings, signal)) = examples.recordings() else {
        return Ok(Fitted::as_read(examples));
    };
    let is_labelled = examples.dataset.targets != Targets::None;
    let first = &recordings[0].values[..recordings[0].channels];
    if is_labelled
        && recordings
            .iter()
            .all(|it| it.values.chunks(it.channels).all(|sample| sample == first))
    {
        Err(TrainFault::AllAlike("sample of the recordings"))?;
    }
    // An earlier model's window and hop suit the RAM and the pace of its firmware.
    let earlier =
        |length: usize| Some(length).filter(|&length| length > 0 && job.options.window.is_none());
    let options = &Options {
        window: job.options.window.or(earlier(signal.window)),
        hop: job.options.hop.or(earlier(signal.hop)),
        ..job.options.clone()
    };
    windows::check(options)?;
    let job = &Job { options, ..*job };

    let candidates = windows::candidates(examples, signal, options);
    let is_sound = signal.is_sound() && signal.channels.len() == 1;
    let competes = is_sound && options.convolutions == Convolutions::Auto;
    let is_forced = options.convolutions == Convolutions::Always;
    let (mut best, mut least) = (candidates[0], f64::INFINITY);
    if is_labelled && !is_forced && (candidates.len() > 1 || competes) {
        job.progress.begin("trying windows", candidates.len());
        for &window in &candidates {
            let error = trial(examples, signal, window, job)?;
            if error < GAIN * least {
                (best, least) = (window, error);
            }
            job.progress.step();
        }
    }
    if (is_forced || competes && least > 0.0)
        && let Some(fitted) = spectrogram::fit(examples, competes.then_some(least), job)?
    {
        return Ok(fitted);
    }
    let (all, signal) = described(examples, signal, best, options)?;
    let (data, front_end) = narrowed(&all, signal, &choose(&all, job));
    Ok(Fitted::plain(data, front_end))
}

/// The windows of `examples`, with every feature that might be of use.
fn described(
    examples: &Examples,
    signal: &Signal,
    window: usize,
    options: &Options,
) -> Result<(Dataset, Signal)> {
    let mut signal = windows::framed(signal, window, FRAME.min(window / 2), options);
    signal.features = features::candidates(&signal);
    Ok((windows::cut(examples, &signal)?.dataset, signal))
}

fn choose(all: &Dataset, job: &Job<'_>) -> Vec<usize> {
    features::choose(all, (job.max_bytes / FEATURES.1).clamp(2, FEATURES.0))
}

/// The rows `all` of `signal`, with only the `chosen` features.
fn narrowed(all: &Dataset, mut signal: Signal, chosen: &[usize]) -> (Dataset, FrontEnd) {
    signal.features = chosen.iter().map(|&at| signal.features[at]).collect();
    let mut some = all.clone();
    some.schema.columns = signal.columns();
    some.cells = all
        .rows()
        .flat_map(|row| chosen.iter().map(|&at| row[at]))
        .collect();
    (some, FrontEnd::Signal(signal))
}

/// The error on held-out windows of a quick head, with this `window`. It is infinite if none can be learnt.
fn trial(examples: &Examples, signal: &Signal, window: usize, job: &Job<'_>) -> Result<f64> {
    let (all, signal) = described(examples, signal, window, job.options)?;
    let split = job.validation_split(&all, &Vec::from_iter(0..all.row_count()));
    if split.training.is_empty() {
        return Ok(f64::INFINITY);
    }
    let (some, front_end) = narrowed(&all, signal, &choose(&all.select(&split.training), job));
    Ok((job.head.trial(&some, &front_end, &split, true)).unwrap_or(f64::INFINITY))
}
