//! What a user may say about pictures, and finding and opening them so.

use super::{Picture, listing};
use crate::base::error::{Error, Result};
use crate::data::Note;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::{Layout, Turn};

/// How pictures are opened.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Each file is one frame as a camera gives it, in this layout.
    pub raw: Option<Layout>,
    /// Turns each picture clockwise.
    pub turn: Turn,
    /// Swaps left and right, after any turn.
    pub mirror: bool,
}

impl Options {
    /// The files among `inputs` and the pictures in its folders, and notes on what was passed over.
    pub fn list(&self, inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<Note>)> {
        let list = |input: &PathBuf| match self.raw {
            Some(_) => listing::list_where(input, "file", |_| true),
            None => listing::list(input),
        };
        let files = inputs.iter().map(list).collect::<Result<Vec<_>>>()?;
        Ok((files.concat(), Vec::new()))
    }

    /// Reads the picture at `path`.
    pub fn open(&self, path: &Path) -> Result<Picture> {
        let picture = match self.raw {
            Some(layout) => raw_frame(path, layout).map_err(|fault| Error::read(path, fault))?,
            None => Picture::open(path)?,
        };
        Ok(picture.turned(self.turn, self.mirror))
    }

    /// The name of each option, and whether it was given.
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, bool)> {
        [
            ("raw", self.raw.is_some()),
            ("turn", self.turn != Turn::None),
            ("mirror", self.mirror),
        ]
        .into_iter()
    }
}

fn raw_frame(path: &Path, layout: Layout) -> anyhow::Result<Picture> {
    // Enough is read to name the likely mistakes, but not a whole video.
    let need = u64::from(layout.stride) * u64::from(layout.height);
    let (mut bytes, limit) = (Vec::new(), (4 * need).clamp(1 << 24, 1 << 30));
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    anyhow::ensure!(
        (bytes.len() as u64) < limit,
        "the file is far longer than one frame, which is {need} bytes"
    );
    Ok(Picture::new(bytes, layout)?)
}
