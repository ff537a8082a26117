//! What goes into a model and what comes out.

use serde::{Deserialize, Serialize};

/// A natural logarithm of odds, in steps of 1/4096: 0 is even, 2.2 is nine to one.
pub type Score = fixed::types::I20F12;

/// A class, as an index into [`Model::classes`](crate::Model::classes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClassId(pub u16);

/// One raw input, in the units of the training table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reading {
    /// The value of a numeric column. NaN counts as missing, and so do the column's
    /// [markers](crate::Model::markers).
    Number(f32),
    /// An index into a nominal column's categories. One past them counts as missing.
    Category(u16),
    /// No value, for a column of either kind.
    Missing,
}

/// A model's answer.
///
/// For a number, the class says whether it is below or above the model's centre, and the score by
/// how many standard deviations: see [`Model::value`](crate::Model::value). For novelty, the score
/// is the distance past the threshold, or short of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// The class with the most evidence.
    pub class: ClassId,
    /// The log-odds of `class` against the runner-up; never negative.
    #[serde(with = "score_bits")]
    pub score: Score,
    /// Whether any rule covered the input. Always false for a model without rules.
    pub rule_fired: bool,
    /// Whether `score` is below the model's "unsure" threshold, if it was trained with one.
    pub unsure: bool,
}

impl Decision {
    #[doc(hidden)]
    pub fn new(class: ClassId, score: Score, rule_fired: bool, unsure: bool) -> Self {
        Self {
            class,
            score,
            rule_fired,
            unsure,
        }
    }
}

mod score_bits {
    use super::Score;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(score: &Score, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_i32(score.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Score, D::Error> {
        i32::deserialize(from).map(Score::from_bits)
    }
}
