//! Depthwise convolutions in plain Rust.

use crate::math::kernel::work::{Filters, Shared, Strip};
use crate::math::rescale::twice;
use tinyvote_format::layout::layer::channel;
use tinyvote_format::proved::{Proved, broken, paired};

/// The product of two signed bytes.
#[inline(always)]
pub fn times(weight: u8, value: u8) -> i32 {
    i32::from(weight as i8) * i32::from(value as i8)
}

/// Returns true, since it finishes every channel.
pub fn slide(filters: &Filters, strip: &Strip, memory: &Shared, sums: &mut [i32]) -> bool {
    (0..filters.channels.len()).for_each(|at| slide_channel(filters, strip, at, memory, sums));
    true
}

/// Makes the channel at `index` of a strip, whatever its rescale.
#[inline(never)]
pub fn slide_channel(
    filters: &Filters,
    strip: &Strip,
    index: usize,
    memory: &Shared,
    sums: &mut [i32],
) {
    channel_by(products, filters, strip, index, memory, sums);
}

/// The weights of a window's left, middle and right column.
pub type Columns = [[i32; 3]; 3];

/// As [`slide_channel`], by a kernel that is like [`products`].
#[inline(always)]
pub fn channel_by(
    products: impl Fn(&Columns, &Strip, usize, &Shared, &mut [i32]),
    filters: &Filters,
    strip: &Strip,
    index: usize,
    memory: &Shared,
    sums: &mut [i32],
) {
    let step = filters.channels.len();
    let words: Option<&[[u8; 4]; 9]> = filters.weights.as_chunks().0.get(index / 4);
    let (Some(record), Some(words)) = (filters.channels.get(index), words) else {
        return broken();
    };
    let (memory, weight) = (memory.get(index..).proved(), |tap: usize| {
        i32::from(words[tap][index % 4] as i8)
    });
    let columns = [
        [weight(0), weight(3), weight(6)],
        [weight(1), weight(4), weight(7)],
        [weight(2), weight(5), weight(8)],
    ];
    products(&columns, strip, step, memory, sums);
    let sums = sums.get(..strip.outputs()).proved();
    let ((bias, rescale), outlet) = (channel(record), filters.outlet);
    let mut at = strip.output;
    let mut put = |byte: u8| {
        memory.get(at).map(|to| to.set(byte)).proved();
        at += step;
    };
    match rescale.shift {
        1.. => (sums.iter()).for_each(|sum| put(outlet.usual_byte(sum + bias, rescale))),
        _ => (sums.iter()).for_each(|sum| put(outlet.byte(twice(sum + bias, rescale)))),
    }
}

/// Sets the sums of one channel, whose values are `step` apart. A column is loaded once, and goes into every window that it is part of.
#[inline(never)]
fn products(
    &[left, middle, right]: &Columns,
    strip: &Strip,
    step: usize,
    memory: &Shared,
    mut sums: &mut [i32],
) {
    let dot = |a: [i32; 3], b: [i32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let (length, padding) = ((strip.columns() - 1) * step + 1, strip.zero_point.into());
    for sources in strip.sources {
        let row = |at: usize| memory.get(sources[at] as usize..)?.get(..length);
        let (Some(top), Some(centre), Some(bottom)) = (row(0), row(1), row(2)) else {
            return broken();
        };
        // What lies before or after the columns is padding.
        let mut next = 0usize.wrapping_sub(step * usize::from(strip.starts_padded));
        macro_rules! column {
            () => {{
                let at = next;
                next = next.wrapping_add(step);
                let value = |cell: &core::cell::Cell<u8>| i32::from(cell.get() as i8);
                match (top.get(at), centre.get(at), bottom.get(at)) {
                    (Some(a), Some(b), Some(c)) => [value(a), value(b), value(c)],
                    _ => [padding; 3],
                }
            }};
        }
        let (first, second) = (column!(), column!());
        // The sums of the window that lacks one column, and of that which lacks two.
        let (mut near, mut far) = (dot(first, left) + dot(second, middle), dot(second, left));
        let sums = sums.split_off_mut(..strip.pixels).proved();
        if strip.skips {
            for sum in sums {
                let shared = column!();
                *sum = near + dot(shared, right);
                near = dot(shared, left) + dot(column!(), middle);
            }
        } else {
            for sum in sums {
                let values = column!();
                *sum = near + dot(values, right);
                (near, far) = (far + dot(values, middle), dot(values, left));
            }
        }
    }
}

pub fn depthwise(mut weights: &[[u8; 4]], memory: &[u8], taps: &[u32], sums: &mut [[i32; 4]]) {
    for (group, sums) in sums.iter_mut().enumerate() {
        let mut lanes = [0; 4];
        for (weights, &tap) in paired(weights.split_off(..taps.len()).proved(), taps) {
            let values = memory
                .get(tap as usize + 4 * group..)
                .and_then(<[u8]>::first_chunk);
            let values: [u8; 4] = values.copied().proved();
            lanes[0] += times(weights[0], values[0]);
            lanes[1] += times(weights[1], values[1]);
            lanes[2] += times(weights[2], values[2]);
            lanes[3] += times(weights[3], values[3]);
        }
        *sums = lanes;
    }
}
