//! What a scan looks for, and where.

use crate::input::frame::Rect;
use tinyvote_format::Score;

/// The run-time options of a [`Detector`](crate::scan::Detector).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Sizes more than an eighth narrower than this are not scanned. Doubling it from the
    /// window's width saves about three quarters of the effort. Unless this or `max_width` is
    /// set, the model's own range of sizes applies, if it has one.
    pub min_width: u16,
    /// Sizes more than an eighth wider than this are not scanned.
    pub max_width: u16,
    /// The part of the frame to scan; all of it by default.
    pub region: Option<Rect>,
    /// The least score of a box; the model's own by default.
    pub threshold: Option<Score>,
    /// The most boxes to report; at least one. Each takes up to 30 bytes of scratch.
    pub max_boxes: u16,
    /// Also finds objects that are rolled by up to this many degrees, either way. Over 15 it
    /// takes a model that was trained for it, and up to twice the effort.
    pub tilt: u8,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            min_width: 0,
            max_width: u16::MAX,
            region: None,
            threshold: None,
            max_boxes: 12,
            tilt: 0,
        }
    }
}
