//! Trains a head, for classes, a number or novelty, on the columns of any front end.

mod describe;
mod finish;
mod job;
mod novelty;
mod number;
mod outcome;
mod plan;
mod task;
mod threshold;
mod validation;

pub use describe::too_small;
pub use job::{Job, Members};
pub use outcome::Outcome;
pub use task::Head;
pub use threshold::{OperatingPoint, threshold_split};
