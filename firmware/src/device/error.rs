//! Why a device refused a request.

use crate::store;
use core::fmt;
use serde::{Deserialize, Serialize};

/// Why a device refused a request. It travels over the link, so variants are only ever appended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The request is from a later version.
    UnknownRequest,
    /// The store refused.
    Store(store::Error),
    /// [`Board::approve`](super::Board::approve) refused.
    Vetoed,
    /// The store is empty.
    NoModel,
    /// The active model is not the one that the PC expects.
    OtherModel {
        /// The active model's ID.
        held: u32,
    },
    /// The work buffer is too small.
    Ram {
        /// What the request needs, in bytes.
        needed: u32,
        /// The size of the buffer.
        available: u32,
    },
    /// The work buffer does not hold what the PC says it loaded.
    InputChanged,
    /// The model refused the input.
    Input(crate::error::Error),
    /// The input is not of the job's kind, or not a whole number of rows.
    InputShape,
    /// The board cannot count instructions.
    NoCounter,
    /// The board has no camera.
    NoCamera,
    /// The camera gave no frame.
    CameraFailed,
    /// [`Board::withholds`](super::Board::withholds) this.
    Withheld(Secret),
    /// The board gives no readings.
    NoSensors,
    /// The camera gave no frame to `Look`, for this reason.
    Camera(crate::sensor::camera::Error),
    /// The store has a key, and the PC has not answered a challenge with it.
    Locked(Secret),
    /// [`Board::random`](super::Board::random) gave nothing to make a challenge of.
    NoRandom,
    /// The answer is not the key's, or not to the last challenge.
    WrongAnswer,
    /// No lesson is under way.
    NoLesson,
}

/// What a board may keep from the link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Secret {
    /// What its camera and sensors see. Frames lie in the work buffer, so this closes that too,
    /// and a PC cannot run the model on inputs of its own.
    Snapshots,
    /// The model's file.
    Downloads,
    /// Teaching it what is ordinary, and making it forget. A board with a key cannot share this.
    Lessons,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::UnknownRequest => f.write_str("its firmware is too old for this request"),
            Self::Store(error) => error.fmt(f),
            Self::Vetoed => f.write_str("its application vetoed the model"),
            Self::NoModel => f.write_str("it holds no model"),
            Self::OtherModel { held } => write!(f, "it now holds another model, {held:08x}"),
            Self::Ram { needed, available } => write!(
                f,
                "this needs {needed} bytes of RAM and its work buffer has {available}"
            ),
            Self::InputChanged => {
                f.write_str("the input was overwritten before it was used; was the device reset?")
            }
            Self::Input(error) => error.fmt(f),
            Self::InputShape => f.write_str("the input is not of the kind that the model takes"),
            Self::NoCounter => f.write_str("it cannot count instructions"),
            Self::NoCamera => f.write_str("it has no camera"),
            Self::CameraFailed => f.write_str("its camera gave no frame"),
            Self::Withheld(Secret::Snapshots) => {
                f.write_str("its firmware has snapshots and the work buffer switched off")
            }
            Self::Withheld(Secret::Downloads) => {
                f.write_str("its firmware has downloads of the model switched off")
            }
            Self::Locked(Secret::Snapshots) => f.write_str(
                "it is locked, and only the owner of its key gets frames and readings or runs its model",
            ),
            Self::Locked(Secret::Downloads) => {
                f.write_str("it is locked, and only the owner of its key gets its model")
            }
            Self::Withheld(Secret::Lessons) => {
                f.write_str("its firmware has learning over the link switched off")
            }
            Self::Locked(Secret::Lessons) => {
                f.write_str("it is locked, and only the owner of its key may teach it")
            }
            Self::NoLesson => f.write_str(
                "no lesson is under way; was the device reset, or its work buffer used?",
            ),
            Self::NoRandom => f.write_str(
                "it cannot be unlocked, since its firmware has no random numbers for a challenge",
            ),
            Self::WrongAnswer => f.write_str("it stays locked, since it has another key"),
            Self::Camera(cause) => write!(f, "{}: {cause}", Self::CameraFailed),
            Self::NoSensors => f.write_str("its firmware gives no readings"),
        }
    }
}

impl core::error::Error for Error {}

impl From<crate::error::Error> for Error {
    fn from(error: crate::error::Error) -> Self {
        Self::Input(error)
    }
}
