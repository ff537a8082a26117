//! The numbers that stand for a missing reading, such as a logger's -999.
//!
//! ```text
//! marker: | first column: u16 | columns: u16 | value: f32 |
//! ```

use super::columns::{Columns, INFINITE, rank};
use crate::error::{Error, Part};

/// One value, and the run of columns in which it is missing.
pub type Marker = [u8; 8];

/// The markers of a table's columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct Markers<'a>(&'a [Marker]);

impl<'a> Markers<'a> {
    /// Checks that each marker in `section` is finite, and lies on numeric `columns` only.
    pub(crate) fn check(section: &'a [u8], columns: Columns<'_>) -> Result<Self, Error> {
        let (markers, rest) = section.as_chunks();
        for marker in markers {
            let (first, count, bits) = parts(marker);
            let numeric = (columns.skip(first).take(count)).filter(|it| it.categories() == 0);
            Part::Inputs
                .require(rank(bits).unsigned_abs() < INFINITE && numeric.count() == count)?;
        }
        Part::Inputs.require(rest.is_empty())?;
        Ok(Self(markers))
    }

    /// The bits of each `f32` that is missing in `column`.
    #[inline(always)]
    pub fn of(self, column: usize) -> impl Iterator<Item = u32> + use<'a> {
        let covers =
            move |(first, count, bits)| (column.wrapping_sub(first) < count).then_some(bits);
        self.0.iter().map(parts).filter_map(covers)
    }

    /// Whether the `f32` with these `bits` is missing in `column`. Both zeros are one value.
    #[inline(always)]
    pub fn hold(self, column: usize, bits: u32) -> bool {
        self.of(column).any(|marker| rank(marker) == rank(bits))
    }
}

/// A marker's first column, its number of columns, and the bits of its value.
#[inline(always)]
fn parts(&[a, b, c, d, value @ ..]: &Marker) -> (usize, usize, u32) {
    (
        u16::from_le_bytes([a, b]).into(),
        u16::from_le_bytes([c, d]).into(),
        u32::from_le_bytes(value),
    )
}
