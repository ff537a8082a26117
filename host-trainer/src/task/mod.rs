//! The tasks: what is learnt of the labels, how it is measured, and what a model answers.
//!
//! Each has a folder with its options, its fit and its metrics, behind the trait in `learner.rs`.
//! `options.rs` has the one match that picks among them. The other files here serve them all.

pub mod anomaly;
pub mod answers;
pub mod classification;
pub mod confusion;
pub mod cross_validation;
mod describe;
pub mod detection;
pub mod drift;
pub mod error;
pub mod evaluation;
pub mod events;
pub mod fit;
pub mod importance;
pub mod learner;
pub mod metrics;
pub mod options;
pub mod outcome;
pub mod quantization;
pub mod regression;
pub mod shard;
pub mod vote;
pub mod wake;
pub mod warning;
