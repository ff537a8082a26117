//! Named columns and checked data rows, whatever the format.

use super::{
    CELLS, Options, ROWS,
    arff::Kind,
    cell::{self, quoted},
    layout::{self, Hints, Layout},
    row::Row,
    source::{Format, Source},
};
use crate::data::Schema;
use anyhow::{Result, bail, ensure};
use std::{ops::ControlFlow, path::Path};

pub(super) struct Table<'a> {
    pub source: Source,
    pub layout: Layout,
    pub options: &'a Options,
    folded_names: Vec<String>,
}

impl<'a> Table<'a> {
    /// Opens `path`. The model's `schema`, if there is one, helps to find the header.
    pub fn open(path: &Path, options: &'a Options, schema: Option<&Schema>) -> Result<Self> {
        let source = Source::open(path, options)?;
        let layout = if let Format::Arff(attributes) = &source.format {
            Layout {
                names: attributes.iter().map(|a| a.name.clone()).collect(),
                has_header: true,
                first_row: 0,
                padded_length: attributes.len() + 1,
                notes: Vec::new(),
            }
        } else {
            let extension = path.extension().unwrap_or_default();
            let hints = Hints {
                options,
                schema,
                usually_headerless: extension.eq_ignore_ascii_case("data"),
                is_sheet: matches!(source.format, Format::Workbook(_)),
            };
            layout::find(&source.sample()?, &hints)?
        };
        let table = Self {
            folded_names: layout.names.iter().map(|name| cell::fold(name)).collect(),
            source,
            layout,
            options,
        };
        // Counting is several times quicker than reading, so a huge file is counted first.
        if table.source.bytes()? > CELLS as u64 {
            table.each_row(|_| Ok(()))?;
        }
        Ok(table)
    }

    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The type that the file declares for a column.
    pub fn declared(&self, index: usize) -> Option<&Kind> {
        match &self.source.format {
            Format::Arff(attributes) => Some(&attributes[index].kind),
            _ => None,
        }
    }

    /// A column as messages name it.
    pub fn column(&self, index: usize) -> String {
        match self.names()[index].as_str() {
            "" => format!("column {}", index + 1),
            name => format!("column {}", quoted(name)),
        }
    }

    /// A cell as messages name it.
    pub fn place(&self, row: usize, index: usize) -> String {
        format!("row {row}, {}", self.column(index))
    }

    /// The column called `name`, which must be the only one.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let found = cell::find_name(self.names(), &self.folded_names, name);
        if let Some(index) = found {
            let later = &self.names()[index + 1..];
            if let Some(offset) = later.iter().position(|other| other == name) {
                bail!(self.repeated(index, index + 1 + offset));
            }
        }
        Ok(found)
    }

    /// The complaint about two columns of one name.
    pub fn repeated(&self, first: usize, second: usize) -> String {
        format!(
            "columns {} and {} are both named {}; rename one",
            first + 1,
            second + 1,
            quoted(&self.names()[first])
        )
    }

    /// The column that the user gave to `option`, by name or number.
    pub fn resolve(&self, option: &str, given: &str) -> Result<usize> {
        let given = given.trim();
        let numbered = cell::position(given, self.names().len());
        match self.find(given)?.or(numbered) {
            Some(index) => Ok(index),
            None => bail!(
                "{option}: there is no column {}; there are {}",
                quoted(given),
                cell::list(self.names())
            ),
        }
    }

    /// Shows `visit` each data row, and returns how often the header came again among them.
    pub fn each_row(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<usize> {
        let names = self.names();
        let may_repeat = self.layout.has_header && self.declared(0).is_none();
        let (mut rows, mut headers) = (0, 0);
        self.source.scan(&mut |row| {
            if row.number < self.layout.first_row {
                return Ok(ControlFlow::Continue(()));
            }
            self.check_length(row)?;
            if may_repeat && row.cells().take(names.len()).eq(names) && self.is_wordy(row) {
                headers += 1;
            } else {
                rows += 1;
                check_size(rows, names.len())?;
                visit(row)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        ensure!(rows > 0, "there are no rows below the header");
        Ok(headers)
    }

    /// A header such as `0,1,2` could equal a true row; one with a word in it hardly can.
    fn is_wordy(&self, row: &Row) -> bool {
        row.cells().any(|c| cell::Cell::read(c) == cell::Cell::Word)
    }

    fn check_length(&self, row: &Row) -> Result<()> {
        let width = self.names().len();
        let is_sheet = matches!(self.source.format, Format::Workbook(_));
        let padded = is_sheet || (width..=self.layout.padded_length).contains(&row.len());
        if row.len() == width || (padded && row.extent() <= width) {
            return Ok(());
        }
        let advice = match self.source.format {
            Format::Delimited(_) if row.len() > width => {
                "; put cells that hold the delimiter in quotes, or see --delimiter and --skip-rows"
            }
            Format::Workbook(_) => "; clear what lies beside the table, or name its column",
            _ => "",
        };
        let (number, cells) = (row.number, row.len());
        let noun = if cells == 1 { "cell" } else { "cells" };
        bail!("row {number} has {cells} {noun}, but the table has {width} columns{advice}")
    }
}

fn check_size(rows: usize, columns: usize) -> Result<()> {
    ensure!(rows <= ROWS, "there are more than {ROWS} rows, the limit");
    ensure!(
        rows * columns <= CELLS,
        "there are more than {CELLS} cells (rows times columns), the limit"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_allowed_up_to_the_limit() {
        assert!(check_size(CELLS / 100, 100).is_ok());
        assert!(check_size(CELLS / 100 + 1, 100).is_err());
    }
}
