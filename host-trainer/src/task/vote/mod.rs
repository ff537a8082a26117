//! A vote of networks and rules in a budget of bytes: the head of classification and of regression.

mod job;
mod options;
mod plan;

pub(crate) use job::Job;
pub use options::Networks;
pub(crate) use options::{MOST_EPOCHS, MOST_ROUNDS, TRIAL_ROUNDS, check_nu};
pub(crate) use plan::{INNER_FOLDS, Recipe};
