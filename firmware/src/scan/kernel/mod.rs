//! The scanner's inner loops. [`portable`] defines what a tuned kernel returns.

#[cfg(kernel = "dsp")]
mod dsp;
#[cfg(not(kernel = "dsp"))]
mod portable;

#[cfg(kernel = "dsp")]
pub(crate) use dsp::{correlate, pack, sums};
#[cfg(not(kernel = "dsp"))]
pub(crate) use portable::{correlate, pack, sums};

/// Eight weights in a row of the gate: where their first pixel lies in the rings, in bytes, and
/// then the weights as the kernel's `pack` leaves them.
pub(crate) type Tap = [u32; 5];
