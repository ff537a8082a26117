//! From a table to a model file.

pub(crate) mod cross_validation;
mod job;
mod options;
mod plan;
pub(crate) mod shard;
mod threshold;
mod validation;

pub use crate::learn::{globoost::Weights, vmse::Variance};
pub use crate::quantize::gate::Comparison;
pub(crate) use job::{Job, Members};
pub use options::{Method, Options};
pub use threshold::OperatingPoint;
pub(crate) use threshold::lead;

use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::quantize::{file::Sections, gate::FloatTwin};
use crate::trained::Trained;
use anyhow::Result;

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
    /// The float networks, and the model without its own.
    twin: Option<(FloatTwin, Trained)>,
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

/// Learns a model from `data`. The same data and options give the same bytes.
pub fn train(data: &Dataset, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    train_with(data, options, Sections::default(), progress)
}

/// As [`train`], for a file that also has the sections `extra`.
pub(crate) fn train_with(
    data: &Dataset,
    options: &Options,
    extra: Sections,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let job = Job::prepare(data, options, extra)?;
    job.finish(job.learn(0, 1, progress), progress)
}
