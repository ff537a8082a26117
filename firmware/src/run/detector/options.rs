//! What a scan looks for, and where.

use crate::error::Error;
use crate::input::frame::Rect;
use tinyvote_format::Score;
use tinyvote_format::layout::judge::WHOLE_SIDE;
use tinyvote_format::limits::FRAME_SIDE;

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
    /// takes a model that was trained for it. A cascade then takes up to twice the effort.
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

impl Options {
    /// The part to scan of frames of this size, if these options suit them.
    pub(crate) fn checked_region(&self, (width, height): (u16, u16)) -> Result<Rect, Error> {
        if width.min(height) == 0 || usize::from(width.max(height)) > FRAME_SIDE {
            return Err(Error::Layout);
        }
        let region = self.region.unwrap_or(Rect {
            x: 0,
            y: 0,
            width,
            height,
        });
        let inside =
            |start: u16, length: u16, side: u16| length > 0 && start.saturating_add(length) <= side;
        (inside(region.x, region.width, width)
            && inside(region.y, region.height, height)
            && self.min_width <= self.max_width
            && self.max_boxes > 0)
            .then_some(region)
            .ok_or(Error::Options)
    }

    /// The least and greatest width to scan for. `usual` is the model's own range, in shares of the
    /// frame's longer side, which applies unless these options give one.
    pub(super) fn widths(&self, usual: [u16; 2], (width, height): (u16, u16)) -> (u16, u16) {
        let of_frame = |share: u16| {
            (u32::from(width.max(height)) * u32::from(share.min(WHOLE_SIDE))
                / u32::from(WHOLE_SIDE)) as u16
        };
        match ((self.min_width, self.max_width), usual) {
            ((0, u16::MAX), [least, 0]) => (of_frame(least), u16::MAX),
            ((0, u16::MAX), [least, most]) => (of_frame(least), of_frame(most)),
            (given, _) => given,
        }
    }
}
