//! A table that a program holds as columns. Its cells are read as those of a file are, so that both
//! give the same model.

use super::arff::Kind;
use super::row::{Result, Row, Visitor};
use crate::base::error::RowFault;
use crate::data::names::{category, sort_categories, tidy};
use std::{collections::BTreeSet, fmt::Write};

/// The cells of a column in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Values {
    /// Numbers. NaN is missing.
    Numbers(Vec<f64>),
    /// Text, which may turn out to be numbers or categories. An empty cell is missing.
    Text(Vec<String>),
    /// Names of classes, of which only the empty one is missing: `null` is a class.
    Classes(Vec<String>),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(texts) | Self::Classes(texts) => texts.len(),
        }
    }

    fn kind(&self) -> Option<Kind> {
        match self {
            Self::Numbers(_) => Some(Kind::Numeric),
            Self::Text(_) => None,
            Self::Classes(labels) => {
                let given = BTreeSet::from_iter(labels).into_iter();
                let spelt = BTreeSet::from_iter(given.map(|name| category(&tidy(name)).into()));
                let mut classes: Vec<String> = spelt.into_iter().collect();
                classes.retain(|name| !name.is_empty());
                sort_categories(&mut classes);
                Some(Kind::Nominal(classes))
            }
        }
    }
}

/// Columns of one length.
pub(super) struct Memory {
    pub names: Vec<String>,
    pub kinds: Vec<Option<Kind>>,
    columns: Vec<Values>,
    rows: usize,
}

impl Memory {
    pub fn new(named: Vec<(String, Values)>) -> Result<Self> {
        let (names, columns): (Vec<_>, Vec<_>) = named.into_iter().unzip();
        let rows = columns.iter().map(Values::len).min().unwrap_or(0);
        let cells = columns.iter().filter(|column| column.len() > rows).count();
        if cells > 0 {
            let (columns, first) = (columns.len(), false);
            let fault = RowFault::Length {
                cells,
                columns,
                first,
            };
            return Err(fault.at(rows + 1));
        }
        Ok(Self {
            names: names.iter().map(|name| tidy(name).into()).collect(),
            kinds: columns.iter().map(Values::kind).collect(),
            columns,
            rows,
        })
    }

    /// Shows `visit` each row, numbered from 1.
    pub fn scan(&self, visit: Visitor) -> Result<()> {
        let (mut row, mut number) = (Row::default(), String::new());
        for index in 0..self.rows {
            row.restart(index + 1);
            for column in &self.columns {
                row.push(match column {
                    Values::Text(texts) | Values::Classes(texts) => &texts[index],
                    Values::Numbers(numbers) => {
                        number.clear();
                        write!(number, "{:?}", numbers[index]).expect("a string takes any text");
                        &number
                    }
                })?;
            }
            if visit(&row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
