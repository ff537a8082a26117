//! Files replaced whole or not at all, and never in the place of an input.

use super::error::{Error, Result, WriteFault};
use atomic_write_file::AtomicWriteFile;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::{fs, iter};

/// The endings of tables, labels, recordings, arrays and networks. Those of pictures are `image`'s.
const DATA_ENDINGS: [&str; 24] = [
    "csv", "tsv", "arff", "data", "xlsx", "json", "xml", "txt", "yaml", "yml", "names", "labels",
    "heic", "heif", "y4m", "mp4", "wav", "wave", "flac", "mp3", "npy", "tflite", "raw", "yuv",
];
/// The endings of models and reports, which may be kept among the files that they were made from.
const OWN_ENDINGS: [&str; 3] = ["tvm", "html", "htm"];
/// Far more than any key's file.
const KEY_BYTES: u64 = 64 << 10;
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

/// Replaces `path` with `bytes`, or leaves it as it was. A link, pipe or device is written through,
/// and a key is never replaced.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    refuse_key(path)?;
    match is_special(path) {
        true => fs::write(path, bytes),
        false => with_temporary(|| replace_atomically(path, bytes)),
    }
    .map_err(|cause| cannot_write(path, cause))
}

/// Writes two new files, both or neither. Only its owner may read the `secret` one.
pub fn create_pair(secret: (&Path, &[u8]), public: (&Path, &[u8])) -> Result<()> {
    let create_secret = || {
        let folder = std::path::absolute(secret.0)?.with_file_name("");
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(secret.1)?;
        file.as_file().sync_all()?;
        Ok::<_, io::Error>(file.persist_noclobber(secret.0)?)
    };
    with_temporary(|| {
        create_secret().map_err(|cause| cannot_write(secret.0, cause))?;
        replace_atomically(public.0, public.1).map_err(|cause| {
            // Nothing has been signed with it yet.
            let _ = fs::remove_file(secret.0);
            cannot_write(public.0, cause)
        })
    })
}

fn replace_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicWriteFile::open(followed(path)?)?;
    file.write_all(bytes)?;
    file.commit()
}

/// Up to `most` bytes of the file at `path`.
pub fn start_of(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = fs::File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text in which a key is looked for, both to use it and to spare it.
pub fn key_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8
        .decode(&start_of(path, KEY_BYTES)?)
        .0
        .into())
}

fn refuse_key(path: &Path) -> Result<()> {
    let is_key = |text: String| text.contains("-----BEGIN");
    // A file that cannot be read may be another user's key, and a rename would still replace it.
    match path.is_file()
        && key_text(path)
            .map(is_key)
            .map_err(|cause| cannot_write(path, cause))?
    {
        true => Err(cannot_write(path, WriteFault::Exists)),
        false => Ok(()),
    }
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

/// As `check_writable`, for a model, image or report, which never replaces a file of data.
pub fn check_destination<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let is_named_data = |path: &Path| {
        has_ending(path, &DATA_ENDINGS) || image::ImageFormat::from_path(path).is_ok()
    };
    // A list of boxes may name photos anywhere, and with any ending.
    let is_picture =
        |start: Vec<u8>| image::guess_format(&start).is_ok_and(|format| format.reading_enabled());
    if path.is_file()
        && (is_named_data(path)
            || followed(path).is_ok_and(|file| is_named_data(&file))
            || start_of(path, 32).is_ok_and(is_picture))
    {
        refuse_key(path)?;
        return Err(cannot_write(path, WriteFault::Overwrites));
    }
    check_writable(path, inputs)
}

/// Fails before any long work if `path` cannot be written, or is a key, one of the `inputs`, or a
/// file in a folder among them.
pub fn check_writable<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let (output, mut inputs) = (real(path), inputs.into_iter().map(|input| real(input)));
    let is_foreign = path.is_file() && !has_ending(&output, &OWN_ENDINGS);
    refuse_key(path)?;
    let probe = || AtomicWriteFile::open(followed(path)?)?.discard();
    if path.is_dir() {
        Err(cannot_write(path, WriteFault::Folder))
    } else if is_special(path) {
        Ok(())
    } else if inputs.any(|input| input == output || is_foreign && output.starts_with(input)) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_whose_second_file_cannot_be_written_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let [secret, public] = ["key", "gone/key.pub"].map(|name| folder.path().join(name));
        assert!(create_pair((&secret, b"secret"), (&public, b"public")).is_err());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
