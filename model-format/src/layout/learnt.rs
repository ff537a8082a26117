//! The ordinary states that a device has learnt. They lie beside a model in its store, or in a
//! section of the file that a PC makes of both.
//!
//! ```text
//! learnt: | whether they replace the model's own boxes: u8 | state ... |
//! state:  | threshold, less the model's own: i32 | boxes: u16 | box * boxes |
//! ```

use super::head::{Boxes, Grid, MAX_DISTANCE};
use crate::error::{Error, Part};
use crate::limits;

/// The bytes of a state before its boxes.
pub const STATE_HEADER: usize = 6;

/// What a state with so many `boxes` starts with, if its threshold is `above` the model's.
pub fn state_header(above: i32, boxes: u16) -> [u8; STATE_HEADER] {
    let ([a, b, c, d], [low, high]) = (above.to_le_bytes(), boxes.to_le_bytes());
    [a, b, c, d, low, high]
}

/// What has been learnt, which may be nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Learnt<'a>(pub &'a [u8]);

impl<'a> Learnt<'a> {
    /// Proves that it is whole states, which suit a model with the `own` boxes and this `grid`.
    pub(crate) fn check(self, own: Boxes<'a>, grid: Grid) -> Result<(), Error> {
        let (mut states, mut size) = (0, 1);
        for state in self.states(own) {
            let boxes = state.each().count();
            Part::Vote.require(grid.holds(boxes))?;
            (states, size) = (states + 1, size + STATE_HEADER + boxes * own.costs().len());
        }
        let is_whole = size == self.0.len() && matches!(self.0, [0 | 1, ..]);
        Part::Vote.require(is_whole && (1..=limits::STATES).contains(&states))
    }

    /// Whether the model's own boxes no longer count.
    #[inline(always)]
    pub fn is_afresh(self) -> bool {
        self.0.first() == Some(&1)
    }

    /// The boxes of each state, with the costs of the model's `own`.
    #[inline(always)]
    pub fn states(self, own: Boxes<'a>) -> impl Iterator<Item = Boxes<'a>> + use<'a> {
        let mut rest = self.0.get(1..).unwrap_or(&[]);
        core::iter::from_fn(move || {
            let (&[above @ .., low, high], after) = rest.split_first_chunk::<STATE_HEADER>()?;
            let size = usize::from(u16::from_le_bytes([low, high])) * own.costs().len();
            let bounds;
            (bounds, rest) = after.split_at_checked(size)?;
            let threshold = own
                .threshold
                .saturating_add_signed(i32::from_le_bytes(above));
            Some(own.with(threshold.min(MAX_DISTANCE), bounds))
        })
    }
}
