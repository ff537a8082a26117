//! How each raw reading becomes a one-byte code, and what the vote sees of that code.
//!
//! ```text
//! column: | flags | count | knot * count (numeric columns only) |
//! knot:   | value: f32 | code: u8 |
//! ```

use super::vote::Shape;
use crate::error::{Error, Part};
use crate::limits;
use crate::proved::Proved;

/// The code of a missing value. Other codes are below it.
pub const MISSING: u8 = 255;
/// Flag: the column is nominal, and `count` is its number of categories.
pub const NOMINAL: u8 = 1;
/// Flag: networks see the column's value.
pub const FEATURE: u8 = 2;
/// Flag: networks see whether the column is missing.
pub const MISSING_FEATURE: u8 = 4;

/// A point of the broken line from values to codes.
pub type Knot = [u8; 5];

/// The bytes of a column of two knots.
const LINE_BYTES: usize = 2 + 2 * size_of::<Knot>();

/// A knot's value, as the bits of an `f32`, and its code.
pub fn knot(&[a, b, c, d, code]: &Knot) -> (u32, u8) {
    (u32::from_le_bytes([a, b, c, d]), code)
}

/// An integer that orders `f32` bits as their values are ordered, with both zeros at 0.
pub fn rank(bits: u32) -> i32 {
    let magnitude = (bits & 0x7FFF_FFFF) as i32;
    if bits >> 31 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

/// The rank of infinity: finite values are nearer to zero, NaNs farther.
pub const INFINITE: u32 = 0x7F80_0000;

/// The encoding of one column.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    /// [`NOMINAL`], [`FEATURE`] and [`MISSING_FEATURE`].
    pub flags: u8,
    count: u8,
    /// Rising values with codes that never fall. A numeric column without knots is unused:
    /// it is always missing.
    pub knots: &'a [Knot],
}

impl Column<'_> {
    /// The number of categories; 0 for a numeric column.
    pub fn categories(&self) -> usize {
        if self.flags & NOMINAL == 0 {
            0
        } else {
            self.count.into()
        }
    }

    /// The network inputs that carry its value: one, or one for each of over two categories.
    pub fn value_features(&self) -> usize {
        match self.categories() {
            _ if self.flags & FEATURE == 0 => 0,
            0..=2 => 1,
            categories => categories,
        }
    }

    /// All its network inputs.
    pub fn features(&self) -> usize {
        self.value_features() + usize::from(self.flags & MISSING_FEATURE != 0)
    }

    /// Its operands, the bytes that rules test: see [`rules`](super::rules).
    pub fn operands(&self) -> usize {
        match self.categories() {
            0 => 2,
            categories => categories,
        }
    }

    fn is_valid(&self) -> bool {
        let mut last = (i32::MIN, 0);
        let rising = self.knots.iter().map(knot).all(|(bits, code)| {
            let (below, floor) = core::mem::replace(&mut last, (rank(bits), code));
            rank(bits).unsigned_abs() < INFINITE
                && rank(bits) > below
                && (floor..MISSING).contains(&code)
        });
        let known = self.flags & !(NOMINAL | FEATURE | MISSING_FEATURE) == 0;
        rising && known && (self.flags & NOMINAL == 0 || self.count > 0)
    }
}

/// An iterator over the columns section.
#[derive(Clone, Copy, Debug, Default)]
pub struct Columns<'a>(pub &'a [u8]);

impl Columns<'_> {
    /// Checks every column. Returns their number, and what a vote over them is given.
    pub fn check(mut self) -> Result<(usize, Shape), Error> {
        let (mut count, mut shape) = (0, Shape::default());
        for column in self.by_ref() {
            count += 1;
            shape.features += column.features();
            shape.operands += column.operands();
            Part::Inputs.require(column.is_valid() && count <= limits::COLUMNS)?;
        }
        Part::Inputs.require(self.0.is_empty() && count > 0 && shape.operands <= limits::INPUTS)?;
        Ok((count, shape))
    }

    /// Whether there is a next column, with no flag but perhaps [`FEATURE`].
    #[inline(always)]
    pub fn next_is_plain(&self) -> bool {
        matches!(self.0, [0 | FEATURE, ..])
    }

    /// Passes over `count` columns of two knots each.
    #[inline(always)]
    pub fn skip_lines(&mut self, count: usize) {
        self.0 = self.0.get(count * LINE_BYTES..).proved();
    }

    /// Whether all of them are the same numeric feature with two knots.
    pub(crate) fn are_alike(&self) -> bool {
        let next = self.0.iter().skip(LINE_BYTES);
        matches!(self.0, [FEATURE, 2, ..]) && next.zip(self.0).all(|(a, b)| a == b)
    }
}

impl<'a> Iterator for Columns<'a> {
    type Item = Column<'a>;

    #[inline]
    fn next(&mut self) -> Option<Column<'a>> {
        let (&[flags, count], rest) = self.0.split_first_chunk()?;
        let knots = if flags & NOMINAL == 0 {
            usize::from(count)
        } else {
            0
        };
        let (knots, rest) = rest.split_at_checked(knots * size_of::<Knot>())?;
        self.0 = rest;
        Some(Column {
            flags,
            count,
            knots: knots.as_chunks().0,
        })
    }
}
