//! A model file in memory, run by the firmware crate.

use super::{file_kind, heat::Heat};
use crate::base::error::{Error, ModelFault, Result};
use crate::base::file::replace_file;
use crate::data::Dataset;
use rayon::prelude::*;
use std::{fs::File, io::Read, path::Path};
use tinyvote_firmware::{Classifier, Step, scratch_size};
use tinyvote_format::{Body, Decision, Model, Score, Task, limits};

/// The bytes of a model file that has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trained(Vec<u8>);

impl Trained {
    /// Checks `bytes`, and drops whatever follows the model.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Result<Self, ModelFault> {
        let named = |error| match error {
            tinyvote_format::Error::NotAModel => {
                file_kind::name(&bytes).map_or(ModelFault::Format(error), ModelFault::OtherFile)
            }
            error => ModelFault::Format(error),
        };
        bytes.truncate(Model::load(&bytes).map_err(named)?.bytes().len());
        Ok(Self(bytes))
    }

    /// Reads and checks a model file. `face` and `face-fast` are the built-in face detectors; a
    /// file of such a name is `./face`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let built_in: Option<&[u8]> = match path.to_str() {
                Some("face") => Some(include_bytes!("../../models/face.tvm")),
                Some("face-fast") => Some(include_bytes!("../../models/face-fast.tvm")),
                _ => None,
            };
            if let Some(bytes) = built_in {
                return Self::from_bytes(bytes.into());
            }
            let mut bytes = Vec::new();
            File::open(path)?
                .take(limits::MODEL_BYTES as u64)
                .read_to_end(&mut bytes)?;
            Self::from_bytes(bytes)
        };
        read().map_err(|fault| Error::Load {
            path: path.into(),
            fault,
        })
    }

    /// Writes the file, replacing `path` whole or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        replace_file(path.as_ref(), &self.0)
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The model, as a device sees it.
    pub fn model(&self) -> Model<'_> {
        Model::reload(&self.0).expect("the bytes were checked when they were taken")
    }

    /// Fails if it only gives the outputs of an imported network.
    #[doc(hidden)]
    pub fn check_answers(&self) -> Result<(), ModelFault> {
        (self.model().task() != Task::Outputs)
            .then_some(())
            .ok_or(ModelFault::OutputsOnly)
    }

    /// The decision for each row of `data`, which must have the model's columns.
    pub fn decide(&self, data: &Dataset) -> Result<Vec<Decision>> {
        self.each_row(data, |classifier| classifier.decide())
    }

    /// For each row of `data`, the decision, and the evidence for each class as the bits of a score.
    pub fn weigh(&self, data: &Dataset) -> Result<(Vec<Decision>, Vec<Vec<i32>>)> {
        let threshold = self
            .model()
            .vote()
            .boxes()
            .map_or(0, |boxes| boxes.threshold as i32);
        let rows = self.each_row(data, |classifier| {
            let mut all = Vec::new();
            let decision = classifier.decide_traced(|step| match step {
                Step::Evidence(evidence) => all.extend(evidence),
                // The last class leads the best other by the distance past the threshold.
                Step::Outside { distance, .. } => {
                    all.push(all.iter().max().unwrap_or(&0) + distance.to_bits() - threshold)
                }
                _ => {}
            });
            (decision, all)
        });
        Ok(rows?.into_iter().unzip())
    }

    /// For each row of `data`, how far each column is outside the nearest box of ordinary examples.
    /// A model that does not find novelty gives nothing.
    pub fn outside(&self, data: &Dataset) -> Result<Vec<Vec<Score>>> {
        self.each_row(data, |classifier| classifier.outside().collect())
    }

    /// For each row of `data`, the map of a model that scores patches. Any other gives nothing.
    pub(crate) fn maps(&self, data: &Dataset) -> Result<Vec<Heat>> {
        let maps = self.each_row(data, |classifier| {
            classifier.decide();
            classifier.map().map(Heat::from)
        });
        Ok(maps?.into_iter().flatten().collect())
    }

    /// Encodes each row of `data` and hands the classifier to `decide`.
    pub(crate) fn each_row<T: Send>(
        &self,
        data: &Dataset,
        decide: impl Fn(&mut Classifier<'_>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (model, width) = (self.model(), data.schema.columns.len().max(1));
        let (has_trunk, has_signal) = match model.body() {
            Body::Classifier(front_end) => {
                (front_end.trunk().is_some(), front_end.signal().is_some())
            }
            Body::Detector(_) => (false, false),
        };
        let batch = |cells: &[f32]| {
            let mut scratch = vec![0; scratch_size(&model)];
            let mut classifier = Classifier::new(&model, &mut scratch)?;
            let row = |cells: &[f32]| {
                let outputs = || Vec::from_iter(cells.iter().map(|cell| cell.round() as i8));
                match has_trunk {
                    true => classifier.encode_outputs(&outputs()),
                    false if has_signal => classifier.encode_features(cells),
                    false => classifier.encode(data.schema.readings(cells)),
                }
                .map(|()| decide(&mut classifier))
            };
            cells.chunks(width).map(row).collect::<Result<Vec<T>, _>>()
        };
        let batches: Result<Vec<_>, _> = data.cells.par_chunks(1024 * width).map(batch).collect();
        Ok(batches?.into_iter().flatten().collect())
    }
}
