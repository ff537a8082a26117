//! The settings of the application.

use crate::events::presence::PresenceOptions;
use crate::run::detector::options as scan;
use tinyvote_format::ClassId;

/// The settings of an [`App`](super::App).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What a detector looks for, and where, and at what tilt. A box of any class counts.
    pub scan: scan::Options,
    /// How answers become the wake signal. By default a camera's first three frames are ignored, while the
    /// exposure settles. A model that [has a trigger](tinyvote_format::Model::has_trigger) holds the
    /// pin high from a class's start to its end, whatever these counts and `wake_class` are.
    pub presence: PresenceOptions,
    /// The class that counts as the object if the model is a classifier; by default the second.
    /// An unsure answer never counts. Of a model with regions, any region's answer does.
    pub wake_class: ClassId,
    /// If set, every class but this one counts, whatever `wake_class` is.
    pub wake_unless: Option<ClassId>,
    /// The sleep after each frame or row, and whenever a stream has no sample waiting, in
    /// milliseconds; 100 by default. With 0, a camera that can
    /// [work ahead](crate::camera::Camera::work_ahead) takes the next frame during the scan.
    pub pause_ms: u32,
    /// The effort between looks at the link, as [`Detector::advance`](crate::scan::Detector::advance)
    /// counts it; 50,000 by default.
    pub slice: u32,
    /// The application dozes for this many milliseconds whenever `presence.settle +
    /// presence.window` answers in a row have shown nothing: a camera is powered down, and the
    /// board [sleeps deeply](super::Observer::doze). With 0, the default, it never does.
    pub doze_ms: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            scan: scan::Options::default(),
            presence: PresenceOptions {
                settle: 3,
                ..PresenceOptions::default()
            },
            wake_class: ClassId(1),
            wake_unless: None,
            pause_ms: 100,
            slice: 50_000,
            doze_ms: 0,
        }
    }
}
