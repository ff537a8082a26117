//! Regression: networks and rules add up to a number, in the label's units.

mod fit;
pub(crate) mod metrics;
mod options;
mod task;

pub use metrics::{Metrics, Miss};
pub use options::Options;
