//! A file with a fold number on each line.

use super::{lines::Lines, row::Result, source::open_seekable};
use crate::base::error::{Error, RowFault};
use std::path::Path;

/// Reads a file with a fold number on each line. Blank lines are passed over.
pub fn folds(path: &Path) -> Result<Vec<usize>, Error> {
    read(path).map_err(|fault| Error::read(path, fault))
}

fn read(path: &Path) -> Result<Vec<usize>> {
    let file = open_seekable(path)?;
    let (mut lines, mut folds) = (Lines::new(&file, None)?, Vec::new());
    while let Some(line) = lines.next()? {
        let (number, line) = (
            line.number,
            line.text.trim_matches([' ', '\t', '"', ',', ';']),
        );
        if !line.is_empty() {
            let fault = || RowFault::NotAFold(line.into()).at(number);
            folds.push(whole_number(line).ok_or_else(fault)?);
        }
    }
    Ok(folds)
}

/// NumPy writes these as `1.0e+00`.
fn whole_number(text: &str) -> Option<usize> {
    let value: f64 = text.parse().ok()?;
    let whole = value as usize;
    (whole as f64 == value).then_some(whole)
}
