//! The pictures of one site, from files and from videos.

use super::material::{list, open};
use crate::base::error::Result;
use crate::data::Note;
use crate::data::pictures::{Options, Video, is_video};
use image::GrayImage;
use std::path::PathBuf;
use std::slice;

/// Of a longer video, from half this many frames up are kept, evenly spaced.
const MOST_FRAMES: usize = 600;

/// A picture, which is read when it is needed if it has a file of its own.
pub(crate) enum Shot {
    File(PathBuf),
    Frame(GrayImage),
}

impl Shot {
    /// The pictures of some folders and videos.
    pub fn all(sources: &[PathBuf], notes: &mut Vec<Note>) -> Result<Vec<Self>> {
        let mut shots = Vec::new();
        for source in sources {
            if !is_video(source) {
                shots.extend(
                    list(slice::from_ref(source), notes)?
                        .into_iter()
                        .map(Self::File),
                );
                continue;
            }
            let (mut video, mut kept, mut step) =
                (Video::open(source, &Options::default())?, Vec::new(), 1);
            for (number, frame) in video.by_ref().enumerate() {
                let frame = frame?;
                if kept.len() == MOST_FRAMES {
                    (kept, step) = (kept.into_iter().step_by(2).collect(), 2 * step);
                }
                kept.extend((number % step == 0).then(|| Self::Frame(frame.grey())));
            }
            shots.extend(kept);
            notes.extend(video.notes);
        }
        Ok(shots)
    }

    /// Its pixels, and what the user should know about their reading.
    pub fn read(&self) -> Result<(GrayImage, Vec<Note>)> {
        match self {
            Self::File(path) => open(path),
            Self::Frame(frame) => Ok((frame.clone(), Vec::new())),
        }
    }
}
