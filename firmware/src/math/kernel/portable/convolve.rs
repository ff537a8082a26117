//! Convolutions in plain Rust. [`conv`](crate::math::kernel::conv) says what each function does.

use crate::math::kernel::shapes::Packed;
use tinyvote_format::proved::{Proved, paired};

/// `value multiplier / 2^31` with a half rounded up, for a multiplier from 2^30. It is the high word
/// of a rounded product, plus `value`: one instruction on some cores.
#[inline(always)]
pub fn scaled(value: i32, multiplier: i32) -> i32 {
    let less_one = i64::from(multiplier << 1);
    value.wrapping_add(((i64::from(value) * less_one + (1 << 31)) >> 32) as i32)
}

/// Copies between slices of one length, which are often short.
#[inline(always)]
pub fn copy(from: &[u8], to: &mut [u8]) {
    paired(to, from).for_each(|(to, from)| *to = *from);
}

/// The windows lie one after another, as `i16`.
pub fn pack(windows: [&[[u8; 4]]; 4], packed: &mut [Packed]) {
    let mut rest: &mut [i16] = bytemuck::try_cast_slice_mut(packed).ok().proved();
    for window in windows.map(<[_]>::as_flattened) {
        let values = rest.split_off_mut(..window.len()).proved();
        paired(values, window).for_each(|(to, &from)| *to = (from as i8).into());
    }
}

pub fn four(mut weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    let (values, words): (&[i16], _) = (
        bytemuck::try_cast_slice(packed).ok().proved(),
        packed.len() - 1,
    );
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

#[inline(always)]
fn times(weight: u8, value: u8) -> i32 {
    i32::from(weight as i8) * i32::from(value as i8)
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
