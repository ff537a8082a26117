//! The inner loops of a trunk's layers, behind the checks that make the tuned ones safe.
//!
//! Values are signed bytes at any alignment, four to a word. No weight is -128. A kernel that makes
//! outputs holds them to a byte, and [`Outlet::hold`](crate::math::rescale::Outlet::hold) to their range.
#![allow(unsafe_code)]
#![allow(unused_unsafe, reason = "some kernels are safe")]

#[cfg(kernel = "dsp")]
use super::dsp::convolve as tuned;
#[cfg(kernel = "helium")]
use super::helium::convolve as tuned;
#[cfg(kernel = "portable")]
use super::portable::convolve as tuned;
use super::portable::depthwise::slide_channel;
#[cfg(kernel = "rv32")]
use super::rv32::convolve as tuned;
#[cfg(kernel = "thumb1")]
use super::thumb1::convolve as tuned;
use super::work::{Addition, Batch, Filters, Runs, Shared, Strip};
use crate::math::rescale::is_usual;
use tinyvote_format::proved::broken;

pub use tuned::{GROUP, room};

/// Makes the outputs of a batch, [`GROUP`] pixels at a time. It has two filters or
/// more, and `work` has the words that [`room`] gives for so many groups.
///
/// Returns false if it may have left wrong outputs for channels that are not [usual](is_usual).
/// Only then are the batch's windows sure to be as they were.
#[inline(always)]
pub fn convolve(filters: &Filters, batch: &mut Batch, memory: &Shared, work: &mut [u32]) -> bool {
    let (count, words, channels) = (batch.count, batch.words, filters.channels.len());
    let (fixed, each) = room(words);
    let (Some(last_window), Some(last_output), true) = (
        memory.len().checked_sub(4 * words),
        memory.len().checked_sub(channels),
        (1..=Batch::MOST).contains(&count)
            && (1..=1 << 14).contains(&words)
            && (2..1 << 16).contains(&channels)
            && filters.weights.len() == words * channels
            && work.len() >= fixed + each * count.div_ceil(GROUP),
    ) else {
        return broken();
    };
    // The last group is made up with copies of the last pixel.
    let (mut window, mut output) = (0, 0);
    let pixels = batch.windows.iter_mut().zip(&mut batch.outputs);
    for (at, pixel) in pixels.take(count.next_multiple_of(GROUP)).enumerate() {
        match at < count {
            true => (window, output) = (*pixel.0, *pixel.1),
            false => (*pixel.0, *pixel.1) = (window, output),
        }
        if window as usize > last_window || output as usize > last_output {
            return broken();
        }
    }
    // SAFETY: every window and output lies in the memory, and the lengths are as documented.
    unsafe { tuned::convolve(filters, batch, memory, work) }
}

/// Sets each of `sums` to the dot product of one filter of `weights` with `window`.
#[inline(always)]
pub fn one(weights: &[[u8; 4]], window: &[[u8; 4]], sums: &mut [i32]) {
    if weights.is_empty() || weights.len() != window.len() * sums.len() {
        return broken();
    }
    // SAFETY: there are weights for each word and sum, and some of each.
    unsafe { tuned::one(weights, window, sums) }
}

/// Makes the outputs of a strip. `sums` is room for one channel's.
#[inline(always)]
pub fn slide(filters: &Filters, strip: &Strip, memory: &Shared, sums: &mut [i32; Strip::MOST + 1]) {
    let channels = filters.channels.len();
    let Some(sources) = strip.sources.get(..strip.rows).filter(|rows| {
        !rows.is_empty()
            && (1..=Strip::MOST).contains(&strip.pixels)
            && rows.len() * strip.pixels <= Strip::MOST
            && (1..1 << 16).contains(&channels)
            && filters.weights.len() == 9 * channels.div_ceil(4)
    }) else {
        return broken();
    };
    // Channels may be read four at a time.
    let last = memory.len().checked_sub(strip.columns() * channels + 3);
    let reads = |&source: &u32| last.is_some_and(|last| source as usize <= last);
    let outputs = memory.len().saturating_sub(strip.output);
    if !sources.as_flattened().iter().all(reads) || outputs < strip.rows * strip.pixels * channels {
        return broken();
    }
    // SAFETY: the strip is within its limits, and all that it reads and writes lies in the memory.
    if !unsafe { tuned::slide(filters, strip, memory, sums) } {
        let odd = filters.channels.iter().enumerate();
        for (index, _) in odd.filter(|(_, channel)| !is_usual(channel)) {
            slide_channel(filters, strip, index, memory, sums);
        }
    }
}

/// Sets the sums of each four channels of any depthwise convolution. They have a word of `weights`
/// for each of `taps`, which is where a pixel starts in `memory`.
#[inline(always)]
pub fn depthwise(weights: &[[u8; 4]], memory: &[u8], taps: &[u32], sums: &mut [[i32; 4]]) {
    let last = memory.len().checked_sub(4 * sums.len());
    let within = last.is_some_and(|last| taps.iter().all(|&tap| tap as usize <= last));
    if !within || weights.is_empty() || weights.len() != taps.len() * sums.len() {
        return broken();
    }
    // SAFETY: as for `one`, and the memory has a word for each row of sums after each tap.
    unsafe { tuned::depthwise(weights, memory, taps, sums) }
}

/// Copies `runs`, of which the first starts each slice.
#[inline(always)]
pub fn copy(from: &[u8], to: &mut [u8], runs: Runs) {
    let fits = |bytes: usize, step: usize| {
        let last = usize::from(runs.count.wrapping_sub(1)) * (step & 0xFF_FFFF);
        step >> 24 == 0 && bytes.saturating_sub(last) >= runs.length
    };
    let is_empty = runs.count == 0 || runs.length == 0;
    if is_empty || !fits(from.len(), runs.from_step) || !fits(to.len(), runs.to_step) {
        return broken();
    }
    // SAFETY: there are some runs, and all lie within both slices.
    unsafe { tuned::copy(from, to, runs) }
}

/// Sets `to` to the sums of two rows that are as long.
#[inline(always)]
pub fn add(addition: &Addition, addends: [&Shared; 2], to: &Shared) {
    if to.is_empty() || addends.iter().any(|row| row.len() != to.len()) {
        return broken();
    }
    // SAFETY: the rows are equally long, and not empty.
    unsafe { tuned::add(addition, addends, to) }
}

/// Raises each of `most` to the value beside it.
#[inline(always)]
pub fn raise(most: &Shared, values: &Shared) {
    if most.is_empty() || most.len() != values.len() {
        return broken();
    }
    // SAFETY: as for `add`.
    unsafe { tuned::raise(most, values) }
}

/// Adds to each of `sums` the value beside it.
#[inline(always)]
pub fn accumulate(sums: &mut [i32], values: &Shared) {
    if sums.is_empty() || sums.len() != values.len() {
        return broken();
    }
    // SAFETY: as for `add`.
    unsafe { tuned::accumulate(sums, values) }
}
