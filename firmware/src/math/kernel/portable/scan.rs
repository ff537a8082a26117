//! The scanner's kernels in plain Rust.

use super::dense::sum;
use crate::math::kernel::shapes::Tap;
use tinyvote_format::proved::broken;

/// The weights of a [`Tap`].
pub fn pack(weights: [i16; 8]) -> [u32; 4] {
    bytemuck::cast(weights)
}

/// The dot products of `taps` with the four windows that start at the first four `pixels`.
///
/// `reach` is the largest offset of a tap. 12 pixels must follow it.
#[inline]
pub fn correlate(taps: &[Tap], pixels: &[i8], reach: usize) -> [i32; 4] {
    let mut dots = [0; 4];
    if pixels.len() < reach + 12 {
        return broken();
    }
    for [offset, weights @ ..] in taps {
        let weights: &[i16; 8] = bytemuck::cast_ref(weights);
        let Some(row) = pixels
            .get(*offset as usize..)
            .and_then(<[i8]>::first_chunk::<11>)
        else {
            return broken();
        };
        for (x, dot) in dots.iter_mut().enumerate() {
            let products = (0..8).map(|i| i32::from(weights[i]) * i32::from(row[x + i]));
            *dot = products.fold(*dot, i32::wrapping_add);
        }
    }
    dots
}

/// The sum of the signed bytes in `words`, and that of their squares.
#[inline]
pub fn sums(words: &[u32]) -> (i32, u32) {
    let mut squares = 0u32;
    for word in words {
        for byte in word.to_ne_bytes() {
            squares = squares.wrapping_add(i32::from(byte as i8).pow(2) as u32);
        }
    }
    (sum(words), squares)
}
