//! Rules, and the encoded rows that they are learnt on.
//!
//! Learners see a row as the file's slots, where every condition is `slot >= bound` and a
//! missing value is 255. They need not know which columns are numeric.

use super::row_set::RowSet;
use serde::{Deserialize, Serialize};
use tinyvote_format::layout::rules::Test;

/// Encoded rows with their classes.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    /// Row after row.
    pub slots: &'a [u8],
    /// Slots in a row.
    pub width: usize,
    /// Each row's class.
    pub labels: &'a [u16],
}

impl Rows<'_> {
    /// The slots of one row.
    pub fn row(&self, row: usize) -> &[u8] {
        &self.slots[row * self.width..][..self.width]
    }
}

/// A conjunction that votes for one class or abstains.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rule {
    /// The class that it votes for.
    pub class: u16,
    /// Its conditions, each a slot and the least value that passes, by rising slot.
    pub bounds: Vec<(u16, u8)>,
}

impl Rule {
    /// Its conditions, as the file has them.
    pub fn tests(&self) -> impl Iterator<Item = Test> {
        self.bounds.iter().map(|&(slot, bound)| Test {
            slot: slot.into(),
            bound,
        })
    }
}

/// Some rows, slot after slot, for finding which of them a rule covers.
pub struct Coverage {
    slots: Vec<u8>,
    /// The class of each row.
    pub labels: Vec<u16>,
}

impl Coverage {
    /// Takes the rows `chosen`, which are then numbered from zero.
    pub fn new(rows: Rows<'_>, chosen: &[usize]) -> Self {
        let column = |slot| chosen.iter().map(move |&row| rows.row(row)[slot]);
        let labels = chosen.iter().map(|&row| rows.labels[row]).collect();
        Self {
            slots: (0..rows.width).flat_map(column).collect(),
            labels,
        }
    }

    /// The rows that pass `test`.
    pub fn passing(&self, test: Test) -> RowSet {
        RowSet::at_least(
            &self.slots[test.slot * self.labels.len()..][..self.labels.len()],
            test.bound,
        )
    }

    /// The rows that `rule` covers.
    pub fn of(&self, rule: &Rule) -> RowSet {
        rule.tests()
            .fold(RowSet::all(self.labels.len()), |rows, test| {
                rows.and(&self.passing(test))
            })
    }
}
