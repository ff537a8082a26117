//! The windows that are worth trying, and the rows that training cuts from recordings.

use crate::base::error::{OptionFault, Result};
use crate::data::Examples;
use crate::data::signals::{Recording, Signal};
use crate::frontend::options::Options;
use std::collections::BTreeMap;
use std::sync::Arc;
use tinyvote_format::layout::signal::ORDERS;
use tinyvote_format::limits::WINDOW_SAMPLES;

/// The shortest window, which is one frame.
const SHORTEST: usize = 1 << *ORDERS.start();
/// The most values in a window that training chooses: 16 KiB of scratch.
const MOST_VALUES: usize = 8192;
/// About the most windows that are learnt from.
const MOST_WINDOWS: usize = 8000;
/// The fewest, end to end, in the recordings of a class.
const FEWEST_WINDOWS: usize = 8;

/// Refuses a window or a hop that a model cannot have.
pub fn check(options: &Options) -> Result<(), OptionFault> {
    let valid = options
        .window
        .is_none_or(|window| (SHORTEST..=WINDOW_SAMPLES).contains(&window));
    OptionFault::check(
        valid,
        "window",
        format_args!("from {SHORTEST} to {WINDOW_SAMPLES} samples"),
    )?;
    let most = options.window.unwrap_or(WINDOW_SAMPLES);
    let valid = options.hop.is_none_or(|hop| (1..=most).contains(&hop));
    OptionFault::check(
        valid,
        "hop",
        format_args!("from 1 to the window, {most} samples"),
    )
}

/// The length that this `percent` of `recordings` do not pass.
fn length(recordings: &[Arc<Recording>], percent: usize) -> usize {
    let mut lengths = Vec::from_iter(recordings.iter().map(|it| it.longest()));
    lengths.sort_unstable();
    lengths[(lengths.len() - 1) * percent / 100]
}

/// The windows to try for features, the usual one first: about 5 seconds of motion or 2,048
/// samples of sound, then half and twice that. None is longer than most recordings, and the
/// middle class fills several.
pub fn candidates(examples: &Examples, signal: &Signal, options: &Options) -> Vec<usize> {
    let recordings = examples.recordings().map_or(&[][..], |it| it.0);
    let mut totals = BTreeMap::<u16, usize>::new();
    for (recording, label) in recordings
        .iter()
        .zip(examples.dataset.targets.strata(recordings.len()))
    {
        *totals.entry(label).or_default() += recording.longest();
    }
    let mut totals = Vec::from_iter(totals.into_values());
    totals.sort_unstable();
    let middle = match signal.rate() {
        Some(rate) => (4.0 * rate).min(2048.0) as usize,
        None => 256,
    };
    let most = length(recordings, 50)
        .min(MOST_VALUES / signal.channels.len())
        .min(totals[totals.len() / 2] / FEWEST_WINDOWS);
    let middle = middle.max(64).next_power_of_two();
    let fitted = |window: usize| window.min(most).max(SHORTEST).max(options.hop.unwrap_or(0));
    let mut windows = Vec::from(
        [middle / 2, middle, 2 * middle].map(|window| options.window.unwrap_or(fitted(window))),
    );
    let usual = windows[1];
    windows.retain(|&window| window != usual);
    windows.insert(0, usual);
    windows
}

/// The window for convolutions: one that holds nearly any short clip whole, or else a second.
pub fn for_sound(recordings: &[Arc<Recording>], signal: &Signal, options: &Options) -> usize {
    let second = signal.rate().map_or(MOST_VALUES, |rate| rate as usize);
    let clip = length(recordings, 99);
    let window = if clip <= 2 * second {
        clip
    } else {
        second.min(length(recordings, 50))
    };
    let window = window.next_multiple_of(2).max(options.hop.unwrap_or(0));
    options
        .window
        .unwrap_or(window.clamp(SHORTEST, WINDOW_SAMPLES))
}

/// `signal` with this `window`, and frames of up to `frame` samples that overlap by half.
pub fn framed(signal: &Signal, window: usize, frame: usize, options: &Options) -> Signal {
    let order = (frame.min(window).ilog2() as u8).clamp(*ORDERS.start(), *ORDERS.end());
    let mut framed = signal.clone();
    (framed.window, framed.hop) = (window, options.hop.unwrap_or(window / 2));
    (framed.order, framed.step) = (order, 1 << (order - 1));
    (framed.features, framed.trunk, framed.slice) = (Vec::new(), None, None);
    framed
}

/// The windows of `examples` to learn from, which overlap more than a device's need to.
pub fn cut(examples: &Examples, signal: &Signal) -> Result<Examples> {
    let lengths = examples
        .recordings()
        .into_iter()
        .flat_map(|it| it.0)
        .map(|it| it.longest());
    let hop = (lengths.sum::<usize>() / MOST_WINDOWS).max(signal.window / 4);
    let places = (MOST_WINDOWS / examples.dataset.row_count()).clamp(1, 3);
    examples.windows(signal, hop, places)
}
