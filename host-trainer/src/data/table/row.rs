//! One row of text cells, as every format yields it.

use super::FILE_COLUMNS;
use anyhow::{Result, ensure};
use std::{borrow::Cow, ops::ControlFlow};
use unicode_normalization::UnicodeNormalization;

/// Is shown each row in turn, until it breaks or fails.
pub(super) type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<ControlFlow<()>>;

/// Trimmed cells in one buffer, which is reused from row to row.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    /// The line or sheet row where it starts, from 1, as an editor shows it.
    pub number: usize,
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

    pub fn push(&mut self, cell: &str) -> Result<()> {
        ensure!(
            self.len() < FILE_COLUMNS,
            "row {} has more than {FILE_COLUMNS} cells, the limit",
            self.number
        );
        self.text.push_str(&tidy(cell));
        self.ends.push(self.text.len());
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The cell at `index`; empty past the end.
    pub fn get(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else {
            return "";
        };
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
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

/// Trimmed, and with one spelling for what looks the same: accents composed, no-break spaces plain.
pub(super) fn tidy(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    if text.is_ascii() {
        return text.into();
    }
    let plain = |c| if c == '\u{a0}' { ' ' } else { c };
    text.nfc().map(plain).collect::<String>().into()
}

/// Without spaces at either end, the invisible ones from web pages and joined files included.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
