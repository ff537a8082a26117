//! Anomaly detection, which the command calls novelty: how far an example is from the ordinary ones.

pub(crate) mod boundary;
pub(crate) mod metrics;
mod patches;
mod task;

pub use metrics::{Metrics, Windows};
pub use task::Options;
pub(crate) use task::{FALSE_ALARMS, FALSE_EVENTS, check_rate};
