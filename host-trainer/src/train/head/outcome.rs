//! What training gives.

use super::threshold::OperatingPoint;
use crate::base::error::Result;
use crate::data::Dataset;
use crate::measure::quantization::{Comparison, FloatTwin};
use crate::measure::warning::{Confusion, Warning};
use crate::model::{Trained, quantize::trunk::FloatTrunk};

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
    /// For a number, the R2 of its parts on the rows that each did not learn from.
    pub held_out_r2: Option<f64>,
    /// Why the model should not be trusted, if there is cause.
    pub warnings: Vec<Warning>,
    /// The answers on rows that were not learnt from, if the vote was validated.
    pub(super) held_out: Option<Confusion>,
    /// The float networks, and the model without its own.
    pub(super) twin: Option<(FloatTwin, Trained)>,
    /// The floats of its trunk, if that was trained with it.
    pub(in crate::train) float_trunk: Option<FloatTrunk>,
}

impl Outcome {
    /// That of a `model` on which nothing has been measured yet.
    pub(super) fn of(model: Trained) -> Self {
        Self {
            model,
            quantization: None,
            threshold: None,
            held_out_r2: None,
            warnings: Vec::new(),
            held_out: None,
            twin: None,
            float_trunk: None,
        }
    }

    /// Float against integer on `data`, if the model has networks. `unrounded` is the same rows
    /// from a front end of floats.
    pub(crate) fn compare(
        &self,
        data: &Dataset,
        unrounded: &Dataset,
    ) -> Result<Option<Comparison>> {
        self.twin
            .as_ref()
            .map(|(floats, rest)| floats.compare(&self.model, rest, (data, unrounded)))
            .transpose()
    }
}
