//! A trained detector, and what was measured on the way.

use super::photos::PhotoFigures;
use crate::data::Note;
use crate::model::Trained;
use crate::model::summary::StageSummary;
use crate::task::warning::Warning;
use serde::Serialize;

/// A trained detector, and what was measured on the way.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The detector.
    pub model: Trained,
    /// How it did on held-out objects and backgrounds.
    pub validation: Summary,
    /// For a single-shot detector, all that `eval` would say of the held-out photos.
    pub photos: Option<PhotoFigures>,
    /// What the user should know about the reading of the sources.
    pub notes: Vec<Note>,
    /// Why the detector should not be trusted, if there is cause.
    pub warnings: Vec<Warning>,
}

/// How a detector did on what was held out from its training.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The width and height of its smallest box.
    pub window: (u8, u8),
    /// Whether it learnt the mirror images of all its classes.
    pub mirror: bool,
    /// Each class, with the number of objects that were given.
    pub classes: Vec<(String, usize)>,
    /// Its threshold.
    pub threshold: f64,
    /// The objects that it was tried on.
    pub objects: usize,
    /// Those that the threshold finds.
    pub found_pct: f64,
    /// The false boxes that it gave.
    pub false_boxes: usize,
    /// The whole photos that were held out.
    pub photos: usize,
    /// The false boxes to expect, at most, in a new photo of their kind.
    pub false_boxes_a_photo: f64,
    #[serde(flatten)]
    pub(crate) method: Method,
}

/// What only one kind of detector has.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Method {
    Cascade {
        stages: Vec<StageFigures>,
        /// The validation's scenes without an object.
        empty_scenes: usize,
        /// An estimate for a Cortex-M4 and a 160x120 frame without the object.
        instructions: f64,
    },
    SingleShot(NetworkFigures),
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct StageFigures {
    #[serde(flatten)]
    pub stage: StageSummary,
    /// The objects that still have a window after it.
    pub recall_pct: f64,
    /// The windows without the object that it lets through, of those that reach it.
    pub pass_pct: f64,
    pub instructions: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct NetworkFigures {
    pub colour: bool,
    /// The photos that it learnt from.
    pub learnt_photos: usize,
    /// The mean of its classes, in integers and before quantization.
    pub average_precision: Option<f64>,
    pub float_average_precision: Option<f64>,
    /// An estimate for a Cortex-M4 and a frame of this size.
    pub estimated_cycles: u64,
    pub frame: (u16, u16),
}
