//! Depthwise convolutions: a 3x3 one slides along rows, and any other goes pixel by pixel.

use super::bench::{Bench, shared};
use super::convolve::{filters, finish};
use crate::math::kernel::conv as kernel;
use crate::math::kernel::work::{SUMS, Strip, cells};
use crate::math::rescale::Outlet;
use tinyvote_format::layout::layer::Layer;
use tinyvote_format::proved::{Proved, broken, paired};

/// The words of room for a strip's sums and sources. Its padding takes the rest, but for one word.
const STRIP: usize = Strip::MOST + 1 + 3 * Strip::MOST_ROWS;

/// Makes whole rows from `y`: one, or more of the `left` pixels. Returns how many pixels.
#[inline(always)]
pub fn rows(layer: &Layer<'_>, y: usize, left: usize, bench: &mut Bench<'_>) -> usize {
    let size = layer.output.size;
    let rows = match longest_slide(layer, bench.room()) {
        0 => by_pixels(layer, y, bench),
        longest => slide(layer, y, left, longest, bench),
    };
    let outputs = cells(shared(bench.memory), layer.output.row(y), rows * size.row());
    Outlet::of(layer).hold(outputs);
    rows * size.width
}

/// The most pixels in a row of a [`Strip`], whose padding must fit `room`; or 0 if it cannot slide.
#[inline(never)]
fn longest_slide(layer: &Layer<'_>, room: usize) -> usize {
    let ([across, down], size) = (&layer.window, layer.output.size);
    let slides = (across.size, down.size, across.dilation) == (3, 3, 1)
        && across.stride <= 2
        && across.padding <= 1
        && across.tap(size.width - 1, 1) < layer.input.size.width;
    let columns = (4 * room.saturating_sub(STRIP + 1)).checked_div(size.channels);
    match (slides, columns) {
        (true, Some(columns)) => {
            (columns.saturating_sub(2) >> (across.stride / 2)).min(Strip::MOST)
        }
        _ => 0,
    }
}

/// Returns the rows that it has made.
#[inline(never)]
fn slide(layer: &Layer<'_>, y: usize, left: usize, longest: usize, bench: &mut Bench<'_>) -> usize {
    let ([across, down], input, filters) = (&layer.window, &layer.input, filters(layer));
    let (size, tensors, start) = (layer.output.size, bench.tensors, layer.output.row(y));
    let (memory, work) = bench.split::<i32>(bench.room().saturating_sub(STRIP));
    let Some((sums, sources)) = work.split_first_chunk_mut() else {
        return 1 + broken::<usize>();
    };
    let sources: &mut [[u32; 3]] = bytemuck::try_cast_slice_mut(sources).ok().proved();
    // Whole rows go together, up to the end of their ring.
    let ring_end = layer.output.offset + layer.output.rows * size.row();
    let mut rows = 1;
    while size.width <= longest
        && rows < Strip::MOST_ROWS
        && (rows + 1) * size.width <= left.min(Strip::MOST)
        && start + rows * size.row() < ring_end
    {
        rows += 1;
    }
    let mut x = 0;
    while x < size.width {
        let pixels = longest.min(size.width - x);
        let starts_padded = across.tap(x, 0) >= input.size.width;
        let (first, mut is_padded) = (across.tap(x, starts_padded.into()) * size.channels, false);
        for (y, sources) in (y..y + rows).zip(&mut *sources) {
            for (tap, source) in sources.iter_mut().enumerate() {
                let y = down.tap(y, tap);
                is_padded |= y >= input.size.height;
                *source = match y < input.size.height {
                    true => input.row(y) + first,
                    false => tensors,
                } as u32;
            }
        }
        let strip = Strip {
            sources: sources.get(..rows).proved(),
            pixels,
            skips: across.stride > 1,
            starts_padded,
            ends_padded: across.tap(x + pixels - 1, 2) >= input.size.width,
            zero_point: layer.zero_points[0],
            output: start + x * size.channels,
        };
        if is_padded {
            let padding = memory.get_mut(tensors..tensors + strip.columns() * size.channels);
            padding.proved().fill(strip.zero_point as u8);
        }
        kernel::slide(&filters, &strip, shared(memory), sums);
        x += pixels;
    }
    rows
}

/// Makes one row, and returns 1.
#[inline(never)]
fn by_pixels(layer: &Layer<'_>, y: usize, bench: &mut Bench<'_>) -> usize {
    let ((channels, weights), across) = (layer.filters(), &layer.window[0]);
    let (padding, output) = (bench.tensors, layer.output.row(y));
    let (memory, rest) = bench.split::<u32>(channels.len().div_ceil(4));
    let (taps, sums) = rest.split_at_mut_checked(layer.taps()).proved();
    let sums: &mut [i32] = bytemuck::try_cast_slice_mut(sums).ok().proved();
    (memory.get_mut(padding..).proved()).fill(layer.zero_points[0] as u8);
    // Windows that meet no edge share their taps, and only move along.
    let (mut is_inside, mut moved) = (false, 0);
    for x in 0..layer.output.size.width {
        moved += across.stride * channels.len();
        if !is_inside || across.tap(x, across.size - 1) >= layer.input.size.width {
            (is_inside, moved) = (place_taps(layer, (x, y), padding, taps), 0);
        }
        let (mut weights, pixel) = (weights, output + x * channels.len());
        for (chunk, channels) in channels.chunks(SUMS).enumerate() {
            let (first, groups) = (chunk * SUMS, channels.len().div_ceil(4));
            kernel::depthwise(
                weights.split_off(..groups * taps.len()).proved(),
                memory.get(first + moved..).proved(),
                taps,
                sums.as_chunks_mut().0.get_mut(..groups).proved(),
            );
            let pixel = cells(shared(memory), pixel + first, channels.len());
            finish(layer, channels, sums.get(..channels.len()).proved(), pixel);
        }
    }
    1
}

/// Notes where each tap of a pixel's window lies. Returns whether none of them is padding.
#[inline(never)]
fn place_taps(
    layer: &Layer<'_>,
    (x, y): (usize, usize),
    padding: usize,
    mut taps: &mut [u32],
) -> bool {
    let ([across, down], input) = (&layer.window, &layer.input);
    let mut is_inside = true;
    for y in (0..down.size).map(|tap| down.tap(y, tap)) {
        let taps = taps.split_off_mut(..across.size).proved();
        let (row, width) = match y < input.size.height {
            true => (input.row(y), input.size.width),
            false => (0, 0),
        };
        for (to, x) in paired(taps, (0..across.size).map(|tap| across.tap(x, tap))) {
            is_inside &= x < width;
            *to = if x < width {
                row + x * input.size.channels
            } else {
                padding
            } as u32;
        }
    }
    is_inside
}
