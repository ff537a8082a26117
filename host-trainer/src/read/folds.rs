//! A file with a fold number on each line.

use super::{lines::Lines, source::open_seekable};
use anyhow::{Context, Result};
use std::path::Path;

/// The numbers in `path`, in order. Blank lines are passed over.
pub(crate) fn folds(path: &Path) -> Result<Vec<usize>> {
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
