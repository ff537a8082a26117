//! Finding objects in frames.

use crate::frame::{self, tv_frame};
use crate::model::{Watched, tv_model};
use crate::pointer::{Opaque, Output, cleared, initialise, object, object_mut};
use crate::status::{Outcome, status, tv_status};
use core::ptr::null_mut;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Detections, Detector, Options, Rect};

/// Finds objects in frames of one size.
#[repr(C)]
pub struct tv_detector {
    opaque: [usize; 192],
}

impl Opaque for tv_detector {
    type Inner = Watched<Detector<'static>>;
    const TAG: usize = 0x7476_4445;
}

/// A rectangle in the pixels of an upright frame, whose origin is its top left corner.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct tv_rect {
    /// The left edge.
    pub x: u16,
    /// The top edge.
    pub y: u16,
    /// The width.
    pub width: u16,
    /// The height.
    pub height: u16,
}

impl From<Rect> for tv_rect {
    fn from(
        Rect {
            x,
            y,
            width,
            height,
        }: Rect,
    ) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }
}

impl From<tv_rect> for Rect {
    fn from(
        tv_rect {
            x,
            y,
            width,
            height,
        }: tv_rect,
    ) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }
}

/// What a scan looks for, and where. Start from `tv_scan_defaults`.
#[repr(C)]
pub struct tv_scan_options {
    /// Sizes more than an eighth narrower than this are not scanned.
    pub min_width: u16,
    /// Sizes more than an eighth wider than this are not scanned.
    pub max_width: u16,
    /// The part of the frame to scan, or zeros for all of it.
    pub region: tv_rect,
    /// The most boxes to keep; at least one.
    pub max_boxes: u16,
    /// Whether `threshold` replaces the model's own.
    pub use_threshold: bool,
    /// The least score of a box.
    pub threshold: i32,
}

/// An object that was found.
#[repr(C)]
pub struct tv_box {
    /// Where it is.
    pub rect: tv_rect,
    /// The log-odds that it is real, in 4096ths.
    pub score: i32,
}

/// What a scan found.
#[repr(C)]
pub struct tv_found {
    /// The boxes that were written, best first.
    pub count: usize,
    /// Whether there were more than `max_boxes` or than the array holds.
    pub dropped: bool,
}

/// Every size, the whole frame, and the model's own threshold.
#[unsafe(no_mangle)]
pub extern "C" fn tv_scan_defaults() -> tv_scan_options {
    let defaults = Options::default();
    tv_scan_options {
        min_width: defaults.min_width,
        max_width: defaults.max_width,
        region: tv_rect::default(),
        max_boxes: defaults.max_boxes,
        use_threshold: false,
        threshold: 0,
    }
}

pub(crate) unsafe fn scan_options(given: *const tv_scan_options, tilt: u8) -> Options {
    let mut options = Options::default();
    options.tilt = tilt;
    if let Some(given) = unsafe { given.as_ref() } {
        options.min_width = given.min_width;
        options.max_width = given.max_width;
        options.region = Some(Rect::from(given.region)).filter(|&rect| rect != Rect::default());
        options.max_boxes = given.max_boxes;
        options.threshold = given
            .use_threshold
            .then(|| Score::from_bits(given.threshold));
    }
    options
}

/// The bytes of scratch that `tv_detector_init` needs. `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detector_scratch_size(
    model: *const tv_model,
    width: u16,
    height: u16,
    options: *const tv_scan_options,
    size: *mut usize,
) -> tv_status {
    unsafe { tv_detector_scratch_size_tilted(model, width, height, options, 0, size) }
}

/// The bytes of scratch that `tv_detector_init_tilted` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detector_scratch_size_tilted(
    model: *const tv_model,
    width: u16,
    height: u16,
    options: *const tv_scan_options,
    tilt: u8,
    size: *mut usize,
) -> tv_status {
    status(|| unsafe {
        let (model, options) = (object(model)?.get()?, scan_options(options, tilt));
        Output::new(size)?.set(Detector::scratch_size(model, (width, height), &options)?)
    })
}

/// Prepares to run `model` on frames that are `width` by `height` when upright. `options` may be
/// NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detector_init(
    detector: *mut tv_detector,
    model: *const tv_model,
    width: u16,
    height: u16,
    options: *const tv_scan_options,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    unsafe { tv_detector_init_tilted(detector, model, width, height, options, 0, scratch, size) }
}

