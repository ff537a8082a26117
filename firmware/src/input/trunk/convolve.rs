//! Convolutions: gathers windows for the kernels, and turns their sums into bytes.

use crate::math::kernel::conv::{self as kernel, Packed};
use crate::math::rescale::{Outlet, once, twice};
use crate::math::scratch::Arena;
use core::cell::Cell;
use tinyvote_format::layout::layer::{Channel, Layer, Op, channel};
use tinyvote_format::proved::{Proved, paired};

/// The rows of four sums that a kernel makes in one call.
const CHUNK: usize = 32;

/// The room that layers need beside their tensors.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Words for windows that are gathered, or for a pixel of padding.
    gathered: usize,
    /// Items of [`Packed`] windows, or of the places of taps.
    packed: usize,
}

impl Needs {
    /// Enough for `layer` too.
    pub fn with(self, layer: Layer<'_>) -> Self {
        let (size, words) = (layer.output.size, layer.terms().div_ceil(4));
        let at_once = at_once(size.width * size.height);
        let (gathered, packed) = match layer.op {
            Op::Conv | Op::Dense => (
                usize::from(!layer.is_pointwise()) * at_once * words,
                usize::from(at_once > 1) * (words + 1),
            ),
            Op::Depthwise => (size.channels.div_ceil(4), layer.taps().div_ceil(8)),
            _ => (0, 0),
        };
        Self {
            gathered: self.gathered.max(gathered),
            packed: self.packed.max(packed),
        }
    }
}

/// Four pixels share each weight that is loaded, which pays from two.
fn at_once(left: usize) -> usize {
    if left > 1 { 4 } else { 1 }
}

/// The memory that layers run in.
pub struct Bench<'a> {
    /// The tensors, and then the gathered windows. Kernels read whole words, so one always follows.
    pub memory: &'a mut [u8],
    tensors: usize,
    packed: &'a mut [Packed],
    pub sums: &'a mut [[i32; 4]],
}

impl<'a> Bench<'a> {
    pub fn new(tensors: usize, needs: Needs, arena: &mut Arena<'a>) -> Self {
        let tensors = tensors.next_multiple_of(4);
        Self {
            memory: arena.take(tensors + 4 * needs.gathered.max(1)),
            tensors,
            packed: arena.take(needs.packed),
            sums: arena.take(CHUNK),
        }
    }
}

/// The `length` bytes of `memory` from `start`, which may be written while others are read.
#[inline(always)]
pub fn cells(memory: &[Cell<u8>], start: usize, length: usize) -> &[Cell<u8>] {
    memory.get(start..start + length).proved()
}

/// Makes up to four of the `left` pixels from `x`, `y`, and returns how many.
#[inline(never)]
pub fn pixels(
    layer: &Layer<'_>,
    (mut x, mut y): (usize, usize),
    left: usize,
    bench: &mut Bench<'_>,
) -> usize {
    let (count, words) = (left.min(4), layer.terms().div_ceil(4));
    // Fewer than four pixels are made up with copies of the last.
    let (mut windows, mut outputs) = ([0; 4], [0; 4]);
    let (mut window, mut output, in_place) = (0, 0, layer.is_pointwise());
    for (pixel, (to_window, to_output)) in windows.iter_mut().zip(&mut outputs).enumerate() {
        if pixel < count {
            window = match in_place {
                true => (layer.input).pixel(layer.window[0].tap(x, 0), layer.window[1].tap(y, 0)),
                false => gather(layer, (x, y), bench, 4 * words * pixel),
            };
            output = layer.output.pixel(x, y);
            (x, y) = match x + 1 < layer.output.size.width {
                true => (x + 1, y),
                false => (0, y + 1),
            };
        }
        (*to_window, *to_output) = (window, output);
    }
    match at_once(left) {
        1 => one(layer, window, output, words, bench),
        _ => four(layer, (windows, outputs), words, bench),
    }
    count
}

