//! Tables whose columns the program fixes, such as a list of boxes.

use super::{Labels, Options, Roles, align, cell, fill, table::Table};
use crate::data::{Column, Schema};
use anyhow::{Result, ensure};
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
) -> Result<Vec<Record<TEXTS, NUMBERS>>> {
    let schema = Schema::new(numbers.map(Column::numeric).into(), "", Vec::new());
    let table = Table::open(path, options, Some(&schema))?;
    let needed = [&texts[..1], &numbers].concat();
    for name in &needed {
        ensure!(
            table.find(name)?.is_some(),
            "it needs the columns {}, and has {}",
            needed.join(","),
            cell::list(table.names())
        );
    }
    let mut places = [None; TEXTS];
    for (place, name) in places.iter_mut().zip(texts) {
        *place = table.find(name)?;
    }
    let plan = align::plan(&table, &schema, &Roles::default(), Labels::Ignored)?;
    let cells = fill::fill(&table, plan)?.dataset.cells;
    let mut records = Vec::new();
    table.each_row(|row| {
        records.push(Record {
            row: row.number,
            texts: places.map(|place| place.map_or("", |index| row.get(index)).into()),
            numbers: cells.as_chunks().0[records.len()],
        });
        Ok(())
    })?;
    Ok(records)
}
