//! Finds the title, the header and the width of a table among its first rows.

use super::{
    options::Options,
    row::{Result, Row},
    shape,
};
use crate::base::error::{RowFault, TableFault};
use crate::data::{cell::Cell, dataset::Schema, names::fold, note::Note};
use std::collections::{BTreeMap, HashSet};

/// Where a table's data lie.
#[derive(Default)]
pub(super) struct Layout {
    /// Each column's name; empty where the header has none.
    pub names: Vec<String>,
    /// Whether the names are the file's own, not made from positions.
    pub has_header: bool,
    /// The number of the first row that may hold data.
    pub first_row: usize,
    /// The most cells in a row, counting empty ones after the last column.
    pub padded_length: usize,
    /// The rows above the table, which a logger prints again when it restarts.
    pub titles: Vec<Row>,
    /// Whether the first column holds numbers or times, so that a cell with `#` cannot be its own.
    pub starts_with_figures: bool,
    pub notes: Vec<Note>,
}

impl Layout {
    /// That of a table whose `names` stand apart from its rows.
    pub fn declared(names: Vec<String>) -> Self {
        Self {
            padded_length: names.len() + 1,
            names,
            has_header: true,
            ..Self::default()
        }
    }

    /// Whether `row` is a comment. A first cell such as `#ff0000` or `#N/A` may be data.
    pub fn is_comment(&self, row: &Row) -> bool {
        let fits = (self.names.len()..=self.padded_length).contains(&row.len());
        is_comment(row, fits, self.starts_with_figures)
    }
}

fn is_comment(row: &Row, fits: bool, starts_with_figures: bool) -> bool {
    if !row.hashed {
        return false;
    }
    let first = row.get(0);
    // A spreadsheet's `#N/A`, `#DIV/0!` and `####`.
    let failed = first.ends_with(['!', '?']) || first.ends_with("###");
    let is_cell = first == "#N/A" || (failed && row.extent() > 1) || !starts_with_figures;
    !fits || first.starts_with("# ") || !is_cell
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
pub(super) fn positional_name(index: usize) -> String {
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
    let all_hashed = rows.iter().filter(|row| !row.hashed).count() < 2;
    for row in rows
        .iter()
        .filter(|row| row.len() > 1 && (all_hashed || !row.hashed))
    {
        *counts.entry(row.len()).or_insert(0) += 1;
    }
    let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
    commonest.unwrap_or((1, 0))
}

/// The first rows of a file, and the shape that most of them have.
struct Sample<'a> {
    rows: &'a [Row],
    is_sheet: bool,
    /// The usual number of cells.
    length: usize,
    /// The usual number of cells up to the last that is filled.
    width: usize,
    /// The greatest such number, among rows of the usual length.
    widest: usize,
    starts_with_figures: bool,
}

impl<'a> Sample<'a> {
    fn new(rows: &'a [Row], is_sheet: bool) -> Self {
        let (length, _) = usual_length(rows);
        let regular = rows.iter().filter(|row| is_sheet || row.len() == length);
        let mut extents = Vec::from_iter(regular.filter(|row| !row.hashed).map(Row::extent));
        extents.sort_unstable();
        let plain = rows.iter().filter(|row| !row.hashed && row.len() == length);
        let firsts = plain.map(|row| row.get(0));
        let figures = firsts.clone().filter(|text| {
            Cell::read(text).is_number()
                || shape::is_timestamp(text)
                || shape::named_number(text).is_some()
        });
        Self {
            rows,
            is_sheet,
            length,
            // The median, since a remark beside the table must not make its header look short.
            width: extents.get(extents.len() / 2).copied().unwrap_or(length),
            widest: extents.last().copied().unwrap_or(length),
            starts_with_figures: 2 * figures.count() > firsts.count(),
        }
    }

    fn is_comment(&self, row: &Row) -> bool {
        is_comment(row, row.len() == self.length, self.starts_with_figures)
    }

    fn fits(&self, row: &Row) -> bool {
        let shaped = self.is_sheet || row.len() == self.length || row.extent() == self.width;
        shaped && !self.is_comment(row)
    }

    /// The rows after the one at `top` that are part of the table.
    fn below(&self, top: usize) -> Vec<&'a Row> {
        self.rows[top + 1..]
            .iter()
            .filter(|row| self.fits(row))
            .collect()
    }

    /// Where the rows start, if there is no header. Data can be sparse too, so only words that do
    /// not fit the table are passed over.
    fn first_data(&self) -> Option<usize> {
        self.rows.iter().position(|row| {
            let mut filled = row.cells().filter(|cell| !cell.is_empty());
            let lone = filled.clone().count() == 1;
            let words = filled.all(|cell| Cell::read(cell) == Cell::Word);
            let misfit = !self.is_sheet && self.length > 1 && row.len() != self.length;
            let banner = words && misfit && (lone || self.starts_with_figures);
            !banner && !self.is_comment(row)
        })
    }

    /// Where the header is, below any title.
    fn header(&self) -> Option<usize> {
        let first = self.rows.iter().position(|row| {
            let filled = row.cells().filter(|cell| !cell.is_empty()).count();
            let sparse = filled <= 2.max(self.width / 2) || row.get(0).starts_with('#');
            let title = sparse && row.extent() < self.width;
            !(title || (row.hashed && row.len() > self.length && row.extent() > self.width))
        })?;
        self.sure_header(first).or(Some(first))
    }

    /// A board's banner or a comment can be as wide as a header. The true one has data right below it.
    fn sure_header(&self, from: usize) -> Option<usize> {
        let rows = || (from..self.rows.len()).filter(|&at| !self.is_comment(&self.rows[at]));
        let fits = |at: usize| self.fits(&self.rows[at]);
        let (start, _) = rows()
            .zip(rows().skip(1))
            .find(|&(at, next)| fits(at) && fits(next))?;
        let has_number = |at: usize| {
            self.rows[at]
                .cells()
                .any(|cell| Cell::read(cell).is_number())
        };
        let no_data_yet = !(from..=start).any(|at| fits(at) && has_number(at));
        (no_data_yet && names_columns(&self.rows[start], &self.below(start))).then_some(start)
    }
}

