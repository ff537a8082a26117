//! What a vote's evidence stands for: classes, a number, or classes and "none of these".
//!
//! ```text
//! number:  | centre: f32 | unit: f32 |
//! novelty: | threshold: u32 | nearest: u8 | cost * operands | box * count |
//! cost:    | of a step: u16 | of a missing value: u16 |
//! box:     | bound * operands |
//! patches: | across: u8 | down: u8 | whether each has a box of its own: u8 |
//! ```

use crate::error::{Error, Part};
use crate::proved::Proved;

/// The most boxes, so that a byte numbers them.
const BOXES: usize = 255;
/// The greatest distance, as the bits of a score.
pub const MAX_DISTANCE: u32 = (1 << 24) - 1;

/// The patches that a frame is scored by. A model that takes its input whole has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    /// Patches a row.
    pub across: u8,
    /// Rows.
    pub down: u8,
    /// Whether each has a box of its own, as suits a part that is always in one place.
    pub is_placed: bool,
}

impl Grid {
    /// The grid of a `section`, if there is one.
    pub(crate) fn check(section: Option<&[u8]>) -> Result<Self, Error> {
        match section {
            None => Ok(Self::default()),
            Some(&[across @ 1..=u8::MAX, down @ 1..=u8::MAX, placed @ 0..=1]) => Ok(Self {
                across,
                down,
                is_placed: placed == 1,
            }),
            Some(_) => Err(Part::Vote.into()),
        }
    }

    /// The number of patches.
    pub fn count(self) -> usize {
        usize::from(self.across) * usize::from(self.down)
    }

    /// Whether there may be so many `boxes`.
    pub(super) fn holds(self, boxes: usize) -> bool {
        match self.is_placed {
            true => boxes == self.count(),
            false => (1..=BOXES).contains(&boxes),
        }
    }
}

/// A classifier's head.
#[derive(Clone, Copy, Debug, Default)]
pub enum Head<'a> {
    /// Evidence is log-odds.
    #[default]
    Classes,
    /// Rules add up, and the second class's lead is the units above the centre, a unit to a bit.
    Number(&'a [u8; 8]),
    /// The last class has no part in the vote, and wins far from all boxes. It holds a checked [`Boxes`].
    Novelty(Grid, &'a [u8]),
    /// The vote stands for nothing.
    Outputs,
}

impl<'a> Head<'a> {
    /// Checks the section of a head, if there is one. Returns it, and the classes of its vote.
    #[inline(always)]
    pub(crate) fn check(
        [number, novelty]: [Option<&'a [u8]>; 2],
        grid: Grid,
        operands: usize,
        classes: usize,
    ) -> Result<(Self, usize), Error> {
        Part::Vote.require(grid.count() == 0 || novelty.is_some() && classes == 2)?;
        match (number, novelty) {
            (None, None) => Ok((Self::Classes, classes)),
            (Some(scale), None) if classes == 2 => {
                Ok((Self::Number(scale.try_into().or(Err(Part::Vote))?), classes))
            }
            (None, Some(section)) => {
                let boxes = Boxes::new(section, operands).ok_or(Part::Vote)?;
                let count = boxes.each().count();
                Part::Vote.require(
                    boxes.threshold <= MAX_DISTANCE
                        && count * operands == boxes.bounds.len()
                        && grid.holds(count)
                        && (1..=if grid.is_placed { 1 } else { count }).contains(&boxes.nearest),
                )?;
                Ok((Self::Novelty(grid, section), classes - 1))
            }
            _ => Err(Part::Vote.into()),
        }
    }

    /// The centre and the unit, if it gives a number. A build without heads can see that none does.
    #[inline(always)]
    pub fn scale(&self) -> Option<(f32, f32)> {
        match *self {
            Self::Number(&[a, b, c, d, unit @ ..]) if cfg!(feature = "heads") => {
                Some((f32::from_le_bytes([a, b, c, d]), f32::from_le_bytes(unit)))
            }
            _ => None,
        }
    }

    /// Its patches. A build without trunks or without heads can see that it has none.
    #[inline(always)]
    pub fn grid(&self) -> Grid {
        match *self {
            Self::Novelty(grid, _) if cfg!(all(feature = "heads", feature = "conv")) => grid,
            _ => Grid::default(),
        }
    }

    /// Its boxes over so many operands, if it has any.
    #[inline(always)]
    pub(super) fn boxes(&self, operands: usize) -> Option<Boxes<'a>> {
        match *self {
            Self::Novelty(_, section) if cfg!(feature = "heads") => {
                Some(Boxes::new(section, operands).proved())
            }
            _ => None,
        }
    }
}

/// Boxes around the ordinary examples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Boxes<'a> {
    /// An input is novel beyond this distance.
    pub threshold: u32,
    /// Its distance is the mean over this many of the nearest boxes.
    pub nearest: usize,
    costs: &'a [[u8; 4]],
    bounds: &'a [u8],
}

impl<'a> Boxes<'a> {
    /// The boxes of `section`, over so many `operands`, unless it is too short.
    #[inline(never)]
    pub fn new(section: &'a [u8], operands: usize) -> Option<Self> {
        let (&[threshold @ .., nearest], rest) = section.split_first_chunk::<5>()?;
        let (costs, bounds) = rest.split_at_checked(4 * operands)?;
        Some(Self {
            threshold: u32::from_le_bytes(threshold),
            nearest: nearest.into(),
            costs: costs.as_chunks().0,
            bounds,
        })
    }

    /// Other boxes with the same costs, of which the nearest gives the distance.
    #[inline(always)]
    pub fn with(self, threshold: u32, bounds: &'a [u8]) -> Self {
        Self {
            threshold,
            nearest: 1,
            bounds,
            ..self
        }
    }

    /// Those that judge this `patch` of `grid`.
    #[inline(always)]
    pub fn at(self, grid: Grid, patch: usize) -> Self {
        let size = self.costs.len();
        match grid.is_placed {
            true => {
                let own = self.bounds.get(patch * size..(patch + 1) * size);
                self.with(self.threshold, own.proved())
            }
            false => self,
        }
    }

    /// For each operand, what a step below its bound adds to a distance, and what a missing value does.
    #[inline(always)]
    pub fn costs(&self) -> impl ExactSizeIterator<Item = [u32; 2]> + use<'a> {
        let halves =
            |&[a, b, c, d]: &[u8; 4]| [[a, b], [c, d]].map(|half| u16::from_le_bytes(half).into());
        self.costs.iter().map(halves)
    }

    /// Each box: the least value of each operand that is inside it.
    #[inline(always)]
    pub fn each(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (mut rest, size) = (self.bounds, self.costs.len().max(1));
        core::iter::from_fn(move || rest.split_off(..size))
    }
}
