//! Reads tables as people save them: delimited text, ARFF and `.xlsx`.
//!
//! A format yields rows of text (`source`), `layout` finds the header among them, `infer` or
//! `align` decides what each column means, and `fill` turns the rows into numbers. Each step
//! streams the file again, so only the result is ever held in memory.

mod align;
mod arff;
mod cell;
mod delimited;
mod fill;
mod folds;
mod infer;
mod layout;
mod lines;
mod records;
mod row;
mod source;
mod survey;
mod table;
#[cfg(test)]
mod tests;
mod workbook;

use crate::dataset::{Dataset, Schema};
use anyhow::{Context, Result};
use std::path::Path;
use table::Table;

pub(crate) use {folds::folds, records::records};

/// The most rows in a table.
pub const ROWS: usize = 5_000_000;
/// The most cells in a table: rows times columns, used or not.
pub const CELLS: usize = 250_000_000;
/// The most columns in a file, used or not.
pub const FILE_COLUMNS: usize = 16_384;
/// The most bytes in one row of a text file, as UTF-8.
pub const ROW_BYTES: usize = 4 << 20;

/// How a file is parsed. The defaults work it out, and stop where the file is ambiguous.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[group(id = "table-options")]
#[non_exhaustive]
pub struct Options {
    /// The first row is data; columns are named column1, column2, ... (the default for .data files)
    #[arg(long, help_heading = "Reading the table")]
    pub no_header: bool,
    /// The first row holds column names, even if it looks like data
    #[arg(long, conflicts_with = "no_header", help_heading = "Reading the table")]
    pub header: bool,
    /// Skip exactly N lines at the top, instead of looking for a title
    #[arg(long, value_name = "N", help_heading = "Reading the table")]
    pub skip_rows: Option<usize>,
    /// The text encoding, such as windows-1252 or shift_jis [default: UTF-8, or as the byte-order mark says]
    #[arg(long, value_name = "NAME", help_heading = "Reading the table")]
    pub encoding: Option<String>,
    /// What separates cells: one character, "tab" or "space" [default: comma, semicolon, tab or |]
    #[arg(long, value_name = "CHAR", value_parser = delimited::parse_delimiter, help_heading = "Reading the table")]
    pub delimiter: Option<u8>,
    /// The decimal mark, which settles numbers such as 1,234
    #[arg(long, value_name = "MARK", help_heading = "Reading the table")]
    pub decimal: Option<Decimal>,
    /// The sheet of a workbook, by name or number
    #[arg(long, value_name = "SHEET", help_heading = "Reading the table")]
    pub sheet: Option<String>,
}

/// A decimal mark. The other mark groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Decimal {
    /// 1,234.5
    #[value(alias = ".")]
    Point,
    /// 1.234,5
    #[value(alias = ",")]
    Comma,
}

/// What the columns of a training table are for. Each is given by name, or by number from 1.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Roles {
    /// The column to predict, by name or number [default: the last]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    pub label: Option<String>,
    /// Leave these columns out (repeat, or separate with commas)
    #[arg(long, value_name = "COLUMNS", help_heading = "Columns")]
    pub ignore: Vec<String>,
    /// Read these columns as categories, whatever they look like
    #[arg(long, value_name = "COLUMNS", help_heading = "Columns")]
    pub nominal: Vec<String>,
    /// The column that names each row's person or recording, which no split separates; for pictures in CLASS/GROUP/, "folder"
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    pub group: Option<String>,
}

/// Whether [`matching`] reads the label column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Labels {
    /// It must be there. Rows without a label are left out, with a note.
    Required,
    /// It is not looked at, and every row is kept.
    Ignored,
}

/// A table that was read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// Its rows.
    pub dataset: Dataset,
    /// What the user should know about the reading, with control characters escaped.
    pub notes: Vec<String>,
}

/// Reads a table to learn from; the path `-` is standard input.
///
/// The schema is inferred, or with `like` is that of an earlier model.
pub fn training(
    path: &Path,
    options: &Options,
    roles: &Roles,
    like: Option<&Schema>,
) -> Result<Loaded> {
    let read = || {
        let table = Table::open(path, options, like)?;
        let plan = match like {
            Some(schema) => align::plan(&table, schema, roles, Labels::Required)?,
            None => infer::plan(&table, roles)?,
        };
        let loaded = fill::fill(&table, plan)?;
        infer::check_classes(&loaded.dataset)?;
        anyhow::Ok(loaded)
    };
    read().with_context(|| cannot_read(path))
}

/// Reads a table for a model with this `schema`, matching columns by name; the path `-` is
/// standard input. A category that the model does not know is read as missing, with a note.
pub fn matching(path: &Path, options: &Options, schema: &Schema, labels: Labels) -> Result<Loaded> {
    let read = || {
        let table = Table::open(path, options, Some(schema))?;
        let plan = align::plan(&table, schema, &Roles::default(), labels)?;
        fill::fill(&table, plan)
    };
    read().with_context(|| cannot_read(path))
}

fn cannot_read(path: &Path) -> String {
    if source::is_stdin(path) {
        "cannot read standard input".into()
    } else {
        let shown = crate::output::printable(&path.to_string_lossy());
        format!("cannot read {shown}")
    }
}
