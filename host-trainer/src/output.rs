//! Safe output: files replaced whole, and users' text kept as text.

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use std::{borrow::Cow, io::Write, path::Path};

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

/// The endings of the tables and pictures that users train on.
const DATA: [&str; 12] = [
    "csv", "tsv", "arff", "data", "xlsx", "png", "jpg", "jpeg", "gif", "bmp", "pgm", "ppm",
];

/// As [`check_writable`], for a model, image or report, which never replaces a table or a picture.
pub fn check_destination(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    ensure!(
        !(has_ending(path, &DATA) && path.exists()),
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
pub fn check_writable(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let shown = path.display();
    ensure!(
        inputs
            .iter()
            .all(|input| real(input.as_ref()) != real(path)),
        "{shown} would be overwritten; write to another file"
    );
    ensure!(!path.is_dir(), "cannot write {shown}: it is a folder");
    AtomicWriteFile::open(path)
        .and_then(AtomicWriteFile::discard)
        .with_context(|| format!("cannot write {shown}"))
}
