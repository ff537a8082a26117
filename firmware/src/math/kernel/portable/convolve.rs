//! Convolutions in plain Rust. [`conv`](crate::math::kernel::conv) says what each function does.

use crate::math::kernel::work::{Batch, Filters, Packed, Runs, SUMS, Shared, cells};
use crate::math::rescale::Outlet;
use core::cell::Cell;
use tinyvote_format::layout::layer::{Channel, channel};
use tinyvote_format::proved::{Proved, broken, paired};

use super::depthwise::times;
pub use super::depthwise::{depthwise, slide};
pub use super::pixelwise::{accumulate, add, raise};

/// The pixels that share each weight that is loaded.
pub const GROUP: usize = 4;

/// The words that `convolve` works in, for windows of so many `words`: in all, and for each group.
pub const fn room(words: usize) -> (usize, usize) {
    (SUMS + 8 * words, 0)
}

pub fn convolve(filters: &Filters, batch: &mut Batch, memory: &Shared, work: &mut [u32]) -> bool {
    by_fours(pack, four, filters, batch, memory, work)
}

/// As `convolve`, by a kernel that lays out four windows, and one that sets each row of sums to
/// their dot products with one filter.
#[inline(always)]
pub fn by_fours(
    pack: impl Fn([&[[Cell<u8>; 4]]; 4], &mut [Packed]),
    four: impl Fn(&[[u8; 4]], &[Packed], &mut [[i32; 4]]),
    filters: &Filters,
    batch: &Batch,
    memory: &Shared,
    work: &mut [u32],
) -> bool {
    let (words, mut is_done) = (batch.words, true);
    let (sums, packed) = work.split_at_mut_checked(SUMS).proved();
    let sums: &mut [[i32; 4]] = bytemuck::try_cast_slice_mut(sums).ok().proved();
    let packed = packed.as_chunks_mut().0.get_mut(..words).proved();
    let groups = (batch.windows.as_chunks().0.iter()).zip(batch.outputs.as_chunks().0);
    for (&[a, b, c, d], outputs) in groups.take(batch.count.div_ceil(GROUP)) {
        let window = |start: u32| cells(memory, start as usize, 4 * words).as_chunks().0;
        pack([window(a), window(b), window(c), window(d)], packed);
        let mut weights = filters.weights;
        for (chunk, channels) in filters.channels.chunks(SUMS / 4).enumerate() {
            let sums = sums.get_mut(..channels.len()).proved();
            let weights = weights.split_off(..words * channels.len()).proved();
            four(weights, packed, sums);
            let memory = memory.get(chunk * (SUMS / 4)..).proved();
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

pub fn copy(from: &[u8], to: &mut [u8], runs: Runs) {
    for run in 0..usize::from(runs.count) {
        let from = from.get(run * runs.from_step..).proved();
        let to = to.get_mut(run * runs.to_step..).proved();
        let both = paired(
            to.get_mut(..runs.length).proved(),
            from.get(..runs.length).proved(),
        );
        both.for_each(|(to, from)| *to = *from);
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
