//! From frames and detections to a steady wake signal.

use super::debounce::Debounce;
use super::frame_check::{Fault, FrameCheck, Limits, Verdict};
use crate::error::Error;
use crate::input::frame::Frame;
use serde::{Deserialize, Serialize};
use tinyvote_format::Trigger;

/// What the camera has been seeing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PresenceState {
    /// A scene without the object.
    Absent,
    /// The object.
    Present,
    /// Nothing at all: the lens is covered, or the scene is dark or dazzling.
    Covered,
    /// Captures fail, or give the very same bytes again and again.
    Dead,
}

/// The settings of a [`Presence`]. Times are counted in frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PresenceOptions {
    /// Wake when this many of the last `window` frames had a box.
    pub needed: u8,
    /// From `needed` to 32.
    pub window: u8,
    /// Stay awake for at least this long.
    pub hold: u16,
    /// Then release after this many frames in a row without a box.
    pub release: u16,
    /// Ignore this many frames at the start, while the exposure settles.
    pub settle: u16,
    /// Report a fault after this many blank frames, or failed captures, in a row.
    pub fault_after: u16,
    /// Call the camera dead after this many identical frames; 0 never does. A sensor has noise.
    pub frozen_after: u16,
    /// A frame is blank if its blocks differ by fewer grey levels than this.
    pub blank_below: u8,
    /// Skip up to this many scans in a row while the scene is still; 0 scans every frame.
    pub skip_still: u16,
    /// The scene is still if no block has changed by this many grey levels since the last scan.
    pub still_below: u8,
}

impl Default for PresenceOptions {
    fn default() -> Self {
        Self {
            needed: 2,
            window: 3,
            hold: 10,
            release: 5,
            settle: 0,
            fault_after: 5,
            frozen_after: 50,
            blank_below: 6,
            skip_still: 0,
            still_below: 6,
        }
    }
}

/// Turns frames into a [`PresenceState`].
///
/// Show it each frame with [`look`](Self::look). If that asks for a scan, run the detector and
/// tell it the outcome with [`scanned`](Self::scanned).
#[derive(Clone, Debug)]
pub struct Presence {
    frames: FrameCheck,
    trigger: Trigger,
    debounce: Debounce,
}

impl Presence {
    /// Starts with the object absent.
    pub fn new(options: PresenceOptions) -> Result<Self, Error> {
        let mut trigger = Trigger::default();
        (trigger.needed, trigger.of) = (options.needed, options.window);
        (trigger.hold, trigger.release) = (options.hold, options.release);
        trigger.is_valid().then_some(()).ok_or(Error::Options)?;
        Ok(Self {
            trigger,
            debounce: Debounce::OFF,
            frames: FrameCheck::new(Limits {
                settle: options.settle,
                fault_after: options.fault_after,
                frozen_after: options.frozen_after,
                blank_below: options.blank_below,
                skip_still: options.skip_still,
                still_below: options.still_below,
            }),
        })
    }

    /// What the frames so far amount to.
    pub fn state(&self) -> PresenceState {
        match self.frames.fault() {
            Some(Fault::Dead) => PresenceState::Dead,
            Some(Fault::Covered) => PresenceState::Covered,
            None if self.debounce.is_on() => PresenceState::Present,
            None => PresenceState::Absent,
        }
    }

    /// Takes in a new frame, and returns whether it needs a scan. If not, it has been counted.
    #[must_use]
    pub fn look(&mut self, frame: &Frame<'_>) -> bool {
        // Only a settled answer is repeated, or one false box would be counted until it woke us.
        let verdict = self.frames.look(frame, self.debounce.is_settled());
        match verdict {
            Verdict::Useless => self.scanned(false),
            Verdict::Still => self.scanned(self.debounce.is_on()),
            Verdict::Settling | Verdict::New => {}
        }
        verdict == Verdict::New
    }

    /// Counts the scan that [`look`](Self::look) asked for: whether it `found` any box. For a sensor
    /// without frames, call only this, with each answer.
    pub fn scanned(&mut self, found: bool) {
        self.debounce.count(&self.trigger, found);
    }

    /// Counts a frame that the camera failed to give.
    pub fn capture_failed(&mut self) {
        self.frames.capture_failed();
        self.scanned(false);
    }

    /// Lets the exposure settle again, after the camera was off.
    pub(crate) fn settle_again(&mut self) {
        self.frames.settle_again();
    }
}
