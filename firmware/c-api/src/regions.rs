//! The named parts of a frame, for each of which a classifier answers.

use crate::classifier::{advance, tv_classifier, tv_decision};
use crate::detector::tv_rect;
use crate::frame::{self, tv_frame};
use crate::model::{copy_name, tv_model};
use crate::pointer::{Output, buffer, object, object_mut};
use crate::status::{Outcome, status, tv_status};
use core::ffi::c_char;
use tinyvote_firmware::{Input, Region, scan::Rect};

unsafe fn region(model: *const tv_model, index: usize) -> Outcome<Region<'static>> {
    let model = unsafe { object(model)? }.get()?;
    (model.regions().nth(index)).ok_or(tv_status::TV_ERROR_OPTIONS)
}

/// The number of regions that `model` answers for: at most 64, and 0 if it takes whole frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_model_region_count(
    model: *const tv_model,
    count: *mut usize,
) -> tv_status {
    status(|| unsafe { Output::new(count)?.set(object(model)?.get()?.regions().count()) })
}

/// Gives the place of a region in the upright frame, and copies its name as `tv_model_class_name` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_model_region(
    model: *const tv_model,
    index: usize,
    rect: *mut tv_rect,
    name: *mut c_char,
    size: usize,
) -> tv_status {
    status(|| unsafe {
        let (region, rect) = (region(model, index)?, Output::new(rect)?);
        copy_name(region.name(), buffer(name.cast(), size)?)?;
        rect.set(Rect::from(&region).into())
    })
}

/// Classifies one region of `frame`. `model` is the classifier's own. If the region leaves the frame,
/// or was drawn on one of another size, it returns `TV_ERROR_FRAME_SIZE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_region(
    classifier: *mut tv_classifier,
    model: *const tv_model,
    frame: *const tv_frame,
    index: usize,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        let decided = classifier.classify_region(&frame::frame(frame)?, &region(model, index)?)?;
        decision.set(decided.into())
    })
}

/// As `tv_classify_region`, in slices of about `budget` multiplications. Call it with the same frame
/// and region while it returns `TV_PENDING`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_region_slice(
    classifier: *mut tv_classifier,
    model: *const tv_model,
    frame: *const tv_frame,
    index: usize,
    budget: u32,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let part = frame::frame(frame)?.region(&region(model, index)?)?;
        advance(classifier, Input::Frame(&part), budget, decision)
    })
}
