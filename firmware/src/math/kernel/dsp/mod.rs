//! Kernels for the DSP extension of the Cortex-M4, M7 and M33. They load words at any alignment.

pub(super) mod cpu;

pub(super) mod convolve;
mod dense;
mod depthwise;
pub(super) mod fft;
mod index;
mod number;
mod pixelwise;
mod pyramid;
mod rules;
mod scan;

pub use super::portable::*;
pub use dense::{layer, sign, sign_and_sum, sum};
pub use fft::{extent, join, split, square, taper};
pub use index::sift;
pub use number::{along, numbers};
pub use pyramid::{blend, halve, interpolate, slide};
pub use rules::{nearest, tally};
pub use scan::{correlate, gather, pack, rectify, sums};
