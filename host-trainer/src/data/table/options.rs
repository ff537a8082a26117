//! What a user may say about a table, and the limits of one.

use crate::data::{cell::Decimal, targets::LabelKind};

/// The most rows in a table.
pub const ROWS: usize = 5_000_000;
/// The most cells in a table: rows times columns, used or not.
pub const CELLS: usize = 250_000_000;
/// The most columns in a file, used or not.
pub const FILE_COLUMNS: usize = 16_384;
/// The most bytes in one row of a text file, as UTF-8.
pub const ROW_BYTES: usize = 4 << 20;

/// How a file is parsed. The defaults work it out, and stop where the file is ambiguous.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The first row is data; columns are named column1, column2 and so on, as in a `.data` file.
    pub no_header: bool,
    /// The first row holds column names, even if it looks like data.
    pub header: bool,
    /// The lines to skip at the top, instead of looking for a title.
    pub skip_rows: Option<usize>,
    /// The text encoding, such as windows-1252 or shift_jis. By default it is UTF-8, or as
    /// the byte-order mark says.
    pub encoding: Option<String>,
    /// What separates cells. By default it is a comma, a semicolon, a tab or `|`.
    pub delimiter: Option<u8>,
    /// The decimal mark, which settles numbers such as 1,234.
    pub decimal: Option<Decimal>,
    /// The sheet of a workbook, by name or number.
    pub sheet: Option<String>,
    /// Further marks of a missing input, such as `-999`. A number matches however it is spelt.
    pub missing: Vec<String>,
}

impl Options {
    /// The name of each option, and whether it was given.
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, bool)> {
        [
            ("no_header", self.no_header),
            ("header", self.header),
            ("skip_rows", self.skip_rows.is_some()),
            ("encoding", self.encoding.is_some()),
            ("delimiter", self.delimiter.is_some()),
            ("decimal", self.decimal.is_some()),
            ("sheet", self.sheet.is_some()),
            ("missing", !self.missing.is_empty()),
        ]
        .into_iter()
    }
}

/// What the columns of a training table are for. Each is given by name, or by number from 1.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Roles {
    /// The column to predict; by default the last.
    pub label: Option<String>,
    /// Leave these columns out.
    pub ignore: Vec<String>,
    /// Read these columns as categories, whatever they look like.
    pub nominal: Vec<String>,
    /// Take these columns as they are, though they look like counters, clocks or identifiers, or
    /// hold what looks like a missing-value marker or a wild label.
    pub include: Vec<String>,
    /// The column that names each row's person or recording, which no split separates. For
    /// pictures in `CLASS/GROUP/`, it is `folder`.
    pub group: Option<String>,
    /// What the label holds.
    pub kind: LabelKind,
}

/// Whether the labels of examples for a model are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Labels {
    /// It must be there. Rows without a label are left out, with a note.
    Required,
    /// It is not looked at, and every row is kept.
    Ignored,
}
