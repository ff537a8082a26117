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
#[cfg(kernel = "scalar")]
use super::scalar::convolve as tuned;
#[cfg(kernel = "thumb1")]
use super::thumb1::convolve as tuned;
use super::work::{Addition, Filters, Groups, Pixels, Runs, Shared, Strip};
use crate::math::rescale::is_usual;
use tinyvote_format::proved::broken;

pub use tuned::PARTS;

/// The longest step between windows or runs. A byte's count of them cannot overflow.
const STEP: usize = (1 << 24) - 1;

/// Pixels of a convolution on their way to the kernel.
pub struct Batch<'a> {
    filters: &'a Filters<'a>,
    groups: Groups<'a>,
    filled: usize,
}

impl<'a> Batch<'a> {
    /// The most pixels, which is a multiple of each core's group. More would save little.
    const MOST: usize = 48;

    /// How many of the `left` pixels to take, in `room` words, if each also needs `gathered` of them.
    /// A single pixel is no batch.
    #[inline(always)]
    pub fn size(left: usize, words: usize, gathered: usize, room: usize) -> usize {
        let (fixed, each) = tuned::room(words);
        let groups = room.saturating_sub(fixed) / (each + tuned::GROUP * gathered).max(1);
        tuned::take(left, Self::MOST.min(tuned::GROUP * groups)).max(1)
    }

    /// For a number of pixels that [`size`](Self::size) has given, and two filters or more.
    #[inline(always)]
    pub fn new(filters: &'a Filters<'a>, groups: Groups<'a>) -> Option<Self> {
        let (pixels, words, channels) = (groups.pixels, groups.words, filters.channels.len());
        let (fixed, each) = tuned::room(words);
        let is_sound = (2..=Self::MOST).contains(&pixels)
            && tuned::take(pixels, pixels) == pixels
            && (1..=1 << 14).contains(&words)
            && (2..1 << 16).contains(&channels)
            && filters.weights.len() == words * channels
            && groups.work.len() >= fixed + each * pixels.div_ceil(tuned::GROUP);
        is_sound.then_some(Self {
            filters,
            groups,
            filled: 0,
        })
    }

    /// Takes in its next `pixels`.
    #[inline(always)]
    pub fn push(&mut self, pixels: &Pixels) {
        let (Groups { words, memory, .. }, count) = (&self.groups, usize::from(pixels.count));
        let (Some(part), Some(starts)) = (
            words.checked_div(pixels.parts),
            pixels.window.get(..pixels.parts),
        ) else {
            return broken();
        };
        let channels = self.filters.channels.len();
        let reach = (count.max(1) - 1) * (pixels.window_step & STEP) + 4 * part;
        let reads = |start: &usize| memory.len().saturating_sub(*start) >= reach;
        if !(starts.len() <= PARTS
            && part * starts.len() == *words
            && pixels.window_step <= STEP
            && (1..=self.groups.pixels - self.filled).contains(&count)
            && starts.iter().all(reads)
            && memory.len().saturating_sub(pixels.output) >= count * channels)
        {
            return broken();
        }
        // SAFETY: there is a place for each, and its window and outputs lie in the memory.
        unsafe { tuned::lay(&mut self.groups, self.filled, pixels, channels) };
        self.filled += count;
    }

    /// Makes the outputs of all its pixels. Returns false if it may have left wrong ones for channels
    /// that are not [usual](is_usual).
    #[inline(always)]
    pub fn convolve(mut self) -> bool {
        if self.filled != self.groups.pixels {
            return broken();
        }
        // SAFETY: every pixel has been laid out, and the lengths are as documented.
        unsafe { tuned::convolve(self.filters, &mut self.groups) }
    }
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
    if !((1..=Strip::MOST_ROWS).contains(&strip.sources.len())
        && (1..=Strip::MOST).contains(&strip.pixels)
        && strip.outputs() <= Strip::MOST
        && (1..1 << 16).contains(&channels)
        && filters.weights.len() == 9 * channels.div_ceil(4))
    {
        return broken();
    }
    // Channels may be read four at a time.
    let reach = strip.columns() * channels + 3;
    let reads = |&source: &u32| memory.len().saturating_sub(source as usize) >= reach;
    let writes = memory.len().saturating_sub(strip.output) >= strip.outputs() * channels;
    if !(writes && strip.sources.as_flattened().iter().all(reads)) {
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
pub fn copy(from: &Shared, to: &Shared, runs: Runs) {
    let fits = |bytes: usize, step: usize| {
        let last = usize::from(runs.count.wrapping_sub(1)) * (step & STEP);
        step <= STEP && bytes.saturating_sub(last) >= runs.length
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
