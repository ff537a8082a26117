//! The rows of the pyramid, in plain Rust.

use super::dense::sum;
use crate::math::kernel::shapes::{Column, SUM_SHIFT};
use crate::math::pixels::{SIGNS, signed};
use tinyvote_format::proved::{broken, paired};

/// The even bytes of a word, each with room above it for a product.
const LANES: u32 = 0x00FF_00FF;

/// Goes `part` 256ths of the way from `upper` to `lower`, rounding to nearest.
#[inline(never)]
pub fn blend(upper: &[[u8; 4]], lower: &[[u8; 4]], part: u32, to: &mut [u32]) {
    let mix = |a: u32, b: u32| (a & LANES) * (256 - part) + (b & LANES) * part + 0x0080_0080;
    for ((to, &upper), &lower) in paired(paired(to, upper), lower) {
        let (upper, lower) = (u32::from_ne_bytes(upper), u32::from_ne_bytes(lower));
        *to = mix(upper, lower) >> 8 & LANES | mix(upper >> 8, lower >> 8) & !LANES;
    }
}

/// Fills `to` with [`signed`] samples of `from`, every `step` 256ths of a pixel from `at` on.
///
/// `at` is under 256 and `step` under 512. A pixel must follow the last sample.
#[inline(never)]
pub fn interpolate(from: &[u8], mut at: usize, step: usize, to: &mut [u32]) {
    let Some((_, next)) = from.split_first() else {
        return broken();
    };
    for to in bytemuck::cast_slice_mut::<_, u8>(to) {
        let Some(&right) = next.get(at >> 8) else {
            return broken();
        };
        let (left, right) = (i32::from(from[at >> 8]), i32::from(right));
        *to = (left + (((right - left) * (at as i32 & 255) + 128) >> 8)) as u8;
        at += step;
    }
    to.iter_mut().for_each(|word| *word = signed(*word));
}

/// Makes each signed pixel of `to` the rounded mean of two of `upper` and two of `lower`.
#[inline(never)]
pub fn halve(upper: &[[u32; 2]], lower: &[[u32; 2]], to: &mut [u32]) {
    let two = |upper: u32, lower: u32| {
        let (upper, lower) = (u32::from_le(upper) ^ SIGNS, u32::from_le(lower) ^ SIGNS);
        let sums = (upper & LANES) + (upper >> 8 & LANES) + (lower & LANES) + (lower >> 8 & LANES);
        let means = (sums + 0x0002_0002) >> 2 & LANES;
        (means | means >> 8) & 0xFFFF
    };
    for (to, (upper, lower)) in paired(to, paired(upper, lower)) {
        *to = ((two(upper[0], lower[0]) | two(upper[1], lower[1]) << 16) ^ SIGNS).to_le();
    }
}

/// Makes grey pixels [`signed`].
#[inline(never)]
pub fn sign(from: &[[u8; 4]], to: &mut [u32]) {
    // Some cores load a word at an odd place by the byte.
    match bytemuck::try_cast_slice::<_, u32>(from) {
        Ok(words) => paired(to, words).for_each(|(to, &word)| *to = signed(word)),
        Err(_) => paired(to, from).for_each(|(to, &four)| *to = signed(u32::from_ne_bytes(four))),
    }
}

/// As [`sign`], and returns the [`sum`] of `to`.
#[inline(always)]
pub fn sign_and_sum(from: &[[u8; 4]], to: &mut [u32]) -> i32 {
    sign(from, to);
    sum(to)
}

/// Adds the row `entering` to `columns`, and takes away the row `leaving`.
#[inline(never)]
pub fn slide(columns: &mut [Column], entering: &[i8], leaving: Option<&[i8]>) {
    let (mut sum, mut squares) = (0i32, 0i32);
    let mut change = |(column, &new): (&mut Column, &i8), old: i8| {
        let (new, old) = (i32::from(new), i32::from(old));
        sum += new - old;
        squares += (new - old) * (new + old);
        column[0] = column[0].wrapping_add_signed(sum << SUM_SHIFT);
        column[1] = column[1].wrapping_add_signed(squares);
    };
    let columns = paired(columns, entering);
    match leaving {
        Some(row) => paired(columns, row).for_each(|(column, &old)| change(column, old)),
        None => columns.for_each(|column| change(column, 0)),
    }
}
