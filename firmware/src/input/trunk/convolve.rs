//! Convolutions and dense layers: gathers the windows of a batch of pixels for the kernels.

use super::bench::{Bench, shared};
use super::window::inside;
use crate::math::kernel::conv::{self as kernel, Batch, PARTS};
use crate::math::kernel::work::{Filters, Groups, Pixels, Runs, SUMS, Shared, cells};
use crate::math::rescale::{Outlet, is_usual, once, twice};
use core::ops::Range;
use tinyvote_format::layout::layer::{Channel, Layer, Op, channel};
use tinyvote_format::proved::{Proved, broken, paired};

/// The filters of `layer`, for the kernels.
#[inline(always)]
pub fn filters<'a>(layer: &Layer<'a>) -> Filters<'a> {
    let (channels, weights) = layer.filters();
    Filters {
        channels,
        weights,
        outlet: Outlet::of(layer),
    }
}

/// Makes some of the `left` pixels from `x`, `y`, and returns how many.
#[inline(always)]
pub fn pixels(layer: &Layer<'_>, at: (usize, usize), left: usize, bench: &mut Bench<'_>) -> usize {
    let (count, rest) = together(layer, at, left, bench);
    if rest != Rest::Nothing {
        singly(layer, at, count, rest, bench);
    }
    count
}

/// What is still to be done for some pixels.
#[derive(Clone, Copy, Default, PartialEq)]
enum Rest {
    #[default]
    Nothing,
    /// To hold their outputs to the layer's range.
    Range,
    /// That, after making the channels that are not usual.
    Unusual,
    Everything,
}

/// Makes a batch of pixels, if the kernel can. Returns how many it has taken.
#[inline(never)]
fn together(
    layer: &Layer<'_>,
    (mut x, mut y): (usize, usize),
    left: usize,
    bench: &mut Bench<'_>,
) -> (usize, Rest) {
    let (filters, words) = (filters(layer), layer.terms().div_ceil(4));
    // Kernels read whole words, so one must follow the tensors.
    let (gathered, spare) = if layer.is_pointwise() {
        (0, 1)
    } else {
        (words, 0)
    };
    let pixels = Batch::size(left, words, gathered, bench.room().saturating_sub(spare));
    if pixels == 1 || filters.channels.len() == 1 || layer.op == Op::Dense {
        return (pixels, Rest::Everything);
    }
    let (mut slot, mut left) = (bench.tensors, pixels);
    let (memory, work) = bench.split(pixels * gathered + spare);
    let memory = shared(memory);
    let groups = Groups {
        pixels,
        words,
        memory,
        work,
    };
    let Some(mut batch) = Batch::new(&filters, groups) else {
        return (pixels, broken());
    };
    while left > 0 {
        let some = x..layer.output.size.width.min(x + left);
        let found = locate(layer, some, y, PARTS, memory, slot);
        batch.push(&found);
        let count = usize::from(found.count.max(1));
        (slot, left, x) = (slot + 4 * gathered * count, left - count, x + count);
        if x == layer.output.size.width {
            (x, y) = (0, y + 1);
        }
    }
    let rest = match (batch.convolve(), filters.outlet.is_whole()) {
        (true, true) => Rest::Nothing,
        (true, false) => Rest::Range,
        (false, _) => Rest::Unusual,
    };
    (pixels, rest)
}

