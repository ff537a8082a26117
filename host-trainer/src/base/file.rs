//! Files replaced whole or not at all, and never in the place of an input.

use super::error::{Error, Result, WriteFault};
use atomic_write_file::AtomicWriteFile;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::{fs, iter};

/// The endings of tables.
const TABLE_ENDINGS: [&str; 5] = ["csv", "tsv", "arff", "data", "xlsx"];
const LABEL_ENDINGS: [&str; 7] = ["json", "xml", "txt", "yaml", "yml", "names", "labels"];
/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// Read-locked while a temporary file has a name.
static TIDY: RwLock<()> = RwLock::new(());

/// Runs `job`, which makes a temporary file and removes or renames it. See [`when_tidy`].
pub fn with_temporary<T>(job: impl FnOnce() -> T) -> T {
    let _untidy = TIDY.read().unwrap_or_else(PoisonError::into_inner);
    job()
}

/// Runs `end`, which ends the process, at a moment when it would leave no temporary file behind.
#[cfg(all(feature = "cli", unix))]
pub fn when_tidy(end: impl FnOnce()) {
    let _tidy = TIDY.write().unwrap_or_else(PoisonError::into_inner);
    end();
}

/// Replaces `path` with `bytes`, or leaves it as it was. A link, pipe or device is written through.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        let mut file = AtomicWriteFile::open(followed(path)?)?;
        file.write_all(bytes)?;
        file.commit()
    };
    match is_special(path) {
        true => fs::write(path, bytes),
        false => with_temporary(replace),
    }
    .map_err(|cause| cannot_write(path, cause))
}

/// Writes `bytes` to a new file that only its owner may read. It never replaces one.
pub fn create_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let create = || {
        let folder = std::path::absolute(path)?.with_file_name("");
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)
            .map(drop)
            .map_err(io::Error::from)
    };
    with_temporary(create).map_err(|cause| cannot_write(path, cause))
}

/// Makes `folder`, and those above it.
pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, WriteFault::NoFolder(cause)))
}

/// The whole file at `path`.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| Error::read(path, cause))
}

/// Whether the extension of `path` is one of these, in any letter case.
pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let ending = path.extension().unwrap_or_default();
    endings
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
}

/// As `check_writable`, for a model, image or report, which never replaces a table, a picture or a key.
pub fn check_destination<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let is_data = |path: &Path| {
        has_ending(path, &TABLE_ENDINGS)
            || image::ImageFormat::from_path(path).is_ok()
            || has_ending(path, &LABEL_ENDINGS)
            || has_ending(path, &["heic", "heif", "y4m", "mp4"])
    };
    if path.is_file() && (is_data(path) || followed(path).is_ok_and(|file| is_data(&file))) {
        return Err(cannot_write(path, WriteFault::Overwrites));
    }
    let mut start = [0; 10];
    let read = |mut file: fs::File| io::Read::read_exact(&mut file, &mut start);
    if path.is_file() && fs::File::open(path).and_then(read).is_ok() && start == *b"-----BEGIN" {
        return Err(cannot_write(path, WriteFault::Exists));
    }
    check_writable(path, inputs)
}

/// Fails before any long work if `path` cannot be written, or is one of the `inputs`.
pub fn check_writable<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let probe = || AtomicWriteFile::open(followed(path)?)?.discard();
    if path.is_dir() {
        Err(cannot_write(path, WriteFault::Folder))
    } else if is_special(path) {
        Ok(())
    } else if inputs.into_iter().any(|input| real(input) == real(path)) {
        Err(cannot_write(path, WriteFault::Overwrites))
    } else {
        with_temporary(probe).map_err(|cause| cannot_write(path, cause))
    }
}

/// The error for `path`.
pub fn cannot_write(path: &Path, fault: impl Into<WriteFault>) -> Error {
    Error::Write {
        path: path.into(),
        fault: fault.into(),
    }
}

/// Whether `path` leads to something that a rename would destroy, such as a pipe.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

/// The file that `path` leads to, which need not exist yet.
pub fn followed(path: &Path) -> io::Result<PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    iter::successors(Some(path.to_owned()), next)
        .take(MOST_LINKS)
        .find(|path| !path.is_symlink())
        .ok_or_else(|| io::Error::other("its links form a loop"))
}
