//! Kernels for the DSP extension of the Cortex-M4, M7 and M33. They load words at any alignment.

pub mod dense;
pub mod rules;
pub mod scan;
