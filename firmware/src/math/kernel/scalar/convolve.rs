//! Convolutions on [`paired`](crate::math::kernel::portable::paired) windows.

use crate::math::kernel::portable::{convolve::by_fours, paired::pack};
use crate::math::kernel::work::{Filters, Groups, Packed};
use tinyvote_format::proved::Proved;

pub use crate::math::kernel::portable::convolve::{
    GROUP, PARTS, accumulate, add, copy, depthwise, lay, one, raise, room, slide, take,
};

pub fn convolve(filters: &Filters, groups: &mut Groups) -> bool {
    by_fours(pack, four, filters, groups)
}

/// Adds a word of `filter` times the pair of windows that starts at `AT`.
#[inline(always)]
fn weigh<const AT: usize>((whole, high): &mut (i32, i32), values: &Packed, filter: &[u8; 4]) {
    let early = times(values[AT], filter[0]).wrapping_add(times(values[AT + 1], filter[1]));
    let late = times(values[AT + 4], filter[2]).wrapping_add(times(values[AT + 5], filter[3]));
    *whole = whole.wrapping_add(early).wrapping_add(late);
    *high += ((early + 0x8000) >> 16) + ((late + 0x8000) >> 16);
}

#[inline(always)]
fn times(pair: u32, weight: u8) -> i32 {
    (pair as i32).wrapping_mul((weight as i8).into())
}

#[inline(always)]
fn parted((ab, b): (i32, i32), (cd, d): (i32, i32)) -> [i32; 4] {
    [ab.wrapping_sub(b << 16), b, cd.wrapping_sub(d << 16), d]
}

/// Two filters at once, so that each loaded word serves both. An odd one out is done twice.
#[inline(never)]
fn four(mut weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    let words = packed.len();
    for sums in sums.chunks_mut(2) {
        let first = weights.split_off(..words).proved();
        let second = weights.split_off(..words).unwrap_or(first);
        // For each filter and pair of windows: the sum of whole words, and that of their high halves.
        let (mut a, mut b, mut c, mut d) = Default::default();
        for (values, (first, second)) in packed.iter().zip(first.iter().zip(second)) {
            weigh::<0>(&mut a, values, first);
            weigh::<2>(&mut b, values, first);
            weigh::<0>(&mut c, values, second);
            weigh::<2>(&mut d, values, second);
        }
        // The first filter's go last, so that they stay if it is alone.
        sums.last_mut().map(|sums| *sums = parted(c, d)).proved();
        sums.first_mut().map(|sums| *sums = parted(a, b)).proved();
    }
}
