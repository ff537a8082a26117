//! The requests and replies, and the values that they carry.

use crate::{layout::header::CRC, model::Model, values::Reading};
use serde::{Deserialize, Serialize};

/// The version of this protocol. Appending a message does not change it.
pub const LINK_VERSION: u16 = 1;

/// The most bytes of a model, an input or a result that one message carries.
pub const MAX_DATA: usize = 128;

/// The most bytes of events in one reply.
pub const MAX_RECORDS: usize = 120;

/// What a PC asks of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request<'a> {
    /// Opens a conversation. Answered by [`Reply::Hello`], whatever the version.
    Hello {
        /// The PC's [`LINK_VERSION`].
        link_version: u16,
    },
    /// Answered by [`Reply::Info`].
    Info,
    /// Starts an upload into the spare slot.
    Begin {
        /// The size of the model file.
        length: u32,
    },
    /// Continues the upload.
    Write {
        /// Where `bytes` lie in the model file.
        offset: u32,
        /// At most [`MAX_DATA`] bytes.
        bytes: &'a [u8],
    },
    /// Checks and self-tests the upload, and puts it on trial.
    Finish {
        /// At most [`MAX_DATA`] bytes for the application to check the upload against, or none.
        signature: &'a [u8],
    },
    /// Keeps the model on trial across resets.
    Confirm,
    /// Goes back to the model before the active one.
    Rollback,
    /// Reads the active model's file from `offset`. Answered by [`Reply::Bytes`].
    ReadModel {
        /// Where to start.
        offset: u32,
    },
    /// Puts bytes into the work buffer.
    Load {
        /// Where they go.
        offset: u32,
        /// At most [`MAX_DATA`] bytes.
        bytes: &'a [u8],
    },
    /// Reads the work buffer from `offset`. Answered by [`Reply::Bytes`].
    ReadWork {
        /// Where to start.
        offset: u32,
    },
    /// Runs the active model on the start of the work buffer. Answered by [`Reply::Output`].
    Run {
        /// The model that the PC expects to be active.
        model_id: u32,
        /// What the PC loaded.
        input: Span,
        /// What to do with it.
        job: Job,
    },
    /// Captures the grey frame that the model would see. Answered by [`Reply::Snapshot`].
    Snapshot,
    /// Answered by [`Reply::Key`]. A device without a key does not know this request.
    Key,
    /// Reads the sensors. Answered by [`Reply::Output`]: a name and an `f32` for each.
    Sample,
    /// Has the camera application take its next frame now, and leave it in the work buffer.
    /// Answered by [`Reply::Bytes`], which describe the frame and what was found in it.
    Look {
        /// Whether to take it in colour, even if the model needs none.
        colour: bool,
    },
    /// Asks for a fresh [`Challenge`]. Answered by [`Reply::Bytes`]. A device without a key does not
    /// know this request.
    Challenge,
    /// Answers the challenge of the request before. The device then gives what it keeps for its
    /// owner, until a `Hello` or a request that does not have the next sequence number.
    Unlock {
        /// The Ed25519 signature of the challenge's [`unlock_message`].
        signature: &'a [u8],
    },
    /// Answered by [`Reply::Access`].
    Access,
    /// Acknowledges events, and asks for the next. Answered by [`Reply::Events`], also on a locked device.
    Events {
        /// The `run` of the last reply, or anything before the first.
        run: u32,
        /// Its `next`, or zero before the first.
        received: u32,
    },
    /// Takes the oldest samples that a stream has buffered. Answered by [`Reply::Samples`].
    Samples,
    /// Has the device learn what is ordinary. Answered by [`Reply::Learning`].
    Learn(Order),
    /// Reads what its store has learnt, from `offset`. Answered by [`Reply::Bytes`].
    ReadLearnt {
        /// Where to start.
        offset: u32,
    },
}

