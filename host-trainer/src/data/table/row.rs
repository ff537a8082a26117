//! One row of text cells, as every format yields it.

use super::options::FILE_COLUMNS;
use crate::base::error::{ReadFault, RowFault};
use crate::data::names::tidy;
use std::ops::ControlFlow;

/// What the steps of reading a table return.
pub(super) type Result<T, E = ReadFault> = std::result::Result<T, E>;

/// Is shown each row in turn, until it breaks or fails.
pub(super) type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<ControlFlow<()>>;

/// Trimmed cells in one buffer, which is reused from row to row.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    /// The line or sheet row where it starts, from 1, as an editor shows it.
    pub number: usize,
    /// Whether its line starts with `#`, so that it may be a comment.
    pub hashed: bool,
    /// Whether a serial monitor's time was taken off its line.
    pub timed: bool,
    /// Whether the file ends before its line does.
    pub unfinished: bool,
    text: String,
    ends: Vec<usize>,
}

impl Row {
    /// Empties the row and gives it a new number.
    pub fn restart(&mut self, number: usize) {
        self.number = number;
        self.text.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, cell: &str) -> Result<()> {
        if self.len() == FILE_COLUMNS {
            return Err(RowFault::TooWide(FILE_COLUMNS).at(self.number));
        }
        self.text.push_str(&tidy(cell));
        self.ends.push(self.text.len());
        Ok(())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The cell at `index`; empty past the end.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else {
            return "";
        };
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// The number of cells up to the last that is not empty.
    pub fn extent(&self) -> usize {
        let last = (0..self.len()).rfind(|&index| !self.get(index).is_empty());
        last.map_or(0, |index| index + 1)
    }
}
