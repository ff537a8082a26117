//! Where a model of patches finds novelty.

use crate::classifier::tv_classifier;
use crate::detector::tv_rect;
use crate::pointer::{Output, object_mut};
use crate::status::{status, tv_status};

/// A score for each patch of a frame, which the patches divide evenly.
#[repr(C)]
pub struct tv_map {
    /// Row by row, each patch's distance beyond the threshold, in 4096ths: above zero is novel. They lie
    /// in the classifier's scratch, until its next input.
    pub scores: *const i32,
    /// The worst patch, in pixels.
    pub worst: tv_rect,
    /// Its score.
    pub worst_score: i32,
    /// The patches in a row.
    pub across: u8,
    /// The rows.
    pub down: u8,
}

/// For a model that finds defects by patches: where the frame last classified is novel. `width` and
/// `height` are those of the upright frame, or of the region.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classifier_map(
    classifier: *mut tv_classifier,
    width: u16,
    height: u16,
    map: *mut tv_map,
) -> tv_status {
    status(|| unsafe {
        let (classifier, output) = (object_mut(classifier)?.get_mut()?, Output::new(map)?);
        let map = classifier.map().ok_or(tv_status::TV_ERROR_WRONG_MODEL)?;
        let ((across, down), (worst, score)) = (map.size(), map.worst((width, height)));
        output.set(tv_map {
            scores: map.bits().as_ptr(),
            worst: worst.into(),
            worst_score: score.to_bits(),
            across,
            down,
        })
    })
}
