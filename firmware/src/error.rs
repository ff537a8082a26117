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
        }
    }
}

impl core::error::Error for Error {}
