//! Why a store refused.

use crate::run::lesson::FEWEST_EXAMPLES;
use core::fmt;
use serde::{Deserialize, Serialize};

/// Why a store refused. It travels over the link, so variants are only ever appended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The flash is not two slots of whole pages.
    Geometry,
    /// The flash driver failed, or what was written did not read back.
    Flash,
    /// The model does not fit a slot.
    TooLarge {
        /// The model's size.
        length: u32,
        /// The largest that fits.
        capacity: u32,
    },
    /// No update is under way.
    NotBegun,
    /// A piece was skipped or repeated.
    OutOfOrder {
        /// The offset of the next piece.
        expected: u32,
    },
    /// A piece runs past the length that the update began with.
    PastTheEnd {
        /// That length.
        length: u32,
    },
    /// Some of the file is still to come.
    Incomplete {
        /// The file's size.
        length: u32,
        /// How much has arrived.
        written: u32,
    },
    /// The file does not load.
    Model(tinyvote_format::Error),
    /// The model's inputs or classes are not those that this firmware was written for.
    Fingerprint {
        /// The firmware's.
        expected: u32,
        /// The model's.
        found: u32,
    },
    /// The model needs more scratch than this firmware has.
    Ram {
        /// The model's need, in bytes.
        needed: u32,
        /// The firmware's scratch, in bytes.
        available: u32,
    },
    /// The model failed its self-test.
    SelfTest(crate::error::Error),
    /// There is nothing to confirm.
    NothingOnTrial,
    /// There is nothing to roll back to.
    NoPrevious,
    /// The store has a key, and the model has no signature.
    Unsigned,
    /// The model was signed with another key, or changed since.
    Signature,
    /// The model is signed, with too low a release number.
    Older {
        /// The model's.
        release: u32,
        /// The lowest that the store takes.
        oldest: u32,
    },
    /// The lesson is not for the active model, or that is on trial.
    OtherLesson,
    /// The lesson has too few examples to set a threshold by.
    FewExamples {
        /// Those that it has.
        examples: u32,
    },
    /// The model's slot has no room for what is learnt.
    NoRoom {
        /// Its bytes.
        needed: u32,
        /// The most that fit.
        available: u32,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Geometry => f.write_str("the store must be two slots of whole flash pages"),
            Self::Flash => f.write_str("the flash failed to erase or write"),
            Self::TooLarge { length, capacity } => {
                write!(f, "the model is {length} bytes and a slot holds {capacity}")
            }
            Self::NotBegun => f.write_str("no update is under way; was the device reset?"),
            Self::OutOfOrder { expected } => {
                write!(f, "the next piece of the update starts at byte {expected}")
            }
            Self::PastTheEnd { length } => {
                write!(f, "the update is longer than the {length} bytes announced")
            }
            Self::Incomplete { length, written } => {
                write!(f, "only {written} of the update's {length} bytes arrived")
            }
            Self::Model(error) => error.fmt(f),
            Self::Fingerprint { expected, found } => write!(
                f,
                "the firmware expects inputs and classes with fingerprint {expected:08x} and the model has {found:08x}"
            ),
            Self::Ram { needed, available } => write!(
                f,
                "the model needs {needed} bytes of scratch and the firmware has {available}"
            ),
            Self::SelfTest(error) => error.fmt(f),
            Self::NothingOnTrial => f.write_str("no model is on trial; was the device reset?"),
            Self::NoPrevious => f.write_str("there is no previous model to go back to"),
            Self::OtherLesson => {
                f.write_str("the lesson is not for the active model, or that is still on trial")
            }
            Self::FewExamples { examples } => write!(
                f,
                "a lesson needs {FEWEST_EXAMPLES} examples or more, and this one has {examples}"
            ),
            Self::NoRoom { needed, available } => write!(
                f,
                "what it learns takes {needed} bytes, and the model's slot has room for {available}"
            ),
            Self::Unsigned => f.write_str("the model is not signed"),
            Self::Signature => {
                f.write_str("the model was signed with another key, or has been changed since")
            }
            Self::Older { release, oldest } => {
                write!(
                    f,
                    "the model is release {release}, and none below {oldest} is taken"
                )
            }
        }
    }
}

impl core::error::Error for Error {}
