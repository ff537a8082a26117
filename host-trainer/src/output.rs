//! Safe output: files replaced whole, and users' text kept as text.

use crate::vision::picture;
use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use std::path::{Path, PathBuf};
use std::{borrow::Cow, io::Write};

/// Replaces `path` with `bytes`, or leaves it as it was.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// `text` with control characters escaped, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `text` as a CSV cell that a spreadsheet will not run as a formula.
///
/// Numbers such as `-1` and lone signs such as `+` are common class names and are harmless.
pub fn spreadsheet_cell(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['=', '+', '-', '@']) && text.len() > 1;
    if formula && !text.parse::<f64>().is_ok_and(f64::is_finite) {
        format!("'{}", printable(text)).into()
    } else if text.contains(char::is_control) {
        printable(text).into()
    } else {
        text.into()
    }
}

const TABLE_ENDINGS: [&str; 5] = ["csv", "tsv", "arff", "data", "xlsx"];

/// As [`check_writable`], for a model, image or report, which never replaces a table or a picture.
pub fn check_destination<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let is_data = has_ending(path, &TABLE_ENDINGS) || has_ending(path, &picture::EXTENSIONS);
    ensure!(
        !(is_data && path.exists()),
        "{} would be overwritten; write to another file",
        path.display()
    );
    check_writable(path, inputs)
}

/// Whether the extension of `path` is one of these, in any letter case.
pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let ending = path.extension().unwrap_or_default();
    endings
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
}

/// Fails before any long work if `path` cannot be written, or is one of the command's `inputs`.
pub fn check_writable<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let shown = path.display();
    ensure!(
        inputs.into_iter().all(|input| real(input) != real(path)),
        "{shown} would be overwritten; write to another file"
    );
    ensure!(!path.is_dir(), "cannot write {shown}: it is a folder");
    AtomicWriteFile::open(path)
        .and_then(AtomicWriteFile::discard)
        .with_context(|| format!("cannot write {shown}"))
}
