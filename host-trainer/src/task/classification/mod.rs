//! Classification: a vote of networks and rules names one of the classes.

mod calibration;
mod finish;
pub(crate) mod job;
pub(crate) mod metrics;
mod options;
mod task;
mod threshold;
mod validation;

pub use crate::learn::rules::globoost::Weights;
pub use metrics::{Metrics, Probabilities, ProbabilityBin};
pub use options::{Goal, Method, Options, Rules, Threshold};
