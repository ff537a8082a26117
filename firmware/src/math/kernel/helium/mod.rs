//! Kernels for Helium, the vector extension of the Cortex-M55 and M85.
//!
//! They load a model's vectors, and a frame's, by the byte and so at any alignment.

pub(super) mod convolve;
mod dense;
mod depthwise;
mod fft;
mod pixelwise;
mod pyramid;
mod scan;

pub use super::dsp::*;
pub use super::portable::pack;
pub use dense::{layer, sum};
pub use fft::{extent, join, split, square, taper};
pub use pyramid::{blend, halve, interpolate, sign};
pub use scan::{correlate, rectify};

/// As the portable `sign_and_sum`.
#[inline(always)]
pub fn sign_and_sum(from: &[[u8; 4]], to: &mut [u32]) -> i32 {
    sign(from, to);
    sum(to)
}
