//! The largest value or the mean of each window.

use super::bench::{Bench, shared};
use super::window::inside;
use crate::math::kernel::conv as kernel;
use crate::math::kernel::work::{SUMS, Shared, cells};
use crate::math::rescale::{Outlet, twice};
use tinyvote_format::layout::layer::{Layer, Op, Rescale};
use tinyvote_format::proved::{Proved, paired};

/// Makes row `y`.
#[inline(never)]
pub fn row(layer: &Layer<'_>, y: usize, bench: &mut Bench<'_>) {
    let (size, start) = (layer.output.size, layer.output.row(y));
    let (memory, sums) = bench.split(0);
    if layer.op == Op::Max {
        let row = memory.get_mut(start..start + size.row()).proved();
        row.fill(i8::MIN as u8);
    }
    let memory = shared(memory);
    for x in 0..size.width {
        let pixel = cells(memory, start + x * size.channels, size.channels);
        if layer.op == Op::Max {
            let raise = |at| kernel::raise(pixel, cells(memory, at, pixel.len()));
            if each_tap(layer, (x, y), raise) == 0 {
                pixel.iter().for_each(|value| value.set(0));
            }
            continue;
        }
        for (chunk, pixel) in pixel.chunks(SUMS).enumerate() {
            let sums = sums.get_mut(..pixel.len()).proved();
            sums.fill(0);
            let add = |at| kernel::accumulate(sums, cells(memory, at + chunk * SUMS, pixel.len()));
            let taps = each_tap(layer, (x, y), add);
            finish(layer, taps, sums, pixel);
        }
    }
    Outlet::of(layer).hold(cells(memory, start, size.row()));
}

/// Gives `visit` the place of each pixel of a window that lies within the input. Returns how many.
#[inline(always)]
fn each_tap(layer: &Layer<'_>, (x, y): (usize, usize), mut visit: impl FnMut(usize)) -> u32 {
    let ([across, down], input) = (&layer.window, &layer.input);
    let rows = inside(down, y, input.size.height);
    let (columns, channels) = (inside(across, x, input.size.width), input.size.channels);
    for row in rows.clone() {
        let start = input.row(down.tap(y, row));
        (columns.clone()).for_each(|column| visit(start + across.tap(x, column) * channels));
    }
    (rows.len() * columns.len()) as u32
}

#[inline(always)]
fn finish(layer: &Layer<'_>, taps: u32, sums: &[i32], pixel: &Shared) {
    let both = paired(pixel, sums);
    if layer.op == Op::Average {
        both.for_each(|(to, &sum)| {
            let size = (sum.unsigned_abs() + taps / 2) / taps.max(1);
            to.set((size as i32 * sum.signum()) as u8);
        });
    } else {
        let rescale = layer.data.first_chunk().map(Rescale::read).proved();
        let zeros = taps as i32 * i32::from(layer.zero_points[0]);
        let outlet = Outlet::of(layer);
        both.for_each(|(to, &sum)| to.set(outlet.byte(twice(sum - zeros, rescale))));
    }
}
