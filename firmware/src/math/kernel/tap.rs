//! The gate's weights, as its kernels read them.

/// Eight weights in a row of the gate: where their first pixel lies in the rings, in bytes, and
/// then the weights as the kernel's `pack` leaves them.
pub type Tap = [u32; 5];
