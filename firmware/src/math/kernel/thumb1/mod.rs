//! Kernels for the Cortex-M0, M0+ and M23.

pub mod dense;
