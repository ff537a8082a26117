//! One run: choose the window and the features by validation, let convolutions try, and train a head.

use super::{features, sound, windows};
use crate::base::error::{OptionFault, Result};
use crate::data::{Examples, FrontEnd, Task, signals::Signal};
use crate::measure::{Warning, answers::Answers};
use crate::train::head::{Head, Outcome};
use crate::train::options::{Method, Options, SIGNAL_BYTES, SMALL_BYTES};
use crate::train::pictures::validation_split;

/// The most features, and the bytes of the budget that each needs for its name, knots and weights.
const FEATURES: (usize, usize) = (96, 500);
/// The longest frame for features.
const FRAME: usize = 256;
/// The rules of a trial.
const TRIAL_ROUNDS: usize = 300;
/// Validation is noisy, so another window must leave at most this share of the usual one's loss.
const GAIN: f64 = 0.8;

/// Learns from `examples`, which are whole recordings.
pub fn fit(examples: &Examples, options: &Options, head: Head<'_>) -> Result<Outcome> {
    let (data, task) = (&examples.dataset, examples.dataset.schema.task);
    let Some((recordings, signal)) = examples.recordings() else {
        return head.fit(data, options, &examples.front_end);
    };
    // One long recording has many ordinary windows.
    if task != Task::Novelty {
        data.check()?;
    }
    options.check(&data.schema)?;
    // An earlier model's window and hop suit the RAM and the pace of its firmware.
    let earlier =
        |length: usize| Some(length).filter(|&length| length > 0 && options.window.is_none());
    let options = &Options {
        window: options.window.or(earlier(signal.window)),
        hop: options.hop.or(earlier(signal.hop)),
        ..options.clone()
    };
    windows::check(options)?;
    OptionFault::refuse(
        [
            ("colour", options.colour.is_some()),
            ("resize", options.resize.is_some()),
        ],
        "pictures",
    )?;
    let usual = if task == Task::Classes {
        SIGNAL_BYTES
    } else {
        SMALL_BYTES
    };
    let options = &Options {
        max_bytes: options.max_bytes.or(Some(usual)),
        ..options.clone()
    };
    let may_convolve = task == Task::Classes && signal.channels.len() == 1 && !options.no_cnn;
    if !may_convolve || !matches!(options.method, Method::Auto | Method::Cnn) {
        options.check_without_convolutions()?;
    }
    let examples = &examples.select(&data.to_learn_from());

    let candidates = windows::candidates(examples, signal, options);
    let mut best = (candidates[0], f64::INFINITY);
    if options.method != Method::Cnn && task != Task::Novelty {
        let rivals = may_convolve && signal.is_sound() && options.method == Method::Auto;
        head.progress.begin("trying windows", candidates.len());
        for &window in candidates.iter().filter(|_| candidates.len() > 1 || rivals) {
            let loss = trial(examples, signal, window, options)?;
            if loss < GAIN * best.1 {
                best = (window, loss);
            }
            head.progress.step();
        }
    }
    let convolves =
        options.method == Method::Cnn || options.method == Method::Auto && signal.is_sound();
    let (mut outcome, window) =
        match (may_convolve && convolves).then(|| sound::fit(examples, options, best.1, head)) {
            Some(Ok(Some(trained))) => trained,
            Some(Err(error)) => return Err(error),
            None | Some(Ok(None)) => {
                let all = described(examples, signal, best.0, options)?;
                let rows = narrowed(&all, &choose(&all, options));
                (head.fit(&rows.dataset, options, &rows.front_end)?, best.0)
            }
        };
    let short = recordings.iter().filter(|it| it.longest() < window).count();
    outcome
        .warnings
        .extend((short > 0).then_some(Warning::Padded { short, window }));
    Ok(outcome)
}

/// The windows of `examples`, with every feature that might be of use.
fn described(
    examples: &Examples,
    signal: &Signal,
    window: usize,
    options: &Options,
) -> Result<Examples> {
    let mut signal = windows::framed(signal, (window, FRAME.min(window / 2)), options);
    signal.features = features::candidates(&signal);
    windows::cut(examples, &signal)
}

fn choose(all: &Examples, options: &Options) -> Vec<usize> {
    let count = options.max_bytes.unwrap_or(SIGNAL_BYTES) / FEATURES.1;
    features::choose(&all.dataset, count.clamp(2, FEATURES.0))
}

/// `all` with only the `chosen` features.
fn narrowed(all: &Examples, chosen: &[usize]) -> Examples {
    let mut some = all.clone();
    if let FrontEnd::Signal(signal) = &mut some.front_end {
        signal.features = chosen.iter().map(|&at| signal.features[at]).collect();
        some.dataset.schema.columns = signal.columns();
    }
    some.dataset.cells = all
        .dataset
        .rows()
        .flat_map(|row| chosen.iter().map(|&at| row[at]))
        .collect();
    some
}

/// The loss on held-out windows of a few rules, with this `window`. It is infinite if none can be learnt.
fn trial(examples: &Examples, signal: &Signal, window: usize, options: &Options) -> Result<f64> {
    let all = described(examples, signal, window, options)?;
    let (learning, held) = validation_split(
        &all.dataset,
        &Vec::from_iter(0..all.dataset.row_count()),
        options,
    );
    if learning.is_empty() || held.is_empty() {
        return Ok(f64::INFINITY);
    }
    let all = narrowed(&all, &choose(&all.select(&learning), options));
    let quick = Options {
        method: Method::Globoost,
        rounds: Some(TRIAL_ROUNDS),
        seed: options.seed,
        ..Options::default()
    };
    let outcome = Head {
        progress: &(),
        judges: false,
    }
    .fit(&all.dataset.select(&learning), &quick, &all.front_end);
    let answers =
        outcome.and_then(|outcome| Answers::new(&outcome.model, &all.dataset.select(&held)));
    Ok(answers.map_or(f64::INFINITY, |answers| answers.loss()))
}