/// Finds the windows of the first of some `pixels` of row `y`, and of those after it that are alike.
/// Unless they lie in the tensors as at most so many `parts`, they are gathered at `slot`.
#[inline(never)]
fn locate(
    layer: &Layer<'_>,
    pixels: Range<usize>,
    y: usize,
    parts: usize,
    memory: &Shared,
    slot: usize,
) -> Pixels {
    let ([across, down], input, x) = (&layer.window, &layer.input, pixels.start);
    let (width, channels) = (input.size.width, input.size.channels);
    let mut found = Pixels {
        count: pixels.len() as u8,
        parts: 1,
        window: [slot; 3],
        window_step: across.stride * channels,
        output: layer.output.pixel(x, y),
    };
    if layer.is_pointwise() {
        found.window[0] = input.pixel(across.tap(x, 0), down.tap(y, 0));
        return found;
    }
    // A window that meets a side goes by itself.
    let (rows, columns) = (inside(down, y, input.size.height), inside(across, x, width));
    let alike = match columns.len() == across.size {
        true => (width - 1 - across.tap(x, across.size - 1)) / across.stride.max(1) + 1,
        false => 1,
    };
    found.count = alike.min(pixels.len()) as u8;
    let is_padded = rows.len() < down.size || columns.len() < across.size;
    // A row of a window is one run, unless it has gaps.
    let taps = if across.dilation > 1 {
        1
    } else {
        columns.len()
    };
    // Whole rows that follow each other are one run, as they are along a signal.
    if !is_padded && taps == width && taps == across.size && down.dilation == 1 {
        let [first, last] = [0, down.size - 1].map(|row| input.row(down.tap(y, row)));
        if last == first + (down.size - 1) * input.size.row() {
            found.window[0] = first;
            return found;
        }
    }
    if !is_padded && down.size <= parts && taps == across.size && (taps * channels) % 4 == 0 {
        for (row, start) in found.window.iter_mut().enumerate().take(down.size) {
            *start = input.pixel(across.tap(x, 0), down.tap(y, row));
        }
        found.parts = down.size;
        return found;
    }
    let runs = Runs {
        count: found.count,
        length: taps * channels,
        from_step: found.window_step,
        to_step: layer.terms().next_multiple_of(4),
    };
    let windows = cells(memory, slot, usize::from(runs.count) * runs.to_step);
    if is_padded {
        let zero = layer.zero_points[0] as u8;
        windows.iter().for_each(|value| value.set(zero));
    }
    for row in rows {
        let (start, mut column) = (input.row(down.tap(y, row)), columns.start);
        while column < columns.end {
            let from = memory.get(start + across.tap(x, column) * channels..);
            let to = windows.get((row * across.size + column) * channels..);
            kernel::copy(from.proved(), to.proved(), runs);
            column += taps;
        }
    }
    found.window_step = runs.to_step;
    found
}

/// Does the `rest` for `count` pixels, one at a time.
#[inline(never)]
fn singly(
    layer: &Layer<'_>,
    (mut x, mut y): (usize, usize),
    count: usize,
    rest: Rest,
    bench: &mut Bench<'_>,
) {
    let (filters, slot) = (filters(layer), bench.tensors);
    let gathered = usize::from(!layer.is_pointwise()) * layer.terms().div_ceil(4);
    let ((memory, sums), channels) = (bench.split(gathered.max(1)), filters.channels.len());
    for _ in 0..count {
        if rest != Rest::Range {
            let pixel = locate(layer, x..x + 1, y, 1, shared(memory), slot);
            let mut first = 0;
            while let Some(channel) = filters.channels.get(first) {
                let is_all = rest == Rest::Everything;
                let end = channels.min(first + if is_all { SUMS } else { 1 });
                if is_all || !is_usual(channel) {
                    one_pixel(layer, first..end, &pixel, memory, sums);
                }
                first = end;
            }
        }
        let outputs = cells(shared(memory), layer.output.pixel(x, y), channels);
        filters.outlet.hold(outputs);
        (x, y) = match x + 1 < layer.output.size.width {
            true => (x + 1, y),
            false => (0, y + 1),
        };
    }
}

/// Makes `some` channels of one pixel. What lies past its window is multiplied by zeros.
#[inline(never)]
fn one_pixel(
    layer: &Layer<'_>,
    some: Range<usize>,
    pixel: &Pixels,
    memory: &mut [u8],
    sums: &mut [i32],
) {
    let ((channels, weights), words) = (layer.filters(), layer.terms().div_ceil(4));
    let weights = weights.get(some.start * words..some.end * words).proved();
    let window = memory.get(pixel.window[0]..pixel.window[0] + 4 * words);
    let sums = sums.get_mut(..some.len()).proved();
    kernel::one(weights, window.proved().as_chunks().0, sums);
    let outputs = cells(shared(memory), pixel.output + some.start, some.len());
    finish(layer, channels.get(some).proved(), sums, outputs);
}

/// Turns the `sums` of these `channels` into bytes, which are not yet held to the layer's range.
#[inline(never)]
pub fn finish(layer: &Layer<'_>, channels: &[Channel], sums: &[i32], pixel: &Shared) {
    let (outlet, is_dense) = (Outlet::of(layer), layer.op == Op::Dense);
    for (to, (record, sum)) in paired(pixel, paired(channels, sums)) {
        let (bias, rescale) = channel(record);
        to.set(match is_dense {
            true => outlet.byte(once(sum + bias, rescale)),
            false if rescale.shift > 0 => outlet.usual_byte(sum + bias, rescale),
            false => outlet.byte(twice(sum + bias, rescale)),
        });
    }
}
