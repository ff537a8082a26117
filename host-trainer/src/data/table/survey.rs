//! A first pass over the rows, which gathers what each column holds in bounded memory.

use super::{
    row::{Result, Row},
    shape::named_number,
    source::Format,
    table::Table,
};
use crate::data::cell::{self, Cell, Decimal};
use crate::data::names;
use std::collections::HashMap;
use tinyvote_format::limits::{CATEGORIES, CLASSES, NAME_BYTES};

/// The most values of a column whose rows are counted at once.
const COUNTED: usize = 1 << 16;

/// What one column holds.
#[derive(Default)]
pub(super) struct Profile {
    pub numbers: usize,
    pub words: usize,
    /// The row and text of the first word.
    pub first_word: Option<(usize, String)>,
    /// The words that are a number after the same name as the first word has, such as `ax:1.64`.
    pub named: usize,
    /// The distinct values with their rows, gathered until there are too many for a model.
    pub distinct: HashMap<String, usize>,
    /// How many values `distinct` was gathered from.
    pub gathered: usize,
    /// The first row whose value is too long to be a category.
    pub long_value: Option<usize>,
    /// Whether some number is not whole.
    pub fractions: bool,
    /// Whether some number is below the one before it.
    pub falls: bool,
    /// The least and greatest number.
    pub range: Option<(f32, f32)>,
    marks: Marks,
}

/// The decimal marks that some number has proved.
#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
}

impl Profile {
    fn add(&mut self, row: usize, text: &str, most_distinct: usize) {
        match Cell::read(text) {
            Cell::Missing => return,
            Cell::Word => {
                self.words += 1;
                let (_, first) = self.first_word.get_or_insert_with(|| (row, text.into()));
                if self.named + 1 == self.words
                    && let Some((name, number)) = named_number(text)
                    && named_number(first).is_some_and(|(first, _)| first == name)
                {
                    self.named += 1;
                    self.add_number(Cell::read(number), number);
                }
            }
            number => {
                self.numbers += 1;
                self.add_number(number, text);
            }
        }
        if text.len() > NAME_BYTES {
            self.long_value.get_or_insert(row);
        } else if self.distinct.len() <= most_distinct {
            self.gathered += 1;
            count(&mut self.distinct, text);
        }
    }

    fn add_number(&mut self, cell: Cell, text: &str) {
        match cell {
            Cell::Missing | Cell::Word => {}
            Cell::Ambiguous(_) => self.fractions |= !text.ends_with("000"),
            Cell::Number(value, mark) => {
                self.fractions = self.fractions || value.fract() != 0.0;
                self.marks.point |= mark == Some(Decimal::Point);
                self.marks.comma |= mark == Some(Decimal::Comma);
                let (low, high) = self.range.unwrap_or((value, value));
                self.falls |= value < high;
                self.range = Some((low.min(value), high.max(value)));
            }
        }
    }

    /// Whether every value is a number after one same name.
    pub fn is_named_numbers(&self) -> bool {
        self.named > 0 && self.named == self.values()
    }

    /// The number of cells that are not missing.
    pub fn values(&self) -> usize {
        self.numbers + self.words
    }
}

fn count(counts: &mut HashMap<String, usize>, text: &str) {
    if counts.len() <= names::FEW_TO_HASH
        && let Some((_, rows)) = counts.iter_mut().find(|(name, _)| *name == text)
    {
        *rows += 1;
        return;
    }
    let name = names::category(text);
    match counts.get_mut(&*name) {
        Some(rows) => *rows += 1,
        None => drop(counts.insert(name.into(), 1)),
    }
}

/// Keeps the `most` commonest of `counts`. Names settle ties, so that row order does not.
pub(super) fn keep_commonest(counts: &mut HashMap<String, usize>, most: usize) {
    let mut all = Vec::from_iter(counts.drain());
    all.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    counts.extend(all.into_iter().take(most));
}

/// The label of `row`, unless it has none.
fn label_of<'a>(table: &Table, row: &'a Row, label: usize) -> Option<&'a str> {
    let text = row.get(label);
    let missing = text.is_empty() || (table.declared(label).is_none() && cell::is_missing(text));
    (!missing).then_some(text)
}

/// For each of `columns`, the labelled rows that have each value. This takes a further pass.
pub(super) fn count_values(
    table: &Table,
    columns: &[usize],
    label: Option<usize>,
) -> Result<Vec<HashMap<String, usize>>> {
    let mut all = vec![HashMap::new(); columns.len()];
    table.each_row(|row| {
        let labelled = label.is_none_or(|label| label_of(table, row, label).is_some());
        for (counts, &index) in all.iter_mut().zip(columns).filter(|_| labelled) {
            let text = table.markers.blanked(row.get(index));
            if !cell::is_missing(text) {
                count(counts, text);
            }
            if counts.len() > COUNTED {
                keep_commonest(counts, COUNTED / 2);
            }
        }
        Ok(())
    })?;
    Ok(all)
}

/// Profiles of the columns of a table.
pub(super) struct Survey {
    /// One for each column of the file; empty for those not asked for.
    pub profiles: Vec<Profile>,
    /// The number of data rows.
    pub rows: usize,
    /// The label of the last row, if the file ends before its line does.
    pub unfinished_label: Option<String>,
    /// The first label that is `true` or `false` in other than capitals.
    pub respelt_label: Option<String>,
}

impl Survey {
    /// Looks at `inputs` and `label`. Rows without a label have no say, as they are left out.
    pub fn take(table: &Table, inputs: &[usize], label: Option<usize>) -> Result<Self> {
        let mut profiles: Vec<_> = table.names().iter().map(|_| Profile::default()).collect();
        let (mut rows, mut unfinished_label, mut respelt_label) = (0, None, None);
        table.each_row(|row| {
            rows += 1;
            if let Some(label) = label {
                let Some(text) = label_of(table, row, label) else {
                    return Ok(());
                };
                if row.unfinished {
                    unfinished_label = Some(text.into());
                }
                if respelt_label.is_none() && names::truth(text).is_some_and(|truth| truth != text)
                {
                    respelt_label = Some(text.into());
                }
                profiles[label].add(row.number, text, CLASSES);
            }
            for &index in inputs {
                profiles[index].add(
                    row.number,
                    table.markers.blanked(row.get(index)),
                    CATEGORIES,
                );
            }
            Ok(())
        })?;
        Ok(Self {
            profiles,
            rows,
            unfinished_label,
            respelt_label,
        })
    }

    /// For each of the `numeric` columns, the decimal mark that settles `1,234` and `1.234`: as the
    /// user says, or as the column's other numbers show, or else the other columns'.
    pub fn decimals(&self, table: &Table, numeric: &[usize]) -> Vec<Option<Decimal>> {
        let marks = || numeric.iter().map(|&index| self.profiles[index].marks);
        let anywhere = Marks {
            point: marks().any(|marks| marks.point),
            comma: marks().any(|marks| marks.comma),
        };
        let proved = |marks: Marks| match (marks.point, marks.comma) {
            (true, false) => Some(Decimal::Point),
            (false, true) => Some(Decimal::Comma),
            _ => None,
        };
        let found = |own| match table.source.format {
            Format::Delimited(_) => proved(own).or(proved(anywhere)),
            Format::Arff(_) | Format::Memory(_) => Some(Decimal::Point),
            // A sheet's true numbers say nothing about those typed as text.
            #[cfg(feature = "workbooks")]
            Format::Workbook(_) => None,
        };
        let settled = |own| table.options.decimal.or(found(own));
        marks().map(settled).collect()
    }
}
