//! The scanner's kernels in plain Rust.

use super::dense::sum;
use crate::math::contrast::normalise;
use crate::math::curves::{relu, scaled};
use crate::math::kernel::shapes::{Rectifiers, TAP_PIXELS, Tap};
use tinyvote_format::layout::networks::ZERO_POINT;
use tinyvote_format::proved::{Proved, broken, paired};

/// The weights of a [`Tap`].
pub fn pack(weights: [i16; 8]) -> [u32; 4] {
    bytemuck::cast(weights)
}

/// The dot products of `taps` with the windows that start at `pixels` 0, 2, 4 and 6.
///
/// No tap's offset is over `reach`. [`TAP_PIXELS`] must follow it.
#[inline]
pub fn correlate(taps: &[Tap], pixels: &[i8], reach: usize) -> [i32; 4] {
    let mut dots = [0; 4];
    debug_assert!(pixels.len() >= reach + TAP_PIXELS);
    for [offset, weights @ ..] in taps {
        let weights: &[i16; 8] = bytemuck::cast_ref(weights);
        let row = pixels.get(*offset as usize..);
        let Some(row) = row.and_then(<[i8]>::first_chunk::<TAP_PIXELS>) else {
            return broken();
        };
        for (x, dot) in dots.iter_mut().enumerate() {
            let products = (0..8).map(|i| i32::from(weights[i]) * i32::from(row[2 * x + i]));
            *dot = products.fold(*dot, i32::wrapping_add);
        }
    }
    dots
}

/// Copies the eight `pixels` under each of `taps` to `to`. Twelve must follow `reach`.
///
/// The offsets are multiples of four, and `pixels` are the end of a buffer of whole words.
#[inline]
pub fn gather(taps: &[Tap], pixels: &[i8], reach: usize, to: &mut [[u32; 2]]) {
    debug_assert!(pixels.len() >= reach + 12);
    for (to, tap) in paired(to, taps) {
        let row = pixels
            .get(tap[0] as usize..)
            .and_then(<[i8]>::first_chunk::<8>);
        *to = bytemuck::cast(row.copied().proved());
    }
}

/// The output's dot product with the values of `layer`, whose `dots` are of pixels of this `gain`.
#[inline(never)]
pub fn rectify(layer: &Rectifiers<'_>, dots: &[i32], gain: i32) -> i32 {
    let mut sum = 0;
    for ((neuron, &dot), &weight) in paired(paired(layer.neurons, dots), layer.weights) {
        let value = relu(scaled(layer.shift, neuron, normalise(dot, gain)));
        sum += i32::from(value) * (i32::from(weight) - i32::from(ZERO_POINT));
    }
    sum
}

/// The sum of the signed bytes in `words`, and that of their squares.
#[inline]
pub fn sums(words: &[u32]) -> (i32, u32) {
    let mut squares = 0u32;
    for word in words {
        // Spelt out, since a build for size would keep a loop.
        let square = |shift: u32| i32::from((word >> shift) as i8).pow(2) as u32;
        squares = squares.wrapping_add(square(0) + square(8) + square(16) + square(24));
    }
    (sum(words), squares)
}
