//! The inner loops. `portable` defines what each returns, and `build.rs` picks the tuned ones.
//!
//! Inputs are bytes from -127 to 127, four to a word in memory order.

mod blocks;
#[cfg(kernel = "dsp")]
mod dsp;
#[cfg(not(kernel = "dsp"))]
mod portable;
mod tap;
#[cfg(kernel = "thumb1")]
mod thumb1;

pub use tap::Tap;

#[cfg(kernel = "dsp")]
pub use dsp::{
    dense::{layer, sum},
    rules::tally,
    scan::{correlate, pack, sums},
};
#[cfg(kernel = "portable")]
pub use portable::dense::layer;
#[cfg(not(kernel = "dsp"))]
pub use portable::{
    dense::sum,
    scan::{correlate, pack, sums},
};
#[cfg(kernel = "thumb1")]
pub use thumb1::dense::layer;
