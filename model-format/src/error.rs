//! Why a file is refused.

use core::fmt;
use serde::{Deserialize, Serialize};

/// The tags of the sections that a build may leave out.
pub const TRUNK: u8 = 7;
pub const SIGNAL: u8 = 8;
pub const NUMBER: u8 = 9;
pub const NOVELTY: u8 = 10;
pub const REGIONS: u8 = 13;
pub const PATCHES: u8 = 14;
pub const LEARNT: u8 = 15;
pub const JUDGE: u8 = 17;
pub const SINGLE_SHOT: u8 = 19;

/// Why bytes are not a model that this release can run.
// Errors cross the link, so variants are only ever appended, here and in `Part`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start as a model file does.
    NotAModel,
    /// The file has a format version that this release does not know.
    Version(u16),
    /// The file is shorter than its header says.
    Truncated {
        /// The bytes given.
        have: u32,
        /// The bytes that the file should have.
        need: u32,
    },
    /// The CRC does not match the contents.
    Checksum,
    /// The file needs a section, with this tag, that this release does not know.
    UnknownSection(u8),
    /// The checksum is right, but this part is absent, repeated or inconsistent.
    Malformed(Part),
}

/// A part of a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Part {
    /// The header or the list of sections.
    Sections,
    /// The names of columns, categories and classes.
    Names,
    /// The encoding of the inputs.
    Inputs,
    /// The settings of a vote.
    Vote,
    /// The networks of a vote.
    Networks,
    /// The rules of a vote.
    Rules,
    /// The self-test.
    SelfTest,
    /// A detector's stages, outputs or scan settings.
    Cascade,
    /// The layers of a convolutional or imported network.
    Trunk,
    /// The trigger, or the lines and zones.
    Events,
}

impl Part {
    /// Fails with `Malformed(self)` unless `holds`.
    pub(crate) fn require(self, holds: bool) -> Result<(), Error> {
        if holds {
            Ok(())
        } else {
            Err(Error::Malformed(self))
        }
    }
}

impl From<Part> for Error {
    fn from(part: Part) -> Self {
        Self::Malformed(part)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAModel => f.write_str("not a tinyvote model"),
            Self::Version(version) => {
                write!(
                    f,
                    "the model has format version {version}; update tinyvote to read it"
                )
            }
            Self::Truncated { have, need } => {
                write!(f, "the model is cut short: {have} of {need} bytes")
            }
            Self::Checksum => f.write_str("the model is damaged: its checksum does not match"),
            Self::UnknownSection(TRUNK) => f.write_str(
                "the model has convolutions or was imported; build the firmware with its feature \"conv\"",
            ),
            Self::UnknownSection(SIGNAL) => f.write_str(
                "the model takes a signal; build the firmware with its feature \"signal\"",
            ),
            Self::UnknownSection(LEARNT) => f.write_str(
                "the model holds what a device has learnt; build the firmware with its feature \"learn\"",
            ),
            Self::UnknownSection(NUMBER | NOVELTY) => f.write_str(
                "the model gives a number or finds novelty; build the firmware with its feature \"heads\"",
            ),
            Self::UnknownSection(REGIONS) => f.write_str(
                "the model has regions; build the firmware with its feature \"regions\"",
            ),
            Self::UnknownSection(JUDGE) => f.write_str(
                "the detector has a judge; build the firmware with its feature \"judge\"",
            ),
            Self::UnknownSection(SINGLE_SHOT) => f.write_str(
                "the detector is single-shot; build the firmware with its feature \"single-shot\"",
            ),
            Self::UnknownSection(tag) => {
                write!(
                    f,
                    "the model needs section {tag}; update tinyvote to run it"
                )
            }
            Self::Malformed(part) => write!(f, "the model is malformed, in its part {part:?}"),
        }
    }
}

impl core::error::Error for Error {}
