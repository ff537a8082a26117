//! How a classifier's raw input becomes the codes that its vote reads.

use super::columns::Columns;
use super::vote::Shape;
use crate::error::{Error, Part};

/// A classifier's front end. Matches on it have no wildcard, so the compiler finds each place that
/// a new one must fill in.
#[derive(Clone, Copy, Debug)]
pub enum FrontEnd<'a> {
    /// A row of readings.
    Row(Row<'a>),
    /// A frame, which is resized and then read as a row of pixels.
    Picture {
        /// The width that it is resized to.
        width: u8,
        /// The height.
        height: u8,
        /// The encoding of the pixels.
        pixels: Row<'a>,
    },
}

/// The checked columns of a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row<'a> {
    /// Each one's encoding.
    pub columns: Columns<'a>,
    /// How many there are.
    pub count: u16,
    /// Whether they are all the same straight line, and feed networks.
    pub alike: bool,
}

impl<'a> FrontEnd<'a> {
    /// Checks the sections of a front end. Returns it, and the codes that it gives a vote.
    pub(crate) fn check(columns: &'a [u8], image: Option<&[u8]>) -> Result<(Self, Shape), Error> {
        let columns = Columns(columns);
        let (count, shape) = columns.check()?;
        let row = Row {
            columns,
            count: count as u16,
            alike: columns.are_alike(),
        };
        let front_end = match image {
            None => Self::Row(row),
            Some(&[width, height])
                if usize::from(width) * usize::from(height) == count
                    && columns.into_iter().all(|column| column.categories() == 0) =>
            {
                Self::Picture {
                    width,
                    height,
                    pixels: row,
                }
            }
            Some(_) => return Err(Part::Inputs.into()),
        };
        Ok((front_end, shape))
    }

    /// The row of readings that it takes.
    pub fn row(&self) -> Row<'a> {
        match *self {
            Self::Row(row) | Self::Picture { pixels: row, .. } => row,
        }
    }
}
