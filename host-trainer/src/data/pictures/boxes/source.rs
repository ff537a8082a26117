//! The text of a file of labels, and the paths that it names.

use crate::base::error::{BoxFault, Error, Result};
use crate::base::file::start_of;
use encoding_rs::UTF_8;
use std::path::{Component, Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// The most MiB of each kind of file. The largest of COCO's own has 448.
pub(super) const JSON_MIB: u64 = 512;
pub(super) const SHEET_MIB: u64 = 16;
pub(super) const NAMES_MIB: u64 = 1;
/// The most levels of XML and YAML, whose parsers recurse. Tools write up to six.
pub(super) const DEPTH: usize = 32;

/// The file at `path` as UTF-8, or as its byte-order mark says, if it has at most so many `mib`.
pub(super) fn text(path: &Path, mib: u64) -> Result<String> {
    let too_large = || Error::read(path, BoxFault::Limit(format!("{mib} MiB for such a file")));
    if path.metadata().is_ok_and(|file| file.len() > mib << 20) {
        return Err(too_large());
    }
    start(path, mib)
}

/// The first `mib` of that text, which is enough to tell what it is meant as.
pub(super) fn start(path: &Path, mib: u64) -> Result<String> {
    let bytes = start_of(path, mib << 20).map_err(|cause| Error::read(path, cause))?;
    Ok(UTF_8.decode(&bytes).0.into_owned())
}

/// A number, whose decimal mark may be a comma.
pub(super) fn number(text: &str) -> Option<f32> {
    text.trim().replace(',', ".").parse().ok()
}

/// The last part of a path of any system.
pub(super) fn last_part(file: &str) -> &str {
    file.rsplit(['/', '\\']).next().unwrap_or(file)
}

/// The photo that a list in `folder` calls `file`, perhaps with Windows' backslashes, or with
/// accents that macOS stored decomposed.
pub(super) fn located(folder: &Path, file: &str) -> PathBuf {
    let join = |file: &str| {
        let parts = Path::new(file).components();
        folder.join(PathBuf::from_iter(
            parts.filter(|part| *part != Component::CurDir),
        ))
    };
    let slashed = file.replace('\\', "/");
    let mut spellings = [file, &slashed, &String::from_iter(slashed.nfd())]
        .map(join)
        .into_iter();
    spellings
        .find(|path| path.exists())
        .unwrap_or_else(|| join(&slashed))
}
