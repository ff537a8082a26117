//! What can be wrong with a video.

use crate::base::text::quoted;

/// What is wrong with a Y4M file or stream.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VideoFault {
    /// It does not start as Y4M does.
    #[error("it is not a Y4M video")]
    NotY4m,
    /// It ends before its first frame does.
    #[error("it holds no whole frame")]
    NoFrames,
    /// Its first line is damaged.
    #[error("its Y4M header does not give a width, a height and a frame rate that can be read")]
    Header,
    /// Its pixels are of this kind, which is not read.
    #[error("its pixel format is {}; convert it to mono, 420, 422 or 444", quoted(.0))]
    Pixels(String),
    /// The frame of this number, from 0, is not where the header puts it.
    #[error(
        "frame {0} does not start where it should, so the video is damaged, or its size changes"
    )]
    Frame(usize),
}