/// A step of a lesson. A device with a key takes all but `Ask` from its owner alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Order {
    /// Changes nothing.
    Ask,
    /// Starts a lesson, which a `Hello` or a change of the store drops.
    Begin {
        /// Whether it is to replace all that the device knows.
        is_afresh: bool,
        /// Whether its examples are those of the PC's jobs, and not of the device's sensor.
        is_shown: bool,
    },
    /// Ends the lesson, and stores it.
    Keep,
    /// Goes back to the model as it was shipped.
    Forget,
}

/// How far a lesson has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The rows, windows or frames that it has taken.
    pub examples: u32,
    /// Those that it still wants, for the model's rate of false alarms. At 0 it has seen enough. The
    /// count starts again whenever the device senses something quite new.
    pub wanted: u32,
}

/// Random bytes that a device wants signed.
pub type Challenge = [u8; 16];

/// The parts of what is signed in answer to `challenge`. It neither starts nor ends as a model's
/// signed bytes do, so neither signature can pass for the other.
pub fn unlock_message(challenge: &Challenge) -> [&[u8]; 3] {
    [b"tinyvote challenge ", challenge, b" answered"]
}

/// Who may have something of a device's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Access {
    /// Whoever reaches the port.
    Open,
    /// Only the owner of its key, who has not answered a challenge.
    Locked,
    /// Only the owner of its key, who has.
    Unlocked,
    /// Nobody.
    Withheld,
}

/// What a device does with an input. The output is a run of postcard values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Job {
    /// Rows of [`pack`]ed readings in; a `Decision` a row out.
    ClassifyRows,
    /// Rows of [`pack`]ed readings in; a [`RowCost`] a row out.
    BenchRows,
    /// A frame in; its decision out, or one for each of the model's regions.
    ClassifyFrame,
    /// A frame in; its boxes out.
    Detect,
    /// A frame in; the instructions that skipping it as still takes, out.
    BenchStill,
    /// Rows of a byte a column in; a `Decision` and its instructions a row out.
    BenchBytes,
    /// A trunk's input tensor in; out, the same as for a frame.
    ClassifyTensor,
    /// A byte of tilt in degrees and then a frame in; its boxes out, each with its class.
    DetectTilted,
    /// Samples in, each value a postcard `i32`; a `Decision` and an optional [`RowCost`] out, for each
    /// of up to 16 windows.
    ClassifySamples,
}

/// A device's answer. On the wire it is the `Ok` of a `Result` whose `Err` says why it refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reply<'a> {
    /// The device's versions.
    Hello {
        /// Its [`LINK_VERSION`].
        link_version: u16,
        /// The version of the model format that it reads.
        format_version: u16,
    },
    /// The request was carried out.
    Done,
    /// What the device is and holds.
    Info {
        /// The board's name.
        board: &'a str,
        /// Its models, limits and counters.
        status: Status,
    },
    /// [`MAX_DATA`] bytes, or as many as are left.
    Bytes(&'a [u8]),
    /// A job's output is in the work buffer.
    Output {
        /// Where it starts.
        offset: u32,
        /// What is there.
        span: Span,
    },
    /// A grey frame is at the start of the work buffer, row after row.
    Snapshot {
        /// Pixels a row.
        width: u16,
        /// Rows.
        height: u16,
        /// What is there.
        span: Span,
    },
    /// Whose models the device runs.
    Key {
        /// Their Ed25519 public key.
        key: &'a [u8],
        /// The lowest release number that it still takes.
        oldest_release: u32,
    },
    /// What the device gives, and to whom.
    Access {
        /// Its frames, its readings and its work buffer.
        snapshots: Access,
        /// Its model's file.
        downloads: Access,
    },
    /// The oldest events that have not been acknowledged.
    Events {
        /// A number that changes when the device is reset.
        run: u32,
        /// What acknowledges these.
        next: u32,
        /// A run of postcard [`Record`](super::Record)s, in at most [`MAX_RECORDS`] bytes.
        records: &'a [u8],
    },
    /// Samples that follow each other, and those of the last such reply.
    Samples {
        /// The samples a second.
        rate: u32,
        /// The values in each.
        channels: u8,
        /// Whether some were lost after these.
        gap: bool,
        /// Little-endian `i16`s, in at most [`MAX_DATA`] bytes. There are none if none was waiting.
        values: &'a [u8],
    },
    /// What a device has learnt, and is learning.
    Learning {
        /// The lesson that is under way, if one is.
        lesson: Option<Progress>,
        /// What its store holds beside the active model.
        learnt: Span,
    },
}

