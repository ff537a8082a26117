//! The kernels in plain Rust: the oracles of the tuned ones.

mod dense;
mod index;
mod number;
mod rules;
mod scan;

pub use dense::{layer, sum};
pub use index::sift;
#[cfg(kernel = "thumb1")]
pub(super) use index::{DE_BRUIJN, RULE_OF};
pub use number::{along, numbers};
pub use rules::{each_fired, nearest, tally};
pub use scan::{correlate, pack, sums};