/// Copies a pixel's window to `offset` among the gathered ones, and returns its place in the memory.
#[inline(never)]
fn gather(
    layer: &Layer<'_>,
    (x, y): (usize, usize),
    bench: &mut Bench<'_>,
    offset: usize,
) -> usize {
    let (tensors, rest) = bench.memory.split_at_mut_checked(bench.tensors).proved();
    let mut rest = rest.get_mut(offset..).proved();
    let ([across, down], input) = (&layer.window, &layer.input);
    let (width, first, last) = (
        input.size.width,
        across.tap(x, 0),
        across.tap(x, across.size - 1),
    );
    // A row of the window is one run, unless it has gaps or meets an edge.
    let (runs, length) = match across.dilation == 1 && first < width && last < width {
        true => (1, across.size * input.size.channels),
        false => (across.size, input.size.channels),
    };
    for y in (0..down.size).map(|tap| down.tap(y, tap)) {
        for x in (0..runs).map(|tap| across.tap(x, tap)) {
            let run = rest.split_off_mut(..length).proved();
            if x < width && y < input.size.height {
                let start = input.pixel(x, y);
                kernel::copy(tensors.get(start..start + length).proved(), run);
            } else {
                run.fill(layer.zero_points[0] as u8);
            }
        }
    }
    bench.tensors + offset
}

/// Whole words from `start`. What lies past a window is multiplied by zeros.
#[inline(always)]
fn words_at(memory: &[u8], start: usize, words: usize) -> &[[u8; 4]] {
    memory.get(start..start + 4 * words).proved().as_chunks().0
}

#[inline(never)]
fn one(layer: &Layer<'_>, window: usize, output: usize, words: usize, bench: &mut Bench<'_>) {
    let (channels, mut weights) = layer.filters();
    for (chunk, channels) in channels.chunks(4 * CHUNK).enumerate() {
        let sums = bench.sums.as_flattened_mut();
        let sums = sums.get_mut(..channels.len()).proved();
        let weights = weights.split_off(..words * channels.len()).proved();
        kernel::one(weights, words_at(bench.memory, window, words), sums);
        finish_pixel(layer, channels, output + chunk * 4 * CHUNK, bench);
    }
}

#[inline(never)]
fn four(
    layer: &Layer<'_>,
    ([a, b, c, d], outputs): ([usize; 4], [usize; 4]),
    words: usize,
    bench: &mut Bench<'_>,
) {
    let packed = bench.packed.get_mut(..words + 1).proved();
    let window = |start| words_at(bench.memory, start, words);
    kernel::pack([window(a), window(b), window(c), window(d)], packed);
    let memory = Cell::from_mut(&mut *bench.memory).as_slice_of_cells();
    let ((channels, mut weights), outlet) = (layer.filters(), Outlet::of(layer));
    for (chunk, channels) in channels.chunks(CHUNK).enumerate() {
        let sums = bench.sums.get_mut(..channels.len()).proved();
        let weights = weights.split_off(..words * channels.len()).proved();
        kernel::four(weights, packed, sums);
        let pixel = |start: usize| cells(memory, start + chunk * CHUNK, channels.len());
        let pixels = [
            pixel(outputs[0]),
            pixel(outputs[1]),
            pixel(outputs[2]),
            pixel(outputs[3]),
        ];
        match outlet.is_whole() {
            true => finish::<true, 4>(layer, channels, sums, pixels),
            false => finish::<false, 4>(layer, channels, sums, pixels),
        }
    }
}

/// Writes the bench's sums as these `channels` of one pixel, from `output`.
#[inline(always)]
fn finish_pixel(layer: &Layer<'_>, channels: &[Channel], output: usize, bench: &mut Bench<'_>) {
    let memory = Cell::from_mut(&mut *bench.memory).as_slice_of_cells();
    let pixel = [cells(memory, output, channels.len())];
    let sums = bench.sums.as_flattened().get(..channels.len()).proved();
    match Outlet::of(layer).is_whole() {
        true => finish::<true, 1>(layer, channels, sums.as_chunks().0, pixel),
        false => finish::<false, 1>(layer, channels, sums.as_chunks().0, pixel),
    }
}

