//! Dot products of a block of neurons with one input: where nearly all of a network's time goes.
//!
//! Each kernel has the same two functions, and [`portable`] defines what they return.
//! Inputs are bytes from -127 to 127, four to a word in memory order.

#[cfg(kernel = "dsp")]
mod dsp;
#[cfg(not(kernel = "dsp"))]
mod portable;
#[cfg(kernel = "thumb1")]
mod thumb1;

#[cfg(kernel = "dsp")]
pub(crate) use dsp::{block, sum};
#[cfg(kernel = "portable")]
pub(crate) use portable::{block, sum};
#[cfg(kernel = "thumb1")]
pub(crate) use {portable::sum, thumb1::block};
