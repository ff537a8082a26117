//! The largest value or the mean of each window.

use super::convolve::Bench;
use crate::math::rescale::{Outlet, twice};
use tinyvote_format::layout::layer::{Layer, Op, Rescale};
use tinyvote_format::proved::{Proved, paired};

/// Makes row `y`.
#[inline(never)]
pub fn row(layer: &Layer<'_>, y: usize, bench: &mut Bench<'_>) {
    let (size, all_sums) = (layer.output.size, bench.sums.as_flattened_mut());
    for x in 0..size.width {
        let mut first = 0;
        while first < size.channels {
            let length = all_sums.len().min(size.channels - first);
            let sums = all_sums.get_mut(..length).proved();
            let taps = pool(layer, (x, y), bench.memory.get(first..).proved(), sums);
            let start = layer.output.pixel(x, y) + first;
            let pixel = bench.memory.get_mut(start..start + length).proved();
            finish(layer, taps, sums, pixel);
            first += length.max(1);
        }
    }
}

/// Joins the window's values into `sums`. Returns the taps that lie within the input.
#[inline(always)]
fn pool(layer: &Layer<'_>, (x, y): (usize, usize), memory: &[u8], sums: &mut [i32]) -> i32 {
    let ([across, down], input, is_max) = (&layer.window, &layer.input, layer.op == Op::Max);
    let mut taps = 0;
    let rows = (0..down.size).map(|tap| down.tap(y, tap));
    for y in rows.filter(|&y| y < input.size.height) {
        let columns = (0..across.size).map(|tap| across.tap(x, tap));
        for start in columns
            .filter(|&x| x < input.size.width)
            .map(|x| input.pixel(x, y))
        {
            let values = memory.get(start..start + sums.len()).proved();
            let both = paired(&mut *sums, values.iter().map(|&v| i32::from(v as i8)));
            match (taps, is_max) {
                (0, _) => both.for_each(|(sum, value)| *sum = value),
                (_, true) => both.for_each(|(sum, value)| *sum = value.max(*sum)),
                (_, false) => both.for_each(|(sum, value)| *sum += value),
            }
            taps += 1;
        }
    }
    if taps == 0 {
        sums.fill(0);
    }
    taps
}

#[inline(always)]
fn finish(layer: &Layer<'_>, taps: i32, sums: &[i32], pixel: &mut [u8]) {
    let ([low, high], both) = (layer.range.map(i32::from), paired(pixel, sums));
    let within = |value: i32| value.max(low).min(high) as u8;
    match layer.op {
        Op::Max => both.for_each(|(to, &most)| *to = within(most)),
        Op::Average => both.for_each(|(to, &sum)| {
            let size = (sum.unsigned_abs() + taps as u32 / 2) / (taps as u32).max(1);
            *to = within(size as i32 * sum.signum());
        }),
        _ => {
            let rescale = layer.data.first_chunk().map(Rescale::read).proved();
            let (outlet, zeros) = (Outlet::of(layer), taps * i32::from(layer.zero_points[0]));
            both.for_each(|(to, &sum)| *to = outlet.byte(twice(sum - zeros, rescale)));
        }
    }
}