/// Writes each channel's sums to `N` pixels.
#[inline(never)]
fn finish<const WHOLE: bool, const N: usize>(
    layer: &Layer<'_>,
    channels: &[Channel],
    sums: &[[i32; N]],
    pixels: [&[Cell<u8>]; N],
) {
    let (outlet, count) = (Outlet::of(layer), channels.len());
    let fits = |at: usize| pixels.get(at).is_none_or(|pixel| pixel.len() == count);
    if !(sums.len() == count && fits(0) && fits(1) && fits(2) && fits(3)) {
        return tinyvote_format::proved::broken();
    }
    let (mut at, is_usual) = (0, layer.op != Op::Dense);
    while at < count {
        // The usual channels have a loop of their own, in which no call takes registers.
        while is_usual
            && at < count
            && let (bias, rescale) = channel(&channels[at])
            && rescale.shift > 0
        {
            // Written out, since a build for size unrolls no loop.
            macro_rules! put {
                ($($pixel:literal)*) => {$(
                    if let (Some(pixel), Some(sum)) = (pixels.get($pixel), sums[at].get($pixel)) {
                        pixel[at].set(outlet.usual_byte::<WHOLE>(sum + bias, rescale));
                    }
                )*};
            }
            put!(0 1 2 3);
            at += 1;
        }
        if at < count {
            let (bias, rescale) = channel(&channels[at]);
            let round = if layer.op == Op::Dense { once } else { twice };
            for (pixel, sum) in pixels.iter().zip(sums[at]) {
                let byte = outlet.byte(round(sum + bias, rescale));
                pixel.get(at).map(|value| value.set(byte)).proved();
            }
            at += 1;
        }
    }
}

/// Makes row `y` of a depthwise convolution.
#[inline(never)]
pub fn depthwise(layer: &Layer<'_>, y: usize, bench: &mut Bench<'_>) {
    let ((channels, weights), across, taps) = (layer.filters(), &layer.window[0], layer.taps());
    let padding = bench
        .memory
        .get_mut(bench.tensors..bench.tensors + channels.len());
    padding.proved().fill(layer.zero_points[0] as u8);
    let output = layer.output.row(y);
    // Windows that meet no edge share their taps, and only move along.
    let (mut is_inside, mut moved) = (false, 0);
    for x in 0..layer.output.size.width {
        moved += across.stride * channels.len();
        if !is_inside || across.tap(x, across.size - 1) >= layer.input.size.width {
            (is_inside, moved) = (place_taps(layer, (x, y), bench), 0);
        }
        let (mut weights, pixel) = (weights, output + x * channels.len());
        for (chunk, channels) in channels.chunks(4 * CHUNK).enumerate() {
            let (first, groups) = (chunk * 4 * CHUNK, channels.len().div_ceil(4));
            kernel::depthwise(
                weights.split_off(..groups * taps).proved(),
                bench.memory.get(first + moved..).proved(),
                bench.packed.as_flattened().get(..taps).proved(),
                bench.sums.get_mut(..groups).proved(),
            );
            finish_pixel(layer, channels, pixel + first, bench);
        }
    }
}

/// Notes where each tap of a pixel's window lies. Returns whether none of them is padding.
#[inline(never)]
fn place_taps(layer: &Layer<'_>, (x, y): (usize, usize), bench: &mut Bench<'_>) -> bool {
    let ([across, down], input) = (&layer.window, &layer.input);
    let (mut taps, mut is_inside) = (bench.packed.as_flattened_mut(), true);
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
                bench.tensors
            } as u32;
        }
    }
    is_inside
}
