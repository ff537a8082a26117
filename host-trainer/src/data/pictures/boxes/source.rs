//! The text of a file of labels, and the paths that it names.

use crate::base::error::Result;
use crate::base::file::read_file;
use encoding_rs::UTF_8;
use std::path::{Component, Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// The file at `path` as UTF-8, or as its byte-order mark says.
pub(super) fn text(path: &Path) -> Result<String> {
    Ok(UTF_8.decode(&read_file(path)?).0.into_owned())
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
