//! Runs a detector on the PC, with the firmware's own scanner.

use crate::trained::Trained;
use anyhow::Result;
use std::collections::BTreeMap;
use tinyvote_firmware::scan::{Detection, Detections, Detector, Frame, Options};
use tinyvote_firmware::{Error, Score};
use tinyvote_format::layout::header::{File, tag};
use tinyvote_format::write;

/// The boxes of one picture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The boxes, best first.
    pub boxes: Vec<Detection>,
    /// Whether weaker ones were dropped for want of room.
    pub dropped: bool,
}

impl From<Detections<'_>> for Found {
    fn from(detections: Detections<'_>) -> Self {
        Self {
            boxes: detections.iter().collect(),
            dropped: detections.dropped(),
        }
    }
}

/// Finds `model`'s object in `frame`.
pub fn detect(model: &Trained, frame: &Frame<'_>, options: &Options) -> Result<Found> {
    let model = model.model();
    let mut scratch = vec![0; Detector::scratch_size(&model, frame.size(), options)?];
    Ok(Detector::new(&model, frame.size(), options, &mut scratch)?
        .detect(frame)?
        .into())
}

/// `model` with another default threshold, and all else as it was.
pub fn with_threshold(model: &Trained, threshold: Score) -> Result<Trained> {
    let mut cascade = model.model().cascade().ok_or(Error::WrongModel)?;
    cascade.settings.threshold = threshold.to_bits();
    let mut sections = BTreeMap::new();
    File::check(model.bytes())?.sections(|tag, payload| {
        sections.insert(tag, payload.to_vec());
        Ok(())
    })?;
    sections.insert(tag::CASCADE, write::record(&cascade));
    Trained::new(write::file(&sections))
}

/// The default options, with room for the boxes that a picture of `size` may hold.
pub(crate) fn options_for((width, height): (u16, u16)) -> Options {
    let mut options = Options::default();
    let room = (u32::from(width) * u32::from(height) / 1600).min(2000);
    options.max_boxes = options.max_boxes.max(room as u16);
    options
}
