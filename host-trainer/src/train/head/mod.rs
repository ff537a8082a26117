//! Trains the head of a classifier, a vote of networks and rules, on the columns of any front end.

mod finish;
mod job;
mod outcome;
mod plan;
mod threshold;
mod validation;

pub use job::{Job, Members, too_small};
pub use outcome::Outcome;
pub use threshold::{OperatingPoint, threshold_split};
