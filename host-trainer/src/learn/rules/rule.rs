//! Rules, and the encoded rows that they are learnt on.
//!
//! Learners see a row as the file's operands, where every condition is `operand >= bound` and a
//! missing value is 255. They need not know which columns are numeric.

use super::row_set::RowSet;
use serde::{Deserialize, Serialize};
use tinyvote_format::layout::rules::Test;

/// Encoded rows with their classes.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    /// Row after row.
    pub operands: &'a [u8],
    /// Slots in a row.
    pub width: usize,
    /// Each row's class.
    pub labels: &'a [u16],
}

impl Rows<'_> {
    /// The operands of one row.
    pub fn row(&self, row: usize) -> &[u8] {
        &self.operands[row * self.width..][..self.width]
    }
}

/// A conjunction that votes for one class or abstains.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rule {
    /// The class that it votes for.
    pub class: u16,
    /// Its conditions, each an operand and the least value that passes, by rising operand.
    pub bounds: Vec<(u16, u8)>,
}

impl Rule {
    /// Its conditions, as the file has them.
    pub fn tests(&self) -> impl Iterator<Item = Test> {
        self.bounds.iter().map(|&(operand, bound)| Test {
            operand: operand.into(),
            bound,
        })
    }
}

/// Some rows, operand after operand, for finding which of them a rule covers.
pub struct Coverage {
    operands: Vec<u8>,
    /// The class of each row.
    pub labels: Vec<u16>,
}

impl Coverage {
    /// Takes the rows `chosen`, which are then numbered from zero.
    pub fn new(rows: Rows<'_>, chosen: &[usize]) -> Self {
        let column = |operand| chosen.iter().map(move |&row| rows.row(row)[operand]);
        let labels = chosen.iter().map(|&row| rows.labels[row]).collect();
        Self {
            operands: (0..rows.width).flat_map(column).collect(),
            labels,
        }
    }

    /// The rows that pass `test`.
    pub fn passing(&self, test: Test) -> RowSet {
        RowSet::at_least(
            &self.operands[test.operand * self.labels.len()..][..self.labels.len()],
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
