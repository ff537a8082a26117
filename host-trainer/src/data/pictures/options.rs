//! What a user may say about pictures, and finding and opening them so.

use super::listing;
use super::picture::Picture;
use crate::base::error::{Error, PictureFault, ReadFault, Result};
use crate::base::file::start_of;
use crate::data::note::Note;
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
    /// Keeps the colours, for a front end that reads them.
    pub(crate) colour: bool,
}

impl Options {
    /// The files among `inputs` and the pictures in its folders, and notes on what was passed over.
    pub fn list(&self, inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<Note>)> {
        let (mut files, mut notes) = (Vec::new(), Vec::new());
        for input in inputs {
            let (found, said) = listing::list(input, self.raw.is_some())?;
            files.extend(found);
            notes.extend(said);
        }
        Ok((files, Note::merged(notes)))
    }

    /// Reads the picture at `path`.
    pub fn open(&self, path: &Path) -> Result<Picture> {
        let picture = match self.raw {
            Some(layout) => raw_frame(path, layout).map_err(|fault| Error::read(path, fault))?,
            None => Picture::open_in(path, self.colour)?,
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

fn raw_frame(path: &Path, layout: Layout) -> Result<Picture, ReadFault> {
    // Enough is read to name the likely mistakes, but not a whole video.
    let need = u64::from(layout.stride) * u64::from(layout.height);
    let limit = (4 * need).clamp(1 << 24, 1 << 30);
    let bytes = start_of(path, limit)?;
    if bytes.len() as u64 == limit {
        return Err(PictureFault::ManyFrames(need).into());
    }
    Ok(Picture::checked(bytes, layout).map_err(PictureFault::Frame)?)
}
