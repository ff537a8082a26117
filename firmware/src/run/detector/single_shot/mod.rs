//! A single-shot detector: one trunk on each level of a frame, a decoder for each of its outputs,
//! and non-maximum suppression.

mod candidates;
mod cells;
mod decode;
mod grid;
pub mod levels;
pub mod look_alikes;
pub mod self_test;
mod sweep;

pub use sweep::{Rows, Sweep};
