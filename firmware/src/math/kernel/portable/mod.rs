//! The kernels in plain Rust: the oracles of the tuned ones.

pub mod dense;
pub mod scan;
