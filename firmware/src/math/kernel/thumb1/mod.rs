//! Kernels for the Cortex-M0, M0+ and M23. They load no word or halfword from an odd place.

pub(super) mod convolve;
mod dense;
mod depthwise;
mod fft;
mod index;
mod number;
mod pyramid;
mod rules;
mod scan;

pub use super::portable::*;
pub use dense::layer;
pub use fft::{extent, join, split, taper};
pub use index::sift;
pub use number::{along, numbers};
pub use pyramid::{blend, halve, interpolate, sign, sign_and_sum, slide};
pub use rules::{nearest, tally};
pub use scan::{correlate, gather, pack, rectify};
