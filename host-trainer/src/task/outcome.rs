//! What training gives.

use super::events::FalseEvents;
use super::quantization::{Comparison, FloatTwin};
use super::warning::Warning;
use crate::base::error::Result;
use crate::data::Examples;
use crate::frontend::unrounded;
use crate::model::{Trained, quantize::trunk::FloatTrunk};
use serde::Serialize;

/// What a stored threshold gave on examples that were not learnt from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OperatingPoint {
    /// The class that the threshold is for.
    pub class: String,
    /// The examples of that class.
    pub positives: usize,
    /// Those of them that are found.
    pub found: usize,
    /// The examples of other classes.
    pub negatives: usize,
    /// Those of them that are taken for it.
    pub false_alarms: usize,
}

/// What training measured on examples that it held out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum HeldOut {
    /// A class's threshold.
    Threshold(OperatingPoint),
    /// The R2 of a number.
    R2(f64),
    /// The threshold for anomalies, of which training has seen none.
    FalseAlarms(OperatingPoint),
    /// The same, where it was set for so many false events an hour, on so many hours of recordings.
    Rate {
        /// The windows, and those that alarm.
        point: OperatingPoint,
        /// The false events an hour that were asked for.
        wanted: f64,
        /// The length of the recordings.
        hours: f64,
    },
    /// A wake word's threshold.
    Wake {
        /// The words and those that are found, and the stretches of other sound and their wakes.
        point: OperatingPoint,
        /// The rate of those.
        wakes: FalseEvents,
    },
}

/// A trained model, and what was measured on the way.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The model.
    pub model: Trained,
    /// Float against integer on the training rows, if networks choose its class.
    pub quantization: Option<Comparison>,
    /// What it gave on held-out examples, if its task measures that.
    pub held_out: Option<HeldOut>,
    /// Why the model should not be trusted, if there is cause.
    pub warnings: Vec<Warning>,
    pub(super) twin: Option<FloatTwin>,
    /// The floats of its trunk, if that was trained with it.
    pub(super) float_trunk: Option<FloatTrunk>,
}

impl Outcome {
    /// That of a `model` on which nothing has been measured yet.
    pub(super) fn of(model: Trained) -> Self {
        Self {
            model,
            quantization: None,
            held_out: None,
            warnings: Vec::new(),
            twin: None,
            float_trunk: None,
        }
    }

    /// Float against integer on `examples`, through the floats of the trunk too if it was trained.
    pub(super) fn compare(&self, examples: &Examples) -> Result<Option<Comparison>> {
        let Some(twin) = &self.twin else {
            return Ok(None);
        };
        let floats = self
            .float_trunk
            .as_ref()
            .map(|floats| unrounded(floats, examples));
        let (data, floats) = (&examples.dataset, floats.transpose()?.flatten());
        twin.compare(&self.model, data, floats.as_ref().unwrap_or(data))
            .map(Some)
    }
}