pub(super) fn find(rows: &[Row], hints: &Hints) -> Result<Layout> {
    if rows.is_empty() {
        return Err(TableFault::NoRows.into());
    }
    let options = hints.options;
    let sample = Sample::new(rows, hints.is_sheet);
    let length = sample.length;
    let may_start = |at: &usize| !rows[*at].hashed || rows[*at].len() == length;
    // Where the user says how many lines to skip, no more than comments are passed over.
    let given = options
        .skip_rows
        .map(|_| (0..rows.len()).find(may_start).unwrap_or(0));
    let searched = given.map_or(0..rows.len(), |top| top..top + 1);
    let known = hints.schema.filter(|_| !options.no_header);
    let named = known.and_then(|schema| {
        searched
            .filter(may_start)
            .find(|&at| names_inputs(&rows[at], schema))
    });
    let headerless = named.is_none()
        && !options.header
        && (options.no_header || hints.usually_headerless || known.is_some_and(is_positional));
    let found = || {
        if headerless {
            sample.first_data()
        } else {
            sample.header()
        }
    };
    let top = named.or(given).or_else(found).unwrap_or(0);
    let first = &rows[top];

    let mut notes = Vec::new();
    if rows.iter().any(|row| row.timed) {
        notes.push(Note::MonitorTimes);
    }
    if top > 0 {
        notes.push(Note::Title {
            start: first.number,
            rows: top,
            text: rows[0].cells().find(|c| !c.is_empty()).unwrap_or("").into(),
        });
    }
    let names = if headerless {
        // An empty last column is padding, unless the model has a use for it.
        let needed = hints.schema.map_or(0, trained_width);
        let width = sample.widest.max(needed.min(length));
        (0..width).map(positional_name).collect()
    } else {
        if named.is_none() && !options.header && looks_like_data(first, &sample.below(top)) {
            return Err(RowFault::NotAHeader.at(first.number));
        }
        let names = first.cells().take(first.extent());
        names.map(str::to_owned).collect()
    };
    Ok(Layout {
        names,
        has_header: !headerless,
        first_row: first.number + usize::from(!headerless),
        padded_length: length.max(first.len()),
        titles: rows[..top].into(),
        starts_with_figures: sample.starts_with_figures,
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
    let cells: HashSet<_> = row.cells().map(fold).collect();
    let inputs = schema.columns.iter();
    let found = inputs.filter(|column| cells.contains(&fold(&column.name)));
    2 * found.count() > schema.columns.len()
}

/// Whether `row` has the same cells as `header`, in any order and letter case.
pub(super) fn has_names<'a>(row: &Row, header: impl Iterator<Item = &'a str> + Clone) -> bool {
    let sorted = |cells: &mut dyn Iterator<Item = &str>| {
        let mut cells =
            Vec::from_iter(cells.filter(|c| !c.is_empty()).map(str::to_ascii_lowercase));
        cells.sort();
        cells
    };
    let bytes: usize = header.clone().map(str::len).sum();
    row.cells().map(str::len).sum::<usize>() == bytes
        && sorted(&mut row.cells()) == sorted(&mut header.map(|name| name as &str))
}

/// Gives the cells of a column below `first`, but for those of headers, where files were joined.
fn column<'a>(first: &'a Row, below: &'a [&Row]) -> impl Fn(usize) -> Vec<&'a str> {
    let data = Vec::from_iter(below.iter().filter(|row| !has_names(row, first.cells())));
    move |index| data.iter().map(|row| row.get(index)).collect()
}

/// Whether some cell of `first` can only be a name: a word above numbers, or a label's usual name.
fn names_columns(first: &Row, below: &[&Row]) -> bool {
    let column = column(first, below);
    let words = first
        .cells()
        .enumerate()
        .filter(|(_, text)| Cell::read(text) == Cell::Word);
    words.into_iter().any(|(index, text)| {
        let cells = column(index);
        let numbers = cells.iter().any(|text| Cell::read(text).is_number());
        let words = cells.iter().any(|text| Cell::read(text) == Cell::Word);
        let names_label = ["class", "label", "target"].contains(&text.to_lowercase().as_str());
        !cells.contains(&text) && (names_label || (numbers && !words))
    })
}

/// Whether most cells of `first` would be at home among those `below`.
fn looks_like_data(first: &Row, below: &[&Row]) -> bool {
    let column = column(first, below);
    let filled = || {
        first
            .cells()
            .enumerate()
            .filter(|(_, text)| !text.is_empty())
    };
    let at_home = |&(index, text): &(usize, &str)| {
        let cells = column(index);
        let alike = |shape: fn(&str) -> bool| {
            shape(text)
                && cells
                    .first()
                    .is_some_and(|&next| shape(next) && Cell::read(next) == Cell::Word)
        };
        Cell::read(text) != Cell::Word
            || cells.contains(&text)
            || alike(shape::is_quantity)
            || alike(shape::is_timestamp)
    };
    !names_columns(first, below) && 2 * filled().filter(at_home).count() >= filled().count()
}
