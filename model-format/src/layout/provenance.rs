//! Where a model came from.

use serde::{Deserialize, Serialize};

/// How a model was made, and on what terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance<'a> {
    /// The version of the trainer.
    pub tool_version: &'a str,
    /// The learning method.
    pub method: &'a str,
    /// The seed of every random choice.
    pub seed: u64,
    /// The number of training examples.
    pub examples: u32,
    /// A CRC-64 of the training data as read, whatever form its file had.
    pub data_hash: u64,
    /// The terms of the training data, if any were given.
    pub terms: &'a str,
}
