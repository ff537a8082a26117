//! Named columns and checked data rows, whatever the format.

use super::{
    arff::Kind,
    layout::{self, Hints, Layout},
    markers::Markers,
    memory::{Memory, Values},
    options::{CELLS, Options, ROWS},
    row::{Result, Row},
    source::{Format, Source},
};
use crate::base::error::{CellFault, ColumnFault, ReadFault, RowFault, TableColumn, TableFault};
use crate::data::{cell::Cell, dataset::Schema, names, note::Note};
use std::{ops::ControlFlow, path::Path};

pub(super) struct Table<'a> {
    pub source: Source,
    pub layout: Layout,
    pub options: &'a Options,
    pub markers: Markers,
    /// A word by which to know the header, should it come again. A header such as `0,1,2` has none,
    /// and could equal a true row.
    header_word: Option<String>,
    folded_names: Vec<String>,
}

impl<'a> Table<'a> {
    /// Opens `path`. The model's `schema`, if there is one, helps to find the header.
    pub fn open(path: &Path, options: &'a Options, schema: Option<&Schema>) -> Result<Self> {
        let source = Source::open(path, options)?;
        let layout = if let Format::Arff(attributes) = &source.format {
            Layout::declared(attributes.iter().map(|a| a.name.clone()).collect())
        } else {
            let extension = path.extension().unwrap_or_default();
            let hints = Hints {
                options,
                schema,
                usually_headerless: extension.eq_ignore_ascii_case("data"),
                is_sheet: source.is_sheet(),
            };
            layout::find(&source.sample()?, &hints)?
        };
        // Counting is many times quicker than reading, so a table that is too large is refused early.
        let width = layout.names.len().max(1);
        let most = ROWS.min(CELLS / width);
        if source.plainly_exceeds(most, &layout)? {
            check_size(most + 1, width)?;
        }
        Ok(Self::new(source, layout, options))
    }

    /// The table of these named `columns`.
    pub fn hold(columns: Vec<(String, Values)>, options: &'a Options) -> Result<Self> {
        let memory = Memory::new(columns)?;
        let layout = Layout::declared(memory.names.clone());
        Ok(Self::new(Source::of(memory), layout, options))
    }

    fn new(source: Source, layout: Layout, options: &'a Options) -> Self {
        let may_repeat =
            layout.has_header && !matches!(source.format, Format::Arff(_) | Format::Memory(_));
        let word = layout
            .names
            .iter()
            .find(|name| Cell::read(name) == Cell::Word);
        Self {
            header_word: word.filter(|_| may_repeat).cloned(),
            folded_names: layout.names.iter().map(|name| names::fold(name)).collect(),
            markers: Markers::new(&options.missing),
            source,
            layout,
            options,
        }
    }

    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The type that the file declares for a column.
    pub fn declared(&self, index: usize) -> Option<&Kind> {
        match &self.source.format {
            Format::Arff(attributes) => Some(&attributes[index].kind),
            Format::Memory(memory) => memory.kinds[index].as_ref(),
            _ => None,
        }
    }

    /// A column as faults and notes name it.
    pub fn column(&self, index: usize) -> TableColumn {
        TableColumn {
            number: index + 1,
            name: self.names()[index].clone(),
        }
    }

    /// `fault`, in the column at `index`.
    pub fn column_fault(&self, index: usize, fault: ColumnFault) -> ReadFault {
        let column = self.column(index);
        ReadFault::Column { column, fault }
    }

    /// `fault`, in the cell at `row` and `index` that holds `text`.
    pub fn cell_fault(&self, row: usize, index: usize, text: &str, fault: CellFault) -> ReadFault {
        ReadFault::Cell {
            row,
            column: self.column(index),
            text: text.into(),
            fault,
        }
    }

