//! Convolutions and dense layers: gathers the windows of a batch of pixels for the kernels.

use super::bench::{Bench, shared};
use super::window::inside;
use crate::math::kernel::conv::{self as kernel, GROUP};
use crate::math::kernel::work::{Batch, Filters, Runs, SUMS, Shared, cells};
use crate::math::rescale::{Outlet, is_usual, once, twice};
use core::ops::Range;
use tinyvote_format::layout::layer::{Channel, Layer, Op, channel};
use tinyvote_format::proved::{Proved, paired};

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
#[inline(never)]
pub fn pixels(layer: &Layer<'_>, at: (usize, usize), left: usize, bench: &mut Bench<'_>) -> usize {
    let (filters, words) = (filters(layer), layer.terms().div_ceil(4));
    let gathered = if layer.is_pointwise() { 0 } else { words };
    let count = batch_size(left, words, gathered, bench.room());
    // Kernels read whole words, so one must follow the tensors.
    let kept = (count * gathered).max(1);
    let mut batch = Batch {
        count,
        words,
        ..Batch::default()
    };
    let channels = filters.channels.len();
    let is_tuned = count > 1 && channels > 1 && layer.op == Op::Conv;
    place(layer, at, &mut batch, gathered, bench);
    let (memory, work) = bench.split(kept);
    let is_done = is_tuned && kernel::convolve(&filters, &mut batch, shared(memory), work);
    if is_done && filters.outlet.is_whole() {
        return count;
    }
    for (&window, &output) in batch.windows.iter().zip(&batch.outputs).take(count) {
        let (memory, sums) = bench.split(kept);
        let places = (window as usize, output as usize);
        let mut make = |some| one_pixel(layer, some, places, memory, sums);
        if is_tuned {
            // The kernel has made the usual channels.
            let left = (0..).zip(filters.channels).take_while(|_| !is_done);
            (left.filter(|one| !is_usual(one.1))).for_each(|(index, _)| make(index..index + 1));
        } else {
            let firsts = (0..channels.div_ceil(SUMS)).map(|chunk| chunk * SUMS);
            firsts.for_each(|first| make(first..channels.min(first + SUMS)));
        }
        filters
            .outlet
            .hold(cells(shared(memory), places.1, channels));
    }
    count
}

/// How many of the `left` pixels fit `room`, if each gathers so many of its `words`. A group that
/// lacks pixels takes as long as a whole one, so a single pixel is left to go by itself.
#[inline(always)]
fn batch_size(left: usize, words: usize, gathered: usize, room: usize) -> usize {
    let (fixed, each) = kernel::room(words);
    let room = room.saturating_sub(fixed + usize::from(gathered == 0));
    let groups = room.checked_div(each + GROUP * gathered);
    let most = GROUP * groups.unwrap_or(room).min(Batch::MOST / GROUP);
    (left - usize::from(left % GROUP == 1)).min(most).max(1)
}

/// Says where the pixels of `batch` lie, from `x`, `y`. Their windows are gathered if they take
/// `gathered` words.
#[inline(never)]
fn place(
    layer: &Layer<'_>,
    (mut x, mut y): (usize, usize),
    batch: &mut Batch,
    gathered: usize,
    bench: &mut Bench<'_>,
) {
    let ([across, down], mut done) = (&layer.window, 0);
    let (tensors, room) = bench.memory.split_at_mut_checked(bench.tensors).proved();
    while done < batch.count {
        let count = (layer.output.size.width - x).min(batch.count - done);
        let (mut window, step) = match 4 * gathered {
            0 => (
                layer.input.pixel(across.tap(x, 0), down.tap(y, 0)),
                across.stride * layer.input.size.channels,
            ),
            bytes => {
                let to = room.get_mut(done * bytes..).proved();
                gather(layer, x..x + count, y, tensors, to, bytes);
                (tensors.len() + done * bytes, bytes)
            }
        };
        let mut output = layer.output.pixel(x, y);
        let windows = batch.windows.get_mut(done..done + count).proved();
        let outputs = batch.outputs.get_mut(done..done + count).proved();
        for (to_window, to_output) in paired(windows, outputs) {
            (*to_window, *to_output) = (window as u32, output as u32);
            (window, output) = (window + step, output + layer.output.size.channels);
        }
        (done, x, y) = (done + count, 0, y + 1);
    }
}

/// Copies the windows of some `pixels` of row `y` from `tensors`, to be `bytes` apart in `to`.
#[inline(never)]
fn gather(
    layer: &Layer<'_>,
    mut pixels: Range<usize>,
    y: usize,
    tensors: &[u8],
    mut to: &mut [u8],
    bytes: usize,
) {
    let ([across, down], input) = (&layer.window, &layer.input);
    let (rows, channels) = (inside(down, y, input.size.height), input.size.channels);
    while !pixels.is_empty() {
        // Windows that meet neither side are copied together.
        let (x, width) = (pixels.start, input.size.width);
        let columns = inside(across, x, width);
        let count = match columns.len() == across.size {
            true => (width - 1 - across.tap(x, across.size - 1)) / across.stride.max(1) + 1,
            false => 1,
        };
        let count = count.min(pixels.len());
        let windows = to.split_off_mut(..count * bytes).proved();
        if rows.len() < down.size || columns.len() < across.size {
            windows.fill(layer.zero_points[0] as u8);
        }
        // A row of a window is one run, unless it has gaps.
        let taps = if across.dilation > 1 {
            1
        } else {
            columns.len()
        };
        let runs = Runs {
            count: count as u8,
            length: taps * channels,
            from_step: across.stride * channels,
            to_step: bytes,
        };
        for row in rows.clone() {
            let (start, mut column) = (input.row(down.tap(y, row)), columns.start);
            while column < columns.end {
                let from = tensors.get(start + across.tap(x, column) * channels..);
                let to = windows.get_mut((row * across.size + column) * channels..);
                kernel::copy(from.proved(), to.proved(), runs);
                column += taps;
            }
        }
        pixels.start += count;
    }
}

/// Makes `some` channels of one pixel. What lies past its window is multiplied by zeros.
#[inline(never)]
fn one_pixel(
    layer: &Layer<'_>,
    some: Range<usize>,
    (window, output): (usize, usize),
    memory: &mut [u8],
    sums: &mut [i32],
) {
    let ((channels, weights), words) = (layer.filters(), layer.terms().div_ceil(4));
    let weights = weights.get(some.start * words..some.end * words).proved();
    let window = memory.get(window..window + 4 * words).proved();
    let sums = sums.get_mut(..some.len()).proved();
    kernel::one(weights, window.as_chunks().0, sums);
    let pixel = cells(shared(memory), output + some.start, some.len());
    finish(layer, channels.get(some).proved(), sums, pixel);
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
