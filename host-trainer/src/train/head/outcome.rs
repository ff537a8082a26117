//! What training gives.

use super::threshold::OperatingPoint;
use crate::base::error::Result;
use crate::data::Dataset;
use crate::measure::quantization::{Comparison, FloatTwin};
use crate::measure::warning::{Confusion, Warning};
use crate::model::Trained;

/// A trained model, and what was measured on the way.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The model.
    pub model: Trained,
    /// Float against integer on the training rows, if the model has networks.
    pub quantization: Option<Comparison>,
    /// What the threshold gave, if one was asked for.
    pub threshold: Option<OperatingPoint>,
    /// Why the model should not be trusted, if there is cause.
    pub warnings: Vec<Warning>,
    /// The answers on rows that were not learnt from, if the vote was validated.
    pub(super) held_out: Option<Confusion>,
    /// The float networks, and the model without its own.
    pub(super) twin: Option<(FloatTwin, Trained)>,
}

impl Outcome {
    /// Float against integer on `data`, if the model has networks.
    pub(crate) fn compare(&self, data: &Dataset) -> Result<Option<Comparison>> {
        self.twin
            .as_ref()
            .map(|(floats, rest)| floats.compare(&self.model, rest, data))
            .transpose()
    }
}
