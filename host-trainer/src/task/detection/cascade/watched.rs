//! A scan that the trainer watches.

use crate::base::error::Result;
use crate::data::pictures::picture::frame;
use crate::model::Found;
use image::GrayImage;
use tinyvote_firmware::scan::{Detector, Options};
use tinyvote_firmware::trainer::{Visit, observe};
use tinyvote_format::Model;

/// Scans `view`, showing `observer` each window that the gate lets through.
pub(crate) fn scan(
    model: &Model<'_>,
    view: &GrayImage,
    options: &Options,
    observer: &mut dyn FnMut(&Visit<'_>),
) -> Result<Found> {
    let frame = frame(view);
    let mut scratch = vec![0; Detector::scratch_size(model, frame.size(), options)?];
    let mut detector = Detector::new(model, frame.size(), options, &mut scratch)?;
    Ok(observe(&mut detector, &frame, observer)?.into())
}
