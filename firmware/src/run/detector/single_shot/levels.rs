//! The sizes at which a frame goes through the network.

use crate::error::Error;
use crate::input::frame::{Frame, Rect};
use crate::run::detector::options::Options;
use tinyvote_format::layout::cascade::UPRIGHT_TILT;
use tinyvote_format::layout::single_shot::Settings;

/// A level reads about this many pixels along each side of a block. More would hardly change its mean.
const SAMPLES: usize = 4;
/// In eighths of its reach: the largest box that a level keeps if a coarser one follows, and the
/// smallest that the coarser one keeps. They overlap, since a size is only an estimate.
const HANDOVER: [u32; 2] = [9, 6];

/// One size of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Level {
    /// Its width and height.
    pub size: (usize, usize),
    /// It is made from one in this many of the frame's pixels, each way.
    step: u16,
    /// The least and greatest size of its boxes, as the root of their area in its own pixels.
    pub(super) sizes: [u32; 2],
}

/// The levels of a scan.
#[derive(Clone, Copy, Debug, Default)]
pub struct Levels {
    /// The part of the frame that they show.
    pub(super) region: Rect,
    /// The size that the first is shrunk from, and how many times.
    full: (usize, usize),
    first: usize,
    shrink: usize,
    reach: u32,
    count: usize,
}

impl Levels {
    /// For frames of `size`.
    #[inline(never)]
    pub fn new(settings: &Settings, size: (u16, u16), options: &Options) -> Result<Self, Error> {
        let (region, most) = (options.checked_region(size)?, settings.tilt);
        if options.tilt > most.max(UPRIGHT_TILT) {
            let most = most.max(UPRIGHT_TILT);
            return Err(Error::Tilt { most });
        }
        let (least, widest) = options.widths(settings.widths, size);
        let [window, tall] = settings.window.map(|side| u64::from(side.max(1)));
        let (full, first) = match settings.size {
            [0, _] => (
                [region.width, region.height],
                least / (window as u16).max(1),
            ),
            fixed => (fixed, 1),
        };
        let mut levels = Self {
            region,
            full: (full[0].into(), full[1].into()),
            first: first.max(1).into(),
            shrink: settings.shrink.into(),
            reach: settings.reach.into(),
            count: 1,
        };
        // Another level follows while an object could be too large for the last.
        let widest =
            u64::from(u32::from(widest) * u32::from(full[0]) / u32::from(region.width.max(1)));
        let mut side = u64::from(levels.reach) * levels.first as u64;
        while levels.shrink > 1
            && (1..u64::from(full[0]) * u64::from(full[1])).contains(&(side * side))
            && side * side * window < widest * widest * tall
        {
            (side, levels.count) = (side * levels.shrink as u64, levels.count + 1);
        }
        Ok(levels)
    }

    /// The level at `index`, if there is one. The first is the largest.
    #[inline(never)]
    pub fn get(&self, index: usize) -> Option<Level> {
        (index < self.count).then_some(())?;
        let times = (0..index).fold(self.first, |times, _| times * self.shrink);
        let side = |side: usize| ((side + times / 2) / times.max(1)).max(1);
        let [largest, smallest] = HANDOVER.map(|eighths| self.reach * eighths / 8);
        Some(Level {
            size: (side(self.full.0), side(self.full.1)),
            step: (times / SAMPLES).max(1) as u16,
            sizes: [
                match index {
                    0 => 0,
                    _ => smallest / self.shrink.max(1) as u32,
                },
                match index + 1 < self.count {
                    true => largest,
                    false => u16::MAX.into(),
                },
            ],
        })
    }

    /// All of them.
    pub fn iter(&self) -> impl Iterator<Item = Level> {
        (0..).map_while(|index| self.get(index))
    }

    /// The pixels of `frame` that `level` is made from.
    pub(super) fn source<'f>(&self, frame: &Frame<'f>, level: &Level) -> Frame<'f> {
        frame.part(self.region, level.step)
    }
}
