//! Kernels for 32-bit RISC-V cores that multiply. They load no word from an odd place.

pub(super) mod convolve;
mod dense;
mod scan;

pub use super::scalar::*;
pub use dense::layer;
pub use scan::{correlate, gather};
