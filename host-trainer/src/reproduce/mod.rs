//! The experiments of the two papers, run with the library's own learners.

mod bagging;
mod crx;
mod estimate;
mod experiment;
mod faces;
mod findings;
mod globoost;
mod outputs;
mod protocol;
mod scenes;
mod vmse;

pub use experiment::{Experiment, run};
pub use findings::Findings;
pub use protocol::Protocol;
