//! The user's own words: label, classes, columns and categories. Inference never reads them.

use super::columns::Columns;
use super::header::CRC;
use crate::error::{Error, Part};
use crate::limits;
use crate::proved::{Proved, broken};
use serde::{Deserialize, Serialize};

/// The names section. Each list is its names end to end: a length byte, then that much UTF-8.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NameLists<'a> {
    /// The label column's name, as a list of one.
    pub label: &'a [u8],
    /// The classes.
    pub classes: &'a [u8],
    /// Each column, followed by its categories.
    pub columns: &'a [u8],
}

impl<'a> NameLists<'a> {
    /// Checks the lists against the encoding, and returns the number of classes.
    pub(crate) fn check(&self, columns: Columns<'_>) -> Result<usize, Error> {
        let count = Names::check;
        let named: usize = columns.map(|column| 1 + column.categories()).sum();
        Part::Names.require(count(self.label)? == 1 && count(self.columns)? == named)?;
        let classes = count(self.classes)?;
        Part::Names.require((2..=limits::CLASSES).contains(&classes))?;
        Ok(classes)
    }

    /// A checksum of all that gives inputs and class numbers their meaning.
    pub(crate) fn fingerprint(&self, input_tag: u8, columns: Columns<'_>) -> u32 {
        let mut digest = CRC.digest();
        digest.update(&[input_tag]);
        digest.update(&(self.classes.len() as u32).to_le_bytes());
        digest.update(self.classes);
        digest.update(self.columns);
        columns.for_each(|column| digest.update(&[column.categories() as u8]));
        digest.finalize()
    }

    pub(crate) fn describe(
        &self,
        columns: Columns<'a>,
    ) -> impl Iterator<Item = ColumnInfo<'a>> + use<'a> {
        let mut names = Names(self.columns);
        columns.map_while(move |column| {
            let name = names.next().or_else(broken)?;
            let from = names.0;
            names.by_ref().take(column.categories()).for_each(drop);
            let list = from.get(..from.len() - names.0.len()).proved();
            Some(ColumnInfo {
                name,
                categories: (!list.is_empty()).then_some(Names(list)),
            })
        })
    }
}

/// An iterator over names stored in a model.
#[derive(Clone, Debug)]
pub struct Names<'a>(pub(crate) &'a [u8]);

impl Names<'_> {
    /// The number of names in `list`, if it is whole.
    pub(crate) fn check(mut list: &[u8]) -> Result<usize, Part> {
        let mut count = 0;
        while let [length, rest @ ..] = list {
            list = rest.get(usize::from(*length)..).ok_or(Part::Names)?;
            count += 1;
        }
        Ok(count)
    }
}

impl<'a> Iterator for Names<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let (&length, rest) = self.0.split_first()?;
        let (name, rest) = rest.split_at_checked(length.into()).or_else(broken)?;
        self.0 = rest;
        // Not checked on loading: firmware that shows no names then links no UTF-8 decoder.
        Some(core::str::from_utf8(name).unwrap_or("\u{FFFD}"))
    }
}

/// One input column of a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColumnInfo<'a> {
    /// Its name in the training table.
    pub name: &'a str,
    /// The categories of a nominal column, in index order; `None` for a numeric one.
    pub categories: Option<Names<'a>>,
}