/// As `tv_detector_init`, to also find objects that are rolled by up to `tilt` degrees, either way.
/// More than the model was trained for is `TV_ERROR_OPTIONS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detector_init_tilted(
    detector: *mut tv_detector,
    model: *const tv_model,
    width: u16,
    height: u16,
    options: *const tv_scan_options,
    tilt: u8,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    status(|| unsafe {
        initialise(detector, || {
            let (model, options) = (object(model)?.get()?, scan_options(options, tilt));
            let detector =
                Detector::new(model, (width, height), &options, cleared(scratch, size)?)?;
            Ok(Watched::new(model, detector))
        })
    })
}

/// Scans `frame` from the start, in one go, into an array of `capacity` boxes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detect(
    detector: *mut tv_detector,
    frame: *const tv_frame,
    boxes: *mut tv_box,
    capacity: usize,
    found: *mut tv_found,
) -> tv_status {
    unsafe { tv_detect_classes(detector, frame, boxes, null_mut(), capacity, found) }
}

/// As `tv_detect`, and gives the class of each box in `classes`, which also holds `capacity`, or is
/// NULL. Classes count from 1, as `tv_model_class_name` takes them: 0 is the background.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detect_classes(
    detector: *mut tv_detector,
    frame: *const tv_frame,
    boxes: *mut tv_box,
    classes: *mut u16,
    capacity: usize,
    found: *mut tv_found,
) -> tv_status {
    status(|| unsafe {
        let (detector, results) = (
            object_mut(detector)?.get_mut()?,
            Results::new(boxes, classes, capacity, found)?,
        );
        results.set(detector.detect(&frame::frame(frame)?)?)
    })
}

/// Scans a slice of `frame`: `effort` multiplications or so. Returns `TV_PENDING` until the scan is
/// over, and then what `tv_detect` would. The frame must not change meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detect_slice(
    detector: *mut tv_detector,
    frame: *const tv_frame,
    effort: u32,
    boxes: *mut tv_box,
    capacity: usize,
    found: *mut tv_found,
) -> tv_status {
    unsafe { tv_detect_classes_slice(detector, frame, effort, boxes, null_mut(), capacity, found) }
}

/// As `tv_detect_slice`, and then gives what `tv_detect_classes` would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detect_classes_slice(
    detector: *mut tv_detector,
    frame: *const tv_frame,
    effort: u32,
    boxes: *mut tv_box,
    classes: *mut u16,
    capacity: usize,
    found: *mut tv_found,
) -> tv_status {
    status(|| unsafe {
        let (detector, results) = (
            object_mut(detector)?.get_mut()?,
            Results::new(boxes, classes, capacity, found)?,
        );
        let detections = detector.advance(&frame::frame(frame)?, effort)?;
        results.set(detections.ok_or(tv_status::TV_PENDING)?)
    })
}

/// Forgets a scan that was left part-way, so that the next slice starts a new one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_detector_restart(detector: *mut tv_detector) -> tv_status {
    status(|| {
        unsafe { object_mut(detector)? }
            .get_mut()
            .map(Detector::restart)
    })
}

/// Where a scan's outcome goes.
struct Results {
    boxes: *mut tv_box,
    classes: *mut u16,
    capacity: usize,
    found: Output<tv_found>,
}

impl Results {
    unsafe fn new(
        boxes: *mut tv_box,
        classes: *mut u16,
        capacity: usize,
        found: *mut tv_found,
    ) -> Outcome<Self> {
        let (_, found) = unsafe { (Output::new(boxes)?, Output::new(found)?) };
        Ok(Self {
            boxes,
            classes,
            capacity,
            found,
        })
    }

    fn set(self, detections: Detections<'_>) -> Outcome {
        for (index, detection) in detections.iter().take(self.capacity).enumerate() {
            let (rect, score) = (detection.rect.into(), detection.score.to_bits());
            // SAFETY: `new` was promised an array of `capacity` boxes.
            unsafe { self.boxes.add(index).write(tv_box { rect, score }) };
            if !self.classes.is_null() {
                // SAFETY: and one of as many classes, or NULL.
                unsafe { self.classes.add(index).write(detection.class.0) };
            }
        }
        self.found.set(tv_found {
            count: detections.len().min(self.capacity),
            dropped: detections.dropped() || detections.len() > self.capacity,
        })
    }
}
