//! The pictures in a folder.

use crate::base::error::{Error, PictureFault, Result};
use crate::base::file::has_ending;
use crate::data::note::{FileNote, Note};
use image::ImageFormat;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{ffi::OsStr, fs::File};
use walkdir::WalkDir;

/// The last three cannot be read. They are listed so that they are refused, not passed over.
const EXTENSIONS: [&str; 15] = [
    "png", "jpg", "jpeg", "gif", "bmp", "pgm", "ppm", "pbm", "pnm", "tif", "tiff", "webp", "heic",
    "heif", "avif",
];
/// How the names start of what operating systems and tools leave in folders, in lower case.
const LITTER: [&str; 14] = [
    "._",
    ".ds_store",
    ".fseventsd",
    ".git",
    ".ipynb_checkpoints",
    ".nomedia",
    ".spotlight-",
    ".thumbnails",
    ".trash",
    "__macosx",
    "@eadir",
    "desktop.ini",
    "system volume information",
    "thumbs.db",
];

/// `path` if it is a file, or else the pictures in and below that folder, by name, with notes on
/// what was passed over. Where pictures are `raw`, any file is one.
pub(super) fn list(path: &Path, raw: bool) -> Result<(Vec<PathBuf>, Vec<Note>)> {
    let Files {
        photos,
        others,
        hidden,
    } = files(path, raw)?;
    let others = others.iter().map(|file| FileNote::NotAPicture.on(file));
    match (photos.is_empty(), raw) {
        (true, true) => Err(Error::read(path, PictureFault::NoFiles)),
        (true, false) => Err(Error::read(path, PictureFault::NoPictures)),
        (false, _) => Ok((photos, Note::merged(others.chain(hidden)))),
    }
}

/// All that is in and below a folder, by name.
pub(crate) struct Files {
    pub photos: Vec<PathBuf>,
    pub others: Vec<PathBuf>,
    pub hidden: Vec<Note>,
}

pub(super) fn has_picture_ending(path: &Path) -> bool {
    has_ending(path, &EXTENSIONS)
}

pub(crate) fn files(path: &Path, raw: bool) -> Result<Files> {
    let walk = WalkDir::new(path)
        .follow_links(true)
        .sort_by_key(|entry| counting_order(entry.file_name()))
        .into_iter();
    let (mut photos, mut hidden, mut others) = (Vec::new(), Vec::new(), Vec::new());
    let shown = walk.filter_entry(|entry| {
        let name = entry.file_name();
        if entry.depth() > 0 && is_hidden(name) && !is_litter(name) {
            hidden.push(FileNote::Hidden.on(entry.path()));
        }
        entry.depth() == 0 || !is_passed_over(name)
    });
    for entry in shown {
        let entry = entry.map_err(|error| {
            let place = error.path().unwrap_or(path).to_owned();
            let cause = error.into_io_error();
            Error::read(
                &place,
                cause.unwrap_or(io::Error::other("links form a loop")),
            )
        })?;
        if entry.file_type().is_dir() {
            continue;
        }
        let named = raw || entry.depth() == 0 || has_picture_ending(entry.path());
        if named || (entry.file_type().is_file() && starts_as_picture(entry.path())) {
            photos.push(entry.into_path());
        } else {
            others.push(entry.into_path());
        }
    }
    Ok(Files {
        photos,
        others,
        hidden,
    })
}

/// Browsers save pictures as `.jfif`, or with no ending. Only marks that no text has are trusted,
/// and not TIFF's, which cameras' raw files share.
fn starts_as_picture(path: &Path) -> bool {
    use ImageFormat::{Gif, Jpeg, Png, WebP};
    let mut start = [0; 12];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    let unfinished = has_ending(path, &["crdownload", "part", "tmp"]);
    read.is_ok()
        && !unfinished
        && matches!(image::guess_format(&start), Ok(Gif | Jpeg | Png | WebP))
}

/// A key by which `frame2` comes before `frame10`.
fn counting_order(name: &OsStr) -> Vec<(usize, Vec<u8>)> {
    let runs = name
        .as_encoded_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| (run.len(), run.to_vec())).collect()
}

/// Whether a file or folder of this name is not looked into.
pub(crate) fn is_passed_over(name: &OsStr) -> bool {
    is_hidden(name) || is_litter(name)
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_litter(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes().to_ascii_lowercase();
    LITTER
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}
