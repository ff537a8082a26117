//! Decides what one column of a training table is, and says what looks wrong with it.

use super::{
    arff::Kind,
    row::Result,
    shape::{holds_fraction, is_quantity, is_timestamp},
    survey::Profile,
    table::Table,
};
use crate::base::error::{CellFault, ColumnFault, ReadFault, TableColumn, Unfit};
use crate::data::{dataset::Column, names, note::Note};
use tinyvote_format::limits::{CLASSES, NAME_BYTES};

/// Up to this many distinct numbers may well be codes or grades.
const FEW: usize = 10;
/// With fewer values than this, all being different means nothing.
const ENOUGH: usize = 20;

/// All that bears on the type of one column.
pub(super) struct Evidence<'a> {
    pub table: &'a Table<'a>,
    pub index: usize,
    pub profile: &'a Profile,
    pub forced_nominal: bool,
    /// Whether the user asked for it, whatever it looks like.
    pub included: bool,
}

impl Evidence<'_> {
    fn column(&self) -> TableColumn {
        self.table.column(self.index)
    }

    fn fault(&self, fault: ColumnFault) -> ReadFault {
        self.table.column_fault(self.index, fault)
    }

    /// The column as the label.
    pub fn classes(&self, notes: &mut Vec<Note>) -> Result<Vec<String>> {
        let classes = match self.table.declared(self.index) {
            Some(Kind::Nominal(declared)) => declared.clone(),
            _ => self.found_classes(notes)?,
        };
        if classes.len() > CLASSES {
            return Err(self.fault(ColumnFault::TooManyClasses));
        }
        self.check_lengths(&classes, true)?;
        Ok(classes)
    }

    fn found_classes(&self, notes: &mut Vec<Note>) -> Result<Vec<String>> {
        let profile = self.profile;
        if profile.values() == 0 {
            return Err(self.fault(ColumnFault::NoLabels));
        }
        let distinct = profile.distinct.len();
        let seldom_repeat = 2 * distinct > profile.gathered;
        let continuous = if profile.fractions {
            distinct > FEW || (distinct > 2 && seldom_repeat)
        } else {
            distinct > ENOUGH && seldom_repeat
        };
        let numeric = profile.numbers > profile.words || profile.is_named_numbers();
        if continuous && numeric && !self.forced_nominal {
            return Err(self.fault(ColumnFault::Continuous));
        }
        if !self.forced_nominal {
            self.check_class_names()?;
        }
        if self.all_differ() {
            notes.push(Note::LabelLikeIdentifier(self.column()));
        } else if distinct > ENOUGH && profile.words == 0 && !self.forced_nominal {
            notes.push(Note::NumbersAsClasses(distinct));
        }
        Ok(self.found(notes))
    }

    /// Fails if the label is a date, or spells one class in two ways.
    fn check_class_names(&self) -> Result<()> {
        if self.profile.distinct.len() > FEW && self.mostly(is_timestamp) {
            return Err(self.fault(ColumnFault::Dates));
        }
        let mut words = Vec::from_iter(self.profile.distinct.keys().cloned());
        words.sort();
        names::twin_words(&words).map_or(Ok(()), |both| {
            Err(self.fault(ColumnFault::TwinClasses(both)))
        })
    }

    /// The column as an input, or `None` if it is left out. It may have too many categories.
    pub fn input(&self, notes: &mut Vec<Note>) -> Result<Option<Column>> {
        let profile = self.profile;
        let name = self.table.names()[self.index].clone();
        let left_out = |notes: &mut Vec<Note>, why| {
            notes.push(Note::LeftOut(self.column(), why));
            Ok(None)
        };
        if name.is_empty() {
            // pandas and R write their row index first, under no name.
            return match (profile.values(), self.index) {
                (0, _) => Ok(None),
                (_, 0) => left_out(notes, Unfit::Unnamed),
                _ => Err(self.fault(ColumnFault::Unnamed)),
            };
        }
        let categories = match self.table.declared(self.index) {
            Some(Kind::Nominal(declared)) if !declared.is_empty() => Some(declared.clone()),
            _ if profile.values() == 0 && self.table.source.is_sheet() => {
                return left_out(notes, Unfit::EmptyInSheet);
            }
            _ if profile.values() == 0 => return left_out(notes, Unfit::Empty),
            _ if self.forced_nominal => Some(self.found(notes)),
            Some(Kind::Numeric) => None,
            Some(Kind::Date) if self.included => Some(self.found(notes)),
            Some(Kind::Date) => return left_out(notes, Unfit::Timestamp),
            None if profile.words == 0 => None,
            None if profile.is_named_numbers() && profile.distinct.len() > FEW => {
                let example = profile.first_word.iter().map(|(_, word)| word.clone());
                notes.extend(example.map(|word| Note::NamedNumbers(self.column(), word)));
                None
            }
            _ => match self.unlearnable_text()? {
                Some(why) if !self.included => return left_out(notes, why),
                _ => Some(self.found(notes)),
            },
        };
        if let Some(categories) = &categories {
            self.check_lengths(categories, false)?;
        }
        Ok(Some(Column {
            name,
            categories,
            markers: Vec::new(),
        }))
    }

    fn mostly(&self, test: fn(&str) -> bool) -> bool {
        let distinct = &self.profile.distinct;
        2 * distinct.keys().filter(|text| test(text)).count() > distinct.len()
    }

    /// For a column with words: what it is, if not categories. Fails if it is numbers gone wrong.
    fn unlearnable_text(&self) -> Result<Option<Unfit>> {
        let profile = self.profile;
        if self.mostly(is_timestamp) {
            return Ok(Some(Unfit::Timestamp));
        }
        // "2, 3, 4, 5more" are categories: few values, and the word is as usual as the others.
        let usual_word = profile.words > 1 && 10 * profile.words >= profile.values();
        let stray = profile.numbers >= profile.words && !usual_word;
        let measured = profile.distinct.len() > FEW && self.mostly(is_quantity);
        if let Some((row, word)) = &profile.first_word
            && (stray || measured)
            && self.table.declared(self.index).is_none()
        {
            let layout = &self.table.layout;
            let may_be_header = *row == layout.first_row && !layout.has_header;
            let fault = CellFault::StrayWord { may_be_header };
            return Err(self.table.cell_fault(*row, self.index, word, fault));
        }
        Ok(self.all_differ().then_some(Unfit::Identifier))
    }

    fn all_differ(&self) -> bool {
        let distinct = self.profile.distinct.len();
        distinct >= ENOUGH && 20 * distinct >= 19 * self.profile.gathered
    }

    /// The values found in the rows, sorted.
    fn found(&self, notes: &mut Vec<Note>) -> Vec<String> {
        let profile = self.profile;
        let mut found = Vec::from_iter(profile.distinct.keys().cloned());
        names::sort_categories(&mut found);
        let like_numbers = profile.numbers > 0
            || found.iter().all(|name| is_quantity(name))
            || (found.len() > FEW && self.mostly(holds_fraction));
        if let Some((_, word)) = &profile.first_word
            && like_numbers
            && !self.forced_nominal
        {
            notes.push(Note::Categories(self.column(), word.clone()));
        }
        let column = self.column();
        notes.extend(names::twins(&found).map(|names| Note::Twins { column, names }));
        found
    }

    /// Fails unless a model can hold each of `names`.
    fn check_lengths(&self, names: &[String], label: bool) -> Result<()> {
        let row = self.profile.long_value;
        match row.is_some() || names.iter().any(|name| name.len() > NAME_BYTES) {
            true => Err(self.fault(ColumnFault::LongValue { row, label })),
            false => Ok(()),
        }
    }
}
