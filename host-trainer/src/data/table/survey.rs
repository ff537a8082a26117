//! A first pass over the rows, which gathers what each column holds in bounded memory.

use super::{
    Decimal,
    cell::{self, Cell},
    source::Format,
    table::Table,
};
use anyhow::Result;
use std::collections::HashSet;
use tinyvote_format::limits::{CATEGORIES, CLASSES, NAME_BYTES};

/// What one column holds.
#[derive(Default)]
pub(super) struct Profile {
    pub numbers: usize,
    pub words: usize,
    /// The row and text of the first word.
    pub first_word: Option<(usize, String)>,
    /// The distinct values, gathered until there are too many for a model.
    pub distinct: HashSet<String>,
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
                self.first_word.get_or_insert_with(|| (row, text.into()));
            }
            Cell::Ambiguous(_) => {
                self.numbers += 1;
                self.fractions |= !text.ends_with("000");
            }
            Cell::Number(value, mark) => {
                self.numbers += 1;
                self.fractions |= value.fract() != 0.0;
                self.marks.point |= mark == Some(Decimal::Point);
                self.marks.comma |= mark == Some(Decimal::Comma);
                let (low, high) = self.range.unwrap_or((value, value));
                self.falls |= value < high;
                self.range = Some((low.min(value), high.max(value)));
            }
        }
        if text.len() > NAME_BYTES {
            self.long_value.get_or_insert(row);
        } else if self.distinct.len() <= most_distinct {
            self.gathered += 1;
            let name = cell::category(text);
            if !self.distinct.contains(&*name) {
                self.distinct.insert(name.into());
            }
        }
    }

    /// The number of cells that are not missing.
    pub fn values(&self) -> usize {
        self.numbers + self.words
    }
}

/// Profiles of the columns of a table.
pub(super) struct Survey {
    /// One for each column of the file; empty for those not asked for.
    pub profiles: Vec<Profile>,
    /// The number of data rows.
    pub rows: usize,
}

impl Survey {
    /// Looks at `inputs` and `label`. Rows without a label have no say, as they are left out.
    pub fn take(table: &Table, inputs: &[usize], label: Option<usize>) -> Result<Self> {
        let mut profiles: Vec<_> = table.names().iter().map(|_| Profile::default()).collect();
        let mut rows = 0;
        table.each_row(|row| {
            rows += 1;
            if let Some(label) = label {
                let text = row.get(label);
                if text.is_empty() || (table.declared(label).is_none() && cell::is_missing(text)) {
                    return Ok(());
                }
                profiles[label].add(row.number, text, CLASSES);
            }
            for &index in inputs {
                profiles[index].add(row.number, row.get(index), CATEGORIES);
            }
            Ok(())
        })?;
        Ok(Self { profiles, rows })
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
            Format::Arff(_) => Some(Decimal::Point),
            // A sheet's true numbers say nothing about those typed as text.
            Format::Workbook(_) => None,
        };
        let settled = |own| table.options.decimal.or(found(own));
        marks().map(settled).collect()
    }
}
