//! From frames and detections to a steady wake signal.

use crate::error::Error;
use crate::input::frame::Frame;
use serde::{Deserialize, Serialize};

/// A frame is summarised as this many blocks across and down.
const GRID: (usize, usize) = (16, 12);
/// The rows and columns read in each block, at most.
const SAMPLES: usize = 10;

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
    options: PresenceOptions,
    /// The blocks of the last frame that was scanned.
    blocks: [u8; GRID.0 * GRID.1],
    hash: u32,
    /// A bit for each recent frame that had a box, the newest lowest.
    history: u32,
    /// The frames since waking, if awake.
    awake: Option<u16>,
    missed: u16,
    seen: u16,
    blank: u16,
    failed: u16,
    repeated: u16,
    /// The scans that may still be skipped.
    skips: u16,
}

impl Presence {
    /// Starts with the object absent.
    pub fn new(options: PresenceOptions) -> Result<Self, Error> {
        if options.needed == 0 || !(options.needed..=32).contains(&options.window) {
            return Err(Error::Options);
        }
        Ok(Self {
            options,
            blocks: [0; _],
            hash: 0,
            history: 0,
            awake: None,
            missed: 0,
            seen: 0,
            blank: 0,
            failed: 0,
            repeated: 0,
            skips: 0,
        })
    }

    /// What the frames so far amount to.
    pub fn state(&self) -> PresenceState {
        let fault_after = self.options.fault_after.max(1);
        if self.failed >= fault_after {
            PresenceState::Dead
        } else if self.blank >= fault_after {
            PresenceState::Covered
        } else if self.is_frozen() {
            PresenceState::Dead
        } else if self.awake.is_some() {
            PresenceState::Present
        } else {
            PresenceState::Absent
        }
    }

    /// Takes in a new frame, and returns whether it needs a scan. If not, it has been counted.
    #[must_use]
    pub fn look(&mut self, frame: &Frame<'_>) -> bool {
        let run = |count: u16, goes_on: bool| if goes_on { count.saturating_add(1) } else { 0 };
        self.failed = 0;
        if self.seen < self.options.settle {
            self.seen += 1;
            return false;
        }
        let mut blocks = [0; _];
        let hash = summarise(frame, &mut blocks);
        self.repeated = run(
            self.repeated,
            core::mem::replace(&mut self.hash, hash) == hash,
        );
        let (least, most) = blocks
            .iter()
            .fold((255, 0), |(least, most), &b| (b.min(least), b.max(most)));
        self.blank = run(self.blank, most - least < self.options.blank_below);
        if self.blank > 0 || self.is_frozen() {
            self.skips = 0;
            self.count(false);
            return false;
        }
        // Only a settled answer is repeated, or one false box would be counted until it woke us.
        let found = self.history & 1 == 1;
        let mut changes = blocks
            .iter()
            .zip(&self.blocks)
            .map(|(new, &old)| new.abs_diff(old));
        if self.skips > 0
            && found == self.awake.is_some()
            && changes.all(|change| change < self.options.still_below)
        {
            self.skips -= 1;
            self.count(found);
            return false;
        }
        (self.blocks, self.skips) = (blocks, self.options.skip_still);
        true
    }

    /// Counts the scan that [`look`](Self::look) asked for: whether it `found` any box.
    pub fn scanned(&mut self, found: bool) {
        self.count(found);
    }

    /// Counts a frame that the camera failed to give.
    pub fn capture_failed(&mut self) {
        (self.failed, self.skips) = (self.failed.saturating_add(1), 0);
        self.count(false);
    }

    /// Lets the exposure settle again, after the camera was off.
    pub(crate) fn settle_again(&mut self) {
        (self.seen, self.skips) = (0, 0);
    }

    fn is_frozen(&self) -> bool {
        (1..=self.repeated).contains(&self.options.frozen_after)
    }

    fn count(&mut self, found: bool) {
        let options = &self.options;
        self.history = (self.history << 1 | u32::from(found)) & u32::MAX >> (32 - options.window);
        self.missed = if found {
            0
        } else {
            self.missed.saturating_add(1)
        };
        self.awake = match self.awake.map(|frames| frames.saturating_add(1)) {
            Some(frames) if frames >= options.hold && self.missed >= options.release.max(1) => {
                self.history = 0;
                None
            }
            None if self.history.count_ones() >= u32::from(options.needed) => Some(0),
            awake => awake,
        };
    }
}

/// Sets each block to the mean of a patch spread down its middle, and returns a hash of them all.
fn summarise(frame: &Frame<'_>, blocks: &mut [u8; GRID.0 * GRID.1]) -> u32 {
    let (width, height) = (usize::from(frame.size().0), usize::from(frame.size().1));
    let (across, down) = (
        (width / GRID.0).clamp(1, SAMPLES),
        (height / GRID.1).clamp(1, SAMPLES / 2),
    );
    let rows: [u16; GRID.1 * SAMPLES / 2] =
        core::array::from_fn(|row| (row * height / (GRID.1 * down).max(1)) as u16);
    let (mut hash, mut piece) = (0u32, [0; SAMPLES]);
    for (index, block) in blocks.iter_mut().enumerate() {
        let x = ((2 * (index % GRID.0) + 1) * width / GRID.0).saturating_sub(across) / 2;
        let mut sum = 0;
        for &y in rows.iter().skip(index / GRID.0 * down).take(down) {
            let piece = frame.row(x as u16, y, &mut piece[..across]);
            sum += piece.iter().map(|&grey| u32::from(grey)).sum::<u32>();
        }
        hash = hash.wrapping_mul(0x0100_0193) ^ sum;
        *block = (sum / (across * down) as u32) as u8;
    }
    hash
}
