//! The answers that the trainer got for inputs drawn from a seed.

use super::record::record;
use crate::error::{Error, Part};
use serde::{Deserialize, Serialize};

const ANSWER: usize = 6;

/// The self-test section.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SelfTest<'a> {
    /// Starts the generator of the inputs; not zero.
    pub seed: u32,
    /// For each input a class, `u16`, and the bits of a score, `i32`.
    pub answers: &'a [u8],
}

impl<'a> SelfTest<'a> {
    pub(crate) fn check(bytes: &'a [u8]) -> Result<Self, Error> {
        let test: Self = record(bytes, Part::SelfTest)?;
        let (answers, rest) = test.answers.as_chunks::<ANSWER>();
        Part::SelfTest
            .require(test.seed != 0 && rest.is_empty() && (1..=255).contains(&answers.len()))?;
        Ok(test)
    }

    /// The class and score bits expected for each input.
    pub fn answers(&self) -> impl Iterator<Item = (u16, i32)> + use<'a> {
        self.answers
            .as_chunks::<ANSWER>()
            .0
            .iter()
            .map(|&[a, b, score @ ..]| (u16::from_le_bytes([a, b]), i32::from_le_bytes(score)))
    }
}
