//! Tables whose columns the program fixes, such as a list of boxes.

use super::options::{Labels, Options, Roles};
use super::{align, fill, row::Result, table::Table};
use crate::base::error::TableFault;
use crate::data::dataset::{Column, Schema};
use crate::data::note::Note;
use std::path::Path;

/// The wanted cells of one row.
pub(crate) struct Record<const TEXTS: usize, const NUMBERS: usize> {
    /// The row's number, as an editor shows it.
    pub row: usize,
    /// Empty where the cell is, or the column is absent.
    pub texts: [String; TEXTS],
    /// NaN where missing.
    pub numbers: [f32; NUMBERS],
}

/// Reads the columns of these names. The first of the `texts` and all `numbers` must be there.
pub(crate) fn records<const TEXTS: usize, const NUMBERS: usize>(
    path: &Path,
    options: &Options,
    texts: [&str; TEXTS],
    numbers: [&str; NUMBERS],
) -> Result<(Vec<Record<TEXTS, NUMBERS>>, Vec<Note>)> {
    let schema = Schema::new(numbers.map(Column::numeric).into(), "", Vec::new());
    let table = Table::open(path, options, Some(&schema))?;
    let needed = [&texts[..1], &numbers].concat();
    for name in &needed {
        if table.find(name)?.is_none() {
            let needed = needed.iter().map(|&name| name.into()).collect();
            return Err(TableFault::MissingFields(needed, table.names().into()).into());
        }
    }
    let mut places = [None; TEXTS];
    for (place, name) in places.iter_mut().zip(texts) {
        *place = table.find(name)?;
    }
    let plan = align::plan(
        &table,
        &schema,
        &Roles::default(),
        Labels::Ignored,
        Vec::new(),
    )?;
    let fill::Loaded { dataset, notes, .. } = fill::fill(&table, plan)?;
    let mut records = Vec::new();
    table.each_row(|row| {
        records.push(Record {
            row: row.number,
            texts: places.map(|place| place.map_or("", |index| row.get(index)).into()),
            numbers: dataset.cells.as_chunks().0[records.len()],
        });
        Ok(())
    })?;
    Ok((records, notes))
}
