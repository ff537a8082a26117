//! Kernels in plain Rust for 32-bit cores that have no vectors and no assembly here, such as Xtensa.
//!
//! The portable ones leave their loops to the compiler, which vectorises them for a PC. A build for
//! size unrolls no loop, so these spell theirs out.

pub(super) mod convolve;
mod dense;
mod scan;

pub use super::portable::*;
pub use dense::layer;
pub use scan::{correlate, gather};
