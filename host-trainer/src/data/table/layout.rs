//! Finds the title, the header and the width of a table among its first rows.

use super::{
    Options,
    cell::{self, Cell, quoted},
    row::Row,
};
use crate::data::Schema;
use anyhow::{Result, bail, ensure};
use std::collections::{BTreeMap, HashSet};

/// Where a table's data lie.
pub(super) struct Layout {
    /// Each column's name; empty where the header has none.
    pub names: Vec<String>,
    /// Whether the names are the file's own, not made from positions.
    pub has_header: bool,
    /// The number of the first row that may hold data.
    pub first_row: usize,
    /// The most cells in a row, counting empty ones after the last column.
    pub padded_length: usize,
    pub notes: Vec<String>,
}

/// What is known about a file apart from its rows.
pub(super) struct Hints<'a> {
    pub options: &'a Options,
    /// The model that the table is read for.
    pub schema: Option<&'a Schema>,
    /// Files of this kind have no header as a rule.
    pub usually_headerless: bool,
    /// Rows end at their last value, so their lengths say nothing.
    pub is_sheet: bool,
}

/// The name of the column at `index` in a file without a header.
fn positional_name(index: usize) -> String {
    format!("column{}", index + 1)
}

/// The inverse of [`positional_name`].
fn named_position(name: &str) -> Option<usize> {
    let number: usize = name.strip_prefix("column")?.parse().ok()?;
    number.checked_sub(1)
}

/// The commonest number of cells above one, and how many rows have it.
pub(super) fn usual_length(rows: &[Row]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.len() > 1) {
        *counts.entry(row.len()).or_insert(0) += 1;
    }
    let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
    commonest.unwrap_or((1, 0))
}

pub(super) fn find(rows: &[Row], hints: &Hints) -> Result<Layout> {
    ensure!(!rows.is_empty(), "there are no rows");
    let options = hints.options;
    let (length, _) = usual_length(rows);
    let regular = rows.iter().filter(|r| hints.is_sheet || r.len() == length);
    let mut extents: Vec<_> = regular.map(Row::extent).collect();
    extents.sort_unstable();
    // The median, since a remark beside the table must not make its header look short.
    let width = extents.get(extents.len() / 2).copied().unwrap_or(length);

    let searched = options.skip_rows.map_or(rows, |_| &rows[..1]);
    let known = hints.schema.filter(|_| !options.no_header);
    let named = known.and_then(|schema| searched.iter().position(|row| names_inputs(row, schema)));
    let headerless = named.is_none()
        && !options.header
        && (options.no_header || hints.usually_headerless || known.is_some_and(is_positional));
    let is_title = |row: &Row| {
        let filled = row.cells().filter(|cell| !cell.is_empty()).count();
        if headerless {
            // Data can be sparse too, so only a lone remark is passed over.
            let remark = filled == 1 && Cell::read(row.get(0)) == Cell::Word;
            remark && row.len() < length && !hints.is_sheet
        } else {
            let sparse = filled <= 2.max(width / 2) || row.get(0).starts_with('#');
            sparse && row.extent() < width
        }
    };
    let top = named
        .or_else(|| searched.iter().position(|row| !is_title(row)))
        .unwrap_or(0);
    let (first, below) = (&rows[top], &rows[top + 1..]);

    let mut notes = Vec::new();
    if top > 0 {
        notes.push(format!(
            "the table starts at row {}; the title above it ({}) is skipped",
            first.number,
            quoted(rows[0].cells().find(|c| !c.is_empty()).unwrap_or(""))
        ));
    }
    let names = if headerless {
        // An empty last column is padding, unless the model has a use for it.
        let needed = hints.schema.map_or(0, trained_width);
        let widest = extents.last().copied().unwrap_or(length);
        let width = widest.max(needed.min(length));
        (0..width).map(positional_name).collect()
    } else {
        if named.is_none() && !options.header && looks_like_data(first, below) {
            bail!(
                "row {} looks like data, not column names; pass --no-header if it is data, \
                 or --header if it is not",
                first.number
            );
        }
        let names = first.cells().take(first.extent());
        names.map(str::to_owned).collect()
    };
    Ok(Layout {
        names,
        has_header: !headerless,
        first_row: first.number + usize::from(!headerless),
        padded_length: length.max(first.len()),
        notes,
    })
}

/// Where the model's inputs and label lie in a file without a header.
pub(super) fn positions(schema: &Schema) -> (Vec<usize>, usize) {
    let names = schema.columns.iter().map(|column| column.name.as_str());
    let trained: Option<Vec<_>> = names.map(named_position).collect();
    let count = schema.columns.len();
    trained
        .zip(named_position(&schema.label))
        .unwrap_or_else(|| ((0..count).collect(), count))
}

/// The number of columns up to the last of [`positions`].
pub(super) fn trained_width(schema: &Schema) -> usize {
    let (inputs, label) = positions(schema);
    inputs.into_iter().fold(label, usize::max) + 1
}

/// Whether the model was trained on a file without a header.
pub(super) fn is_positional(schema: &Schema) -> bool {
    let inputs = schema.columns.iter().map(|column| &column.name);
    let mut names = inputs.chain([&schema.label]);
    names.all(|name| named_position(name).is_some())
}

/// Whether `row` names most of the model's inputs.
fn names_inputs(row: &Row, schema: &Schema) -> bool {
    let cells: HashSet<_> = row.cells().map(cell::fold).collect();
    let inputs = schema.columns.iter();
    let found = inputs.filter(|column| cells.contains(&cell::fold(&column.name)));
    2 * found.count() > schema.columns.len()
}

/// Whether most cells of `first` would be at home among those `below`.
fn looks_like_data(first: &Row, below: &[Row]) -> bool {
    let (mut at_home, mut filled) = (0, 0);
    for (index, text) in first.cells().enumerate().filter(|(_, t)| !t.is_empty()) {
        let column = || below.iter().map(|row| row.get(index));
        filled += 1;
        if Cell::read(text) != Cell::Word {
            at_home += 1;
            continue;
        }
        // The header itself may come again, where files were joined.
        let mut others = below.iter().filter(|row| !row.cells().eq(first.cells()));
        let repeats = others.any(|row| row.get(index) == text);
        let numbers = column().filter(|text| Cell::read(text).is_number()).count();
        let words = column().filter(|&t| Cell::read(t) == Cell::Word).count();
        let names_label = ["class", "label", "target"].contains(&text.to_lowercase().as_str());
        if !repeats && (names_label || (numbers > 0 && words == 0)) {
            return false;
        }
        at_home += usize::from(repeats);
    }
    2 * at_home >= filled
}
