//! Anomaly detection, which the command calls novelty: how far an example is from the ordinary ones.

pub(crate) mod boundary;
pub(crate) mod metrics;
mod task;

pub use metrics::{Metrics, Windows};
pub(crate) use task::FALSE_ALARMS;
pub use task::Options;
