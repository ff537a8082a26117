//! Kernels for Helium, the vector extension of the Cortex-M55 and M85.
//!
//! They load and store vectors by the byte, so at any alignment, unless they say otherwise.

pub(super) mod convolve;
mod dense;

pub use super::dsp::*;
pub use dense::{layer, sum};
