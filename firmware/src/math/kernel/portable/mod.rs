//! The kernels in plain Rust: the oracles of the tuned ones.

pub(super) mod convolve;
mod dense;
pub(super) mod depthwise;
pub(super) mod fft;
mod index;
mod number;
pub(super) mod paired;
pub(super) mod pixelwise;
mod pyramid;
mod rules;
mod scan;

pub use dense::{layer, sum};
pub use fft::{FRACTION, Level, extent, join, split, square, taper, transformable};
pub use index::sift;
#[cfg(kernel = "thumb1")]
pub(super) use index::{DE_BRUIJN, RULE_OF};
#[cfg(kernel = "thumb1")]
pub(super) use number::numbers_by;
pub use number::{along, numbers};
pub use pyramid::{blend, halve, interpolate, sign, sign_and_sum, slide};
pub use rules::{each_fired, nearest, tally};
pub use scan::{correlate, gather, pack, rectify, sums};
