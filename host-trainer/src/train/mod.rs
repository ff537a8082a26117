//! From examples to a model file.

pub mod cascade;
mod classifier;
pub(crate) mod cross_validation;
pub(crate) mod error;
pub(crate) mod head;
pub(crate) mod options;
mod pictures;
pub mod shard;
mod signal;

pub use crate::learn::{rules::globoost::Weights, vmse::Variance};
pub use crate::measure::Comparison;
pub use classifier::fit;
pub use cross_validation::{Folds, Validated, cross_validate};
pub use head::{OperatingPoint, Outcome};
pub use options::{Method, Options};
