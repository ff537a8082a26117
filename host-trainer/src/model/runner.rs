//! Where a model runs: on the PC, or on anything else that gives the same integers.

use super::trained::Trained;
use crate::base::error::{ModelFault, Result};
use crate::base::progress::Progress;
use crate::data::{Examples, pictures::Picture};
use tinyvote_firmware::scan::{Detection, Detections, Detector, Frame, Options};
use tinyvote_format::{Decision, Score};

/// Runs models: the [`Pc`], or a [`Connection`](crate::deliver::Connection) to a device that
/// holds the model.
pub trait Runner {
    /// The decision on each of `examples`, which were read for `trained`.
    fn classify(
        &mut self,
        trained: &Trained,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Vec<Decision>>;

    /// The outputs of the trunk of `trained` for each of `examples`, which were read for it.
    fn outputs(
        &mut self,
        trained: &Trained,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Vec<Vec<i8>>>;

    /// The boxes that the detector `trained` finds in `picture`.
    fn scan(&mut self, trained: &Trained, picture: &Picture, options: &Options) -> Result<Found>;
}

/// The boxes of one picture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The boxes, best first.
    pub boxes: Vec<Detection>,
    /// Whether weaker ones were dropped for want of room.
    pub dropped: bool,
}

impl Found {
    /// Whether the boxes that were dropped may have reached `threshold`.
    pub fn is_crowded(&self, threshold: Score) -> bool {
        self.dropped && self.boxes.iter().all(|kept| kept.score >= threshold)
    }
}

impl From<Detections<'_>> for Found {
    fn from(detections: Detections<'_>) -> Self {
        Self {
            boxes: detections.iter().collect(),
            dropped: detections.dropped(),
        }
    }
}

/// Runs models in this process, with the firmware's own code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pc;

impl Runner for Pc {
    fn classify(
        &mut self,
        trained: &Trained,
        examples: &Examples,
        _: &dyn Progress,
    ) -> Result<Vec<Decision>> {
        trained.decide(&examples.dataset)
    }

    fn outputs(
        &mut self,
        _: &Trained,
        examples: &Examples,
        _: &dyn Progress,
    ) -> Result<Vec<Vec<i8>>> {
        examples.front_end.trunk().ok_or(ModelFault::NoTrunk)?;
        let row = |cells: &[f32]| cells.iter().map(|&cell| cell as i8).collect();
        Ok(examples.dataset.rows().map(row).collect())
    }

    fn scan(&mut self, trained: &Trained, picture: &Picture, options: &Options) -> Result<Found> {
        scan_frame(trained, &picture.frame(), options)
    }
}

/// Finds the object of `trained` in `frame`.
pub fn scan_frame(trained: &Trained, frame: &Frame<'_>, options: &Options) -> Result<Found> {
    let model = trained.model();
    let mut scratch = vec![0; Detector::scratch_size(&model, frame.size(), options)?];
    Ok(Detector::new(&model, frame.size(), options, &mut scratch)?
        .detect(frame)?
        .into())
}
