//! What can be wrong with a recording.

use crate::base::text::{first_few, printable, shown};
use std::path::PathBuf;
use tinyvote_format::limits::CHANNELS;

/// What is wrong with a recording, or with a folder of them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SignalFault {
    /// The WAV decoder failed, and said this.
    #[error("{}; save it as a WAV file of plain integers or floats", printable(.0))]
    Wav(String),
    /// A WAV file ends before its samples start.
    #[error("it is empty, or ends within its header")]
    CutHeader,
    /// A WAV file was never closed.
    #[error(
        "its header says that it has no samples, as if the recorder was not stopped; repair it, as `ffmpeg -i IN OUT.wav` does"
    )]
    Unfinished,
    /// The file is compressed sound.
    #[error("it is not a WAV or CSV file; convert it, as `ffmpeg -i IN OUT.wav` does")]
    Compressed,
    /// A folder holds no recording.
    #[error("it holds no WAV or CSV file")]
    NoRecordings,
    /// The file has no whole sample.
    #[error("it has no sample with a number in every channel")]
    Empty,
    /// The file has this many channels.
    #[error("it has {0} channels of numbers, and a signal has from 1 to {CHANNELS}")]
    ChannelCount(usize),
    /// The file lacks a channel.
    #[error(
        "its channels are {}, and {} has {}",
        first_few(found),
        other(like),
        first_few(needed)
    )]
    Channels {
        /// Its own.
        found: Vec<String>,
        /// Those that it should have.
        needed: Vec<String>,
        /// The file that has them, or else the model does.
        like: Option<PathBuf>,
    },
    /// The file has another rate.
    #[error(
        "its rate is {found} Hz, and that of {} is {needed} Hz; resample it, so that all have the rate of the device's sensor",
        other(like)
    )]
    Rate {
        /// Its own.
        found: f32,
        /// That which it should have.
        needed: f32,
        /// The file that has it, or else the model does.
        like: Option<PathBuf>,
    },
    /// The recordings pass this limit of values.
    #[error("the recordings make more than {0} values, the limit; give fewer at a time")]
    TooLong(usize),
}

fn other(like: &Option<PathBuf>) -> String {
    like.as_deref().map_or("the model".into(), shown)
}
