//! Why a loaded model could not be run.

use core::fmt;
use serde::{Deserialize, Serialize};

/// A call that does not suit the model.
// Errors cross the link, so variants are only ever appended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The scratch is too small.
    Scratch {
        /// Its size in bytes.
        have: u32,
        /// The size that would do.
        need: u32,
    },
    /// A row has the wrong number of readings.
    Readings {
        /// The readings given.
        have: u16,
        /// The model's columns.
        need: u16,
    },
    /// A number was given for a nominal column, or a category for a numeric one.
    WrongKind {
        /// The column's index.
        column: u16,
    },
    /// The self-test got another answer than the trainer did.
    SelfTest {
        /// The index of the first input that differed.
        vector: u8,
    },
    /// The model is of another [`Kind`](tinyvote_format::Kind) than this call runs.
    WrongModel,
    /// A frame has no pixels, a side over 8191, or a stride shorter than a row.
    Layout,
    /// A frame's buffer disagrees with its layout.
    FrameLength {
        /// The buffer's size in bytes.
        have: u32,
        /// The stride times the height.
        need: u32,
    },
    /// A frame is not of the size that the detector was prepared for.
    FrameSize {
        /// The width that it was prepared for.
        width: u16,
        /// The height.
        height: u16,
    },
    /// The region is empty or leaves the frame, the smallest size is above the largest, or a
    /// count is out of its range.
    Options,
    /// A tensor is not as long as the input of the model's trunk.
    Tensor {
        /// The values given.
        have: u32,
        /// The input's height times its width times its channels.
        need: u32,
    },
    /// A detector was asked to find objects that are rolled further than it was trained for.
    Tilt {
        /// The degrees that it was trained for.
        most: u8,
    },
    /// A whole frame was given to a model that answers for its regions.
    WholeFrame,
    /// A region of the model leaves the frame, or a line or a zone lies outside it.
    RegionOutside,
    /// A frame is not of the size that the model's regions, lines or zones were drawn on.
    RegionFrame {
        /// The width that they were drawn on.
        width: u16,
        /// The height.
        height: u16,
    },
    /// The model's trigger, lines or zones are malformed.
    Events,
    /// A lesson was asked of a model that does not find novelty.
    NotNovelty,
    /// The device has learnt as many states as it can add.
    ManyStates,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scratch { have, need } => write!(f, "scratch is {have} bytes, this needs {need}"),
            Self::Readings { have, need } => {
                write!(f, "the row has {have} readings, the model takes {need}")
            }
            Self::WrongKind { column } => write!(
                f,
                "reading {column} is a number for a nominal column, or a category for a numeric one"
            ),
            Self::SelfTest { vector } => write!(f, "the self-test fails at vector {vector}"),
            Self::WrongModel => f.write_str("the model is of the wrong kind for this input"),
            Self::Layout => f.write_str(
                "a frame's sides must be from 1 to 8191 pixels, and its stride must hold a row",
            ),
            Self::FrameLength { have, need } => write!(
                f,
                "the frame is {have} bytes, but its size, stride and format make {need}"
            ),
            Self::FrameSize { width, height } => {
                write!(f, "the detector was prepared for {width}x{height} frames")
            }
            Self::Tensor { have, need } => {
                write!(f, "the tensor has {have} values, the model takes {need}")
            }
            Self::Tilt { most } => {
                write!(
                    f,
                    "the model finds objects tilted by {most} degrees at most"
                )
            }
            Self::WholeFrame => f.write_str("the model answers for regions, not for a whole frame"),
            Self::RegionOutside => {
                f.write_str("a region, line or zone of the model leaves the frame")
            }
            Self::RegionFrame { width, height } => {
                write!(
                    f,
                    "the model's regions, lines or zones are for {width}x{height} frames"
                )
            }
            Self::Events => f.write_str("the model's trigger, lines or zones are malformed"),
            Self::NotNovelty => {
                f.write_str("only a model that finds novelty can learn on a device")
            }
            Self::ManyStates => {
                f.write_str("it has learnt 4 states, and to learn another it must start afresh")
            }
            Self::Options => f.write_str(
                "the region must lie in the frame, and sizes and counts must be in their ranges",
            ),
        }
    }
}

impl core::error::Error for Error {}
