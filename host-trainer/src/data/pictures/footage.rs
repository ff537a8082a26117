//! Frames in the order of time: a video, or a folder of pictures.

use super::options::Options;
use super::picture::Picture;
use super::video::{Video, is_video};
use crate::base::error::{OptionFault, Result};
use crate::data::note::Note;
use std::path::{Path, PathBuf};
use std::{mem, time::Duration, vec};

/// Says when each frame was taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameClock {
    pub fps: f64,
}

impl FrameClock {
    /// `why` ends the message if the rate is missing.
    pub fn new(fps: Option<f64>, why: &str) -> Result<Self, OptionFault> {
        let fps = fps.unwrap_or(f64::NAN);
        let expected = format!("the frames a second, such as 5{why}");
        OptionFault::check((1e-6..1e6).contains(&fps), "fps", expected).map(|()| Self { fps })
    }

    /// Rounded up, so that frame 30 of 30 a second is not short of a second.
    pub fn period_ns(self) -> u64 {
        (1e9 / self.fps).ceil() as u64
    }

    /// The time of the frame with this number, from 0.
    pub fn time(self, frame: usize) -> Duration {
        Duration::from_nanos(self.period_ns().saturating_mul(frame as u64))
    }
}

/// One frame, and where it came from.
pub(crate) struct Taken {
    pub file: PathBuf,
    /// Its number in a video, from 0.
    pub frame: Option<usize>,
    pub picture: Picture,
}

enum Source {
    Video(Box<Video>, usize),
    Files(vec::IntoIter<PathBuf>, Options),
}

/// The frames of a Y4M file, of such a stream on standard input, or of a folder by name.
pub(crate) struct Footage {
    /// The video, or each picture.
    pub files: Vec<PathBuf>,
    source: Source,
    notes: Vec<Note>,
}

impl Footage {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        if path == "-" || is_video(path) {
            return Ok(Self {
                files: vec![path.into()],
                source: Source::Video(Video::open(path, options)?.into(), 0),
                notes: Vec::new(),
            });
        }
        if path.is_file() {
            // Or a file that is no picture would first be asked for its rate.
            options.open(path)?;
        }
        let (files, notes) = options.list(&[path.into()])?;
        Ok(Self {
            source: Source::Files(files.clone().into_iter(), options.clone()),
            files,
            notes,
        })
    }

    /// Its clock, at `fps` or else at a video's own rate. `why` says why a folder needs one.
    pub fn clock(&self, fps: Option<f64>, why: &str) -> Result<FrameClock, OptionFault> {
        match &self.source {
            _ if fps.is_some() => FrameClock::new(fps, ""),
            Source::Video(video, _) => FrameClock::new(video.fps, ": the video does not say"),
            Source::Files(..) => FrameClock::new(None, why),
        }
    }

    /// Its frames, or 0 if only its end will tell.
    pub fn length(&self) -> usize {
        match self.source {
            Source::Video(..) => 0,
            Source::Files(..) => self.files.len(),
        }
    }

    /// What the user should know, once the frames have ended.
    pub fn notes(&mut self) -> Vec<Note> {
        mem::take(match &mut self.source {
            Source::Video(video, _) => &mut video.notes,
            Source::Files(..) => &mut self.notes,
        })
    }
}

/// Why the rate of a folder must be given, for [`Footage::clock`].
pub(crate) const FOLDERS_DO_NOT_SAY: &str = ": pictures do not say";

impl Iterator for Footage {
    type Item = Result<Taken>;

    fn next(&mut self) -> Option<Result<Taken>> {
        let (file, frame, picture) = match &mut self.source {
            Source::Video(video, next) => {
                let frame = mem::replace(next, *next + 1);
                (self.files[0].clone(), Some(frame), video.next()?)
            }
            Source::Files(files, options) => {
                let file = files.next()?;
                let picture = options.open(&file);
                (file, None, picture)
            }
        };
        Some(picture.map(|picture| Taken {
            file,
            frame,
            picture,
        }))
    }
}