    /// The column called `name`, which must be the only one.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let found = names::find_name(self.names(), &self.folded_names, name);
        if let Some(index) = found {
            let later = &self.names()[index + 1..];
            if let Some(offset) = later.iter().position(|other| other == name) {
                return Err(
                    TableFault::SameName(name.into(), [index + 1, index + offset + 2]).into(),
                );
            }
        }
        Ok(found)
    }

    /// The column that the user gave to `option`, by name or number.
    pub fn resolve(&self, option: &'static str, given: &str) -> Result<usize> {
        let given = given.trim();
        let numbered = names::position(given, self.names().len());
        let fault = || TableFault::NoSuchColumn {
            option,
            name: given.into(),
            columns: self.names().into(),
        };
        Ok(self.find(given)?.or(numbered).ok_or_else(fault)?)
    }

    /// The columns given to `option`, each once. A comma separates them, unless it is part of a name.
    pub fn resolve_all(&self, option: &'static str, given: &[String]) -> Result<Vec<usize>> {
        let mut indices = Vec::new();
        for text in given {
            let parts = match self.find(text)? {
                Some(_) => vec![text.as_str()],
                None => text.split(',').collect(),
            };
            for part in parts {
                let index = self.resolve(option, part)?;
                if !indices.contains(&index) {
                    indices.push(index);
                }
            }
        }
        Ok(indices)
    }

    /// Shows `visit` each data row, and returns notes on the other rows among them.
    pub fn each_row(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<Vec<Note>> {
        let (mut rows, mut headers, mut comments, mut cut) = (0, 0, None, None);
        self.source.scan(&mut |row| {
            if row.number < self.layout.first_row {
                return Ok(ControlFlow::Continue(()));
            }
            let fits = self.fits(row);
            if fits && self.is_header(row)? {
                headers += 1;
            } else if self.layout.is_comment(row) {
                comments.get_or_insert((0, row.number)).0 += 1;
            } else if fits {
                rows += 1;
                check_size(rows, self.names().len())?;
                visit(row)?;
            } else if self
                .layout
                .titles
                .iter()
                .any(|title| title.cells().eq(row.cells()))
            {
                headers += 1;
            } else if row.unfinished && row.len() < self.names().len() && rows > 0 {
                cut = Some(row.number);
            } else {
                return Err(self.misfit(row, rows == 0).at(row.number));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if rows == 0 {
            return Err(TableFault::OnlyHeader.into());
        }
        let notes = [
            (headers > 0).then_some(Note::RepeatedHeader(headers)),
            comments.map(|(rows, first)| Note::Comments { rows, first }),
            cut.map(Note::CutRow),
        ];
        Ok(notes.into_iter().flatten().collect())
    }

    /// Whether `row` is the header again. Fails if its names are in another order.
    fn is_header(&self, row: &Row) -> Result<bool> {
        let names = self.names().iter().map(String::as_str);
        let has_word = |word: &String| row.cells().any(|text| text.eq_ignore_ascii_case(word));
        if !(self.header_word.as_ref().is_some_and(has_word)
            && layout::has_names(row, names.clone()))
        {
            return Ok(false);
        }
        match names
            .zip(row.cells())
            .all(|(name, text)| name.eq_ignore_ascii_case(text))
        {
            true => Ok(true),
            false => Err(RowFault::ReorderedHeader.at(row.number)),
        }
    }

    fn fits(&self, row: &Row) -> bool {
        let width = self.names().len();
        let padded =
            || self.source.is_sheet() || (width..=self.layout.padded_length).contains(&row.len());
        row.len() == width || (padded() && row.extent() <= width)
    }

    fn misfit(&self, row: &Row, first: bool) -> RowFault {
        let (cells, columns) = (row.len(), self.names().len());
        match self.source.is_sheet() {
            true => RowFault::Beside { cells, columns },
            false => RowFault::Length {
                cells,
                columns,
                first,
            },
        }
    }
}

fn check_size(rows: usize, columns: usize) -> Result<(), TableFault> {
    if rows > ROWS {
        Err(TableFault::TooManyRows(ROWS))
    } else if rows * columns > CELLS {
        Err(TableFault::TooManyCells(CELLS))
    } else {
        Ok(())
    }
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
