//! The pictures in a folder.

use crate::base::error::{Error, Result};
use crate::base::file::has_ending;
use std::path::{Path, PathBuf};
use std::{ffi::OsStr, io};
use walkdir::WalkDir;

/// The last few cannot be read. They are listed so that they are refused, not passed over.
const EXTENSIONS: [&str; 15] = [
    "png", "jpg", "jpeg", "gif", "bmp", "pgm", "ppm", "pbm", "pnm", "tif", "tiff", "webp", "heic",
    "heif", "avif",
];

/// `path` if it is a file, or else the pictures in and below that folder, by name.
pub(super) fn list(path: &Path) -> Result<Vec<PathBuf>> {
    list_where(path, "PNG, JPEG, GIF, BMP or PGM file", |path| {
        has_ending(path, &EXTENSIONS)
    })
}

/// As [`list`], for the files that are `wanted`, each of which is a `what`.
///
/// Hidden files, such as the `._` twins that macOS leaves on other disks, are passed over.
pub(super) fn list_where(
    path: &Path,
    what: &str,
    wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(path)
        .follow_links(true)
        .sort_by_key(|entry| counting_order(entry.file_name()))
        .into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        let entry = entry.map_err(|error| {
            let place = error.path().unwrap_or(path).to_owned();
            let cause = error.into_io_error();
            Error::read(
                &place,
                cause.unwrap_or(io::Error::other("links form a loop")),
            )
        })?;
        if !entry.file_type().is_dir() && (entry.depth() == 0 || wanted(entry.path())) {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        return Err(Error::read(path, anyhow::anyhow!("it holds no {what}")));
    }
    Ok(files)
}

/// A key by which `frame2` comes before `frame10`.
fn counting_order(name: &OsStr) -> Vec<(usize, Vec<u8>)> {
    let runs = name
        .as_encoded_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| (run.len(), run.to_vec())).collect()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