/// A device's models, limits and counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// The model that runs.
    pub active: Option<Stored>,
    /// Whether a reset would drop the active model.
    pub on_trial: bool,
    /// The model that a rollback would bring back.
    pub previous: Option<Stored>,
    /// The only fingerprint that this firmware accepts, if it insists on one.
    pub fingerprint: Option<u32>,
    /// The largest model file that a slot holds.
    pub max_model_bytes: u32,
    /// The size of the work buffer, which holds input, scratch and output.
    pub work_bytes: u32,
    /// The deepest that the stack has been since reset, if the board measures it.
    pub peak_stack_bytes: Option<u32>,
    /// Packets dropped as damaged since reset.
    pub damaged_frames: u32,
    /// Requests refused since reset.
    pub refused_requests: u32,
}

/// A model in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    /// The size of its file.
    pub length: u32,
    /// Its [`Model::id`].
    pub id: u32,
}

impl Stored {
    /// Describes `model`.
    pub fn of(model: &Model) -> Self {
        Self {
            length: model.bytes().len() as u32,
            id: model.id(),
        }
    }
}

/// The length and CRC-32 of bytes that travel in several messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// How many bytes.
    pub length: u32,
    /// Their checksum.
    pub crc: u32,
}

impl Span {
    /// Describes `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self {
            length: bytes.len() as u32,
            crc: CRC.checksum(bytes),
        }
    }
}

/// The instructions that one row took.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowCost {
    /// From raw readings to the encoded input.
    pub encode: u32,
    /// From the encoded input to the decision.
    pub decide: u32,
}

/// The most bytes that a job puts out for one row.
pub const MAX_ROW_OUTPUT: usize = 16;

/// The most windows of one job.
#[doc(hidden)]
pub const MAX_WINDOWS: usize = 16;
/// The most bytes that it puts out for each.
#[doc(hidden)]
pub const MAX_WINDOW_OUTPUT: usize = 24;

/// Splits one value of a sample off the front of `input`.
#[doc(hidden)]
#[inline(always)]
pub fn take_sample(input: &mut &[u8]) -> Option<i32> {
    let unzigzag = |bits: u32| (bits >> 1) as i32 ^ -((bits & 1) as i32);
    // Most samples take a byte or two, and postcard's loop costs more than keeping one does.
    let (value, rest) = match *input {
        [low @ ..128, rest @ ..] => (unzigzag((*low).into()), rest),
        [low, high @ ..128, rest @ ..] => (
            unzigzag(u32::from(*low & 127) | u32::from(*high) << 7),
            rest,
        ),
        longer => postcard::take_from_bytes(longer).ok()?,
    };
    *input = rest;
    Some(value)
}

/// Categories hide among the NaNs, which no number needs.
const CATEGORY: u32 = 0xFFFF_0000;
const MISSING: u32 = 0x7FC0_0000;

/// A reading as a little-endian word: an `f32`, `0xFFFF_0000` plus a category, or NaN for missing.
///
/// A device encodes these words where they lie, as it does a slice of `f32`.
pub fn pack(reading: Reading) -> [u8; 4] {
    match reading {
        Reading::Number(number) if !number.is_nan() => number.to_bits(),
        Reading::Category(index) => CATEGORY | u32::from(index),
        _ => MISSING,
    }
    .to_le_bytes()
}

/// The inverse of [`pack`].
#[inline]
pub fn unpack(cell: [u8; 4]) -> Reading {
    match u32::from_le_bytes(cell) {
        MISSING => Reading::Missing,
        word @ CATEGORY.. => Reading::Category(word as u16),
        word => Reading::Number(f32::from_bits(word)),
    }
}
