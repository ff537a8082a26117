//! A file with a fold number on each line.

use super::{lines::Lines, source::open_seekable};
use crate::base::error::Error;
use anyhow::{Context, Result};
use std::path::Path;

/// Reads a file with a fold number on each line. Blank lines are passed over.
pub fn folds(path: &Path) -> Result<Vec<usize>, Error> {
    read(path).map_err(|fault| Error::read(path, fault))
}

fn read(path: &Path) -> Result<Vec<usize>> {
    let file = open_seekable(path)?;
    let (mut lines, mut folds) = (Lines::new(&file, None)?, Vec::new());
    while let Some((number, line)) = lines.next()? {
        let line = line.trim_matches([' ', '\t', '"', ',', ';']);
        if !line.is_empty() {
            let complaint = || format!("line {number}: \"{line:.40}\" is not a fold number");
            folds.push(whole_number(line).with_context(complaint)?);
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
