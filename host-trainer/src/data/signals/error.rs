//! What can be wrong with a recording.

use crate::base::text::{counted, first_few, printable, quoted, shown};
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
    /// A WAV file's samples have this peak, where full scale is one.
    #[error(
        "its samples peak at {0:e} times full scale, so 16 bits would keep little of them; scale floats to lie from -1 to 1, or save 16-bit integers"
    )]
    Scale(f32),
    /// One channel is needed, and the file's two are each other's opposite.
    #[error(
        "one channel is needed, and its two would cancel each other if they were mixed; save one of them"
    )]
    Cancels,
    /// The file is a table among WAV files, and does not hold sound.
    #[error(
        "it is among WAV files, and is not a table of 16-bit samples alone; move it out of the folder"
    )]
    NotSound,
    /// The column of times does not say its unit, and its steps fit several.
    #[error(
        "its column {} rises by {step} a row, which may be in more than one unit of time; put the unit in its name, as in time_ms or time_s",
        quoted(column)
    )]
    TimeUnit {
        /// Its name.
        column: String,
        /// Its usual step.
        step: f64,
    },
    /// The file lacks a channel that another has.
    #[error("it lacks the channel {}, which {} has", quoted(channel), other(like))]
    Lacks {
        /// The channel.
        channel: String,
        /// The file that has it, or else the model does.
        like: Option<PathBuf>,
    },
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
    /// The file has another number of channels.
    #[error(
        "it has {}, and {} has {}",
        counted(*found, "channel"),
        other(like),
        first_few(needed)
    )]
    Channels {
        /// Its own.
        found: usize,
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
    /// This line of a label file, with this text, is no label.
    #[error(
        "line {} is {}; a label is a start and a later end in seconds, and a name, with tabs between them",
        .0, quoted(.1)
    )]
    Label(usize, String),
    /// This line of a label file is not UTF-8.
    #[error("line {0} is not UTF-8; save the labels as that")]
    LabelEncoding(usize),
    /// A label lies beyond the end of its recording.
    #[error(
        "the label in line {line} starts after its recording, which lasts {seconds:.2} seconds"
    )]
    LabelBeyond {
        /// Its line.
        line: usize,
        /// The length of the recording.
        seconds: f64,
    },
    /// The file has labels in seconds, and no rate.
    #[error("its labels are in seconds, and it does not say its rate")]
    LabelsNeedRate,
    /// Training needs the name of each label.
    #[error("a label has no name, and others do; name it after its class")]
    UnnamedLabel,
    /// A label is none of these classes, which are a model's.
    #[error("the label {} is none of the model's classes, {}", quoted(.0), first_few(.1))]
    UnknownLabel(String, Vec<String>),
    /// Two labels barely differ.
    #[error("its labels {} and {} may be one class or two; spell them alike, or further apart", quoted(&.0[0]), quoted(&.0[1]))]
    TwinLabels([String; 2]),
    /// No label marks any sample.
    #[error("no label marks a stretch of it")]
    NoStretches,
    /// The recordings pass this limit of values.
    #[error("the recordings make more than {0} values, the limit; give fewer at a time")]
    TooLong(usize),
}

fn other(like: &Option<PathBuf>) -> String {
    like.as_deref().map_or("the model".into(), shown)
}
