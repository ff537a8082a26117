//! Convolutions in plain Rust. [`conv`](crate::math::kernel::conv) says what each function does.

use crate::math::kernel::work::{Filters, Groups, Packed, Pixels, Runs, Shared, cells};
use crate::math::rescale::Outlet;
use core::cell::Cell;
use tinyvote_format::layout::layer::{Channel, channel};
use tinyvote_format::proved::{Proved, broken, paired};

use super::depthwise::times;
pub use super::depthwise::{depthwise, slide};
pub use super::pixelwise::{accumulate, add, raise};

/// The pixels that share each weight that is loaded.
pub const GROUP: usize = 4;
/// The most parts that a window may be in.
pub const PARTS: usize = 1;
/// The filters whose sums are made in one call.
const CHUNK: usize = 24;

/// The words that `convolve` works in, for windows of so many `words`: in all, and for each group.
pub const fn room(words: usize) -> (usize, usize) {
    (GROUP * CHUNK + 8 * words, 2 * GROUP)
}

/// How many of the `left` pixels to make together, of `most`. A group that lacks some takes as long
/// as a whole one, so a last single pixel is left to go by itself.
pub fn take(left: usize, most: usize) -> usize {
    (left - usize::from(left % GROUP == 1)).min(most)
}

/// Lays out `pixels` as those from `first`.
#[inline(always)]
pub fn lay(groups: &mut Groups, first: usize, pixels: &Pixels, channels: usize) {
    note(groups, first, pixels, channels, 0);
}

/// A group is where its windows lie, after `base`, and then where its outputs go. The last is made
/// up with copies of its last pixel.
#[inline(always)]
pub fn note(groups: &mut Groups, first: usize, pixels: &Pixels, channels: usize, base: usize) {
    let (mut window, mut output) = (base + pixels.window[0], pixels.output);
    let (table, last) = (groups.work.as_chunks_mut::<8>().0, groups.pixels - 1);
    let end = match first + usize::from(pixels.count) {
        end if end > last => end.next_multiple_of(GROUP),
        end => end,
    };
    for at in first..end {
        let Some(group) = table.get_mut(at / GROUP) else {
            return broken();
        };
        (group[at % GROUP], group[GROUP + at % GROUP]) = (window as u32, output as u32);
        if at < last {
            (window, output) = (window + pixels.window_step, output + channels);
        }
    }
}

pub fn convolve(filters: &Filters, groups: &mut Groups) -> bool {
    by_fours(pack, four, filters, groups)
}

/// As `convolve`, by a kernel that lays out four windows, and one that sets each row of sums to
/// their dot products with one filter.
#[inline(always)]
pub fn by_fours(
    pack: impl Fn([&[[Cell<u8>; 4]]; 4], &mut [Packed]),
    four: impl Fn(&[[u8; 4]], &[Packed], &mut [[i32; 4]]),
    filters: &Filters,
    groups: &mut Groups,
) -> bool {
    let (words, memory, mut is_done) = (groups.words, groups.memory, true);
    let mut rest = &mut *groups.work;
    let table = rest
        .split_off_mut(..8 * groups.pixels.div_ceil(GROUP))
        .proved();
    let sums = rest.split_off_mut(..GROUP * CHUNK).proved();
    let sums: &mut [[i32; 4]] = bytemuck::try_cast_slice_mut(sums).ok().proved();
    let packed = rest.as_chunks_mut().0.get_mut(..words).proved();
    for [a, b, c, d, outputs @ ..] in table.as_chunks::<8>().0 {
        let window = |start: &u32| cells(memory, *start as usize, 4 * words).as_chunks().0;
        pack([window(a), window(b), window(c), window(d)], packed);
        let mut weights = filters.weights;
        for (chunk, channels) in filters.channels.chunks(CHUNK).enumerate() {
            let sums = sums.get_mut(..channels.len()).proved();
            let weights = weights.split_off(..words * channels.len()).proved();
            four(weights, packed, sums);
            let memory = memory.get(chunk * CHUNK..).proved();
            is_done &= finish(filters.outlet, channels, sums, outputs, memory);
        }
    }
    is_done
}

/// Writes each channel's sums to four pixels, but for one whose shift is below 1.
#[inline(never)]
fn finish(
    outlet: Outlet,
    channels: &[Channel],
    sums: &[[i32; 4]],
    outputs: &[u32; 4],
    memory: &Shared,
) -> bool {
    let (count, mut is_done) = (channels.len(), true);
    let pixel = |at: usize| memory.get(outputs[at] as usize..)?.get(..count);
    let (Some(a), Some(b), Some(c), Some(d), Some(sums)) =
        (pixel(0), pixel(1), pixel(2), pixel(3), sums.get(..count))
    else {
        return broken();
    };
    for at in 0..count {
        let (bias, rescale) = channel(&channels[at]);
        if rescale.shift < 1 {
            is_done = false;
            continue;
        }
        // Written out, since a build for size unrolls no loop.
        a[at].set(outlet.usual_byte(sums[at][0] + bias, rescale));
        b[at].set(outlet.usual_byte(sums[at][1] + bias, rescale));
        c[at].set(outlet.usual_byte(sums[at][2] + bias, rescale));
        d[at].set(outlet.usual_byte(sums[at][3] + bias, rescale));
    }
    is_done
}

pub fn copy(from: &Shared, to: &Shared, runs: Runs) {
    for run in 0..usize::from(runs.count) {
        let from = cells(from, run * runs.from_step, runs.length);
        let to = cells(to, run * runs.to_step, runs.length);
        paired(to, from).for_each(|(to, from)| to.set(from.get()));
    }
}

/// The windows lie one after another, as `i16`.
fn pack(windows: [&[[Cell<u8>; 4]]; 4], packed: &mut [Packed]) {
    let mut rest: &mut [i16] = bytemuck::try_cast_slice_mut(packed).ok().proved();
    for window in windows.map(<[_]>::as_flattened) {
        let values = rest.split_off_mut(..window.len()).proved();
        paired(values, window).for_each(|(to, from)| *to = (from.get() as i8).into());
    }
}

fn four(mut weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    let (values, words): (&[i16], _) =
        (bytemuck::try_cast_slice(packed).ok().proved(), packed.len());
    for sums in sums {
        let filter = weights.split_off(..words).proved().as_flattened();
        for (pixel, sum) in sums.iter_mut().enumerate() {
            let window = values
                .get(4 * words * pixel..4 * words * (pixel + 1))
                .proved();
            *sum = paired(filter, window)
                .map(|(&w, &x)| i32::from(w as i8) * i32::from(x))
                .sum();
        }
    }
}

pub fn one(mut weights: &[[u8; 4]], window: &[[u8; 4]], sums: &mut [i32]) {
    let word = |(w, x): (&[u8; 4], &[u8; 4])| {
        times(w[0], x[0]) + times(w[1], x[1]) + times(w[2], x[2]) + times(w[3], x[3])
    };
    for sum in sums {
        let filter = weights.split_off(..window.len()).proved();
        *sum = paired(filter, window).map(word).sum();
    }
}
