//! Tells from a few pixels whether a frame is worth a scan, and whether the camera works.

use crate::input::frame::Frame;

/// A frame is summarised as this many blocks across and down: square ones at 4:3, and at 160x120
/// smaller than a detector's window, so that an object that comes changes at least one.
const GRID: (usize, usize) = (16, 12);
/// The most pixels read across a block, and twice the most rows. The mean of 50 has a seventh of
/// the sensor's noise, and the cost does not grow with the frame.
const SAMPLES: usize = 10;
/// The multiplier of the 32-bit FNV hash.
const FNV_PRIME: u32 = 0x0100_0193;

/// The settings of a [`FrameCheck`], as [`PresenceOptions`](crate::scan::PresenceOptions) describes them.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub settle: u16,
    pub fault_after: u16,
    pub frozen_after: u16,
    pub blank_below: u8,
    pub skip_still: u16,
    pub still_below: u8,
}

/// What a frame turns out to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// The exposure has not settled.
    Settling,
    /// It is blank, or the camera is frozen.
    Useless,
    /// It is much the same as the last that was scanned.
    Still,
    /// It needs a scan.
    New,
}

/// What is wrong with a camera.
pub enum Fault {
    Covered,
    Dead,
}

/// What the frames so far have looked like.
#[derive(Clone, Debug)]
pub struct FrameCheck {
    limits: Limits,
    /// The blocks of the last frame that was scanned.
    blocks: [u8; GRID.0 * GRID.1],
    /// That of the last frame.
    hash: u32,
    /// The frames that the exposure has had, up to `settle`.
    seen: u16,
    /// The blank frames, the failed captures and the identical frames in a row.
    blank: u16,
    failed: u16,
    repeated: u16,
    /// The scans that may still be skipped.
    skips: u16,
}

impl FrameCheck {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            blocks: [0; _],
            hash: 0,
            seen: 0,
            blank: 0,
            failed: 0,
            repeated: 0,
            skips: 0,
        }
    }

    pub fn fault(&self) -> Option<Fault> {
        let fault_after = self.limits.fault_after.max(1);
        if self.failed >= fault_after {
            Some(Fault::Dead)
        } else if self.blank >= fault_after {
            Some(Fault::Covered)
        } else {
            self.is_frozen().then_some(Fault::Dead)
        }
    }

    /// Takes in a new frame. Only if the caller `may_skip` it is it found still.
    #[inline(always)]
    pub fn look(&mut self, frame: &Frame<'_>, may_skip: bool) -> Verdict {
        let run = |count: u16, goes_on: bool| if goes_on { count.saturating_add(1) } else { 0 };
        self.failed = 0;
        if self.seen < self.limits.settle {
            self.seen += 1;
            return Verdict::Settling;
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
        self.blank = run(self.blank, most - least < self.limits.blank_below);
        if self.blank > 0 || self.is_frozen() {
            self.skips = 0;
            return Verdict::Useless;
        }
        let mut changes = blocks
            .iter()
            .zip(&self.blocks)
            .map(|(new, &old)| new.abs_diff(old));
        if self.skips > 0 && may_skip && changes.all(|change| change < self.limits.still_below) {
            self.skips -= 1;
            return Verdict::Still;
        }
        (self.blocks, self.skips) = (blocks, self.limits.skip_still);
        Verdict::New
    }

    pub fn capture_failed(&mut self) {
        (self.failed, self.skips) = (self.failed.saturating_add(1), 0);
    }

    pub fn settle_again(&mut self) {
        (self.seen, self.skips) = (0, 0);
    }

    fn is_frozen(&self) -> bool {
        (1..=self.repeated).contains(&self.limits.frozen_after)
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
        hash = hash.wrapping_mul(FNV_PRIME) ^ sum;
        *block = (sum / (across * down) as u32) as u8;
    }
    hash
}
