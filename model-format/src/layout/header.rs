//! The fixed header and the list of sections.
//!
//! ```text
//! 0      4         6     8        12       16
//! | magic | version | zero | length | CRC-32 | (tag: u8, payload: bytes) ...
//! ```

use crate::error::{Error, Part};
use crate::limits;
use core::ops::Range;

/// The version of the file format that this release writes.
pub const FORMAT_VERSION: u16 = 1;
/// The first bytes of every file.
pub const MAGIC: [u8; 4] = *b"TVM\x1a";
/// The size of the header.
pub const SIZE: usize = 16;
/// Where the version lies.
pub const VERSION: Range<usize> = 4..6;
/// Where the length of the whole file lies.
pub const LENGTH: Range<usize> = 8..12;
/// Where the checksum of all other bytes lies.
pub const CHECKSUM: Range<usize> = 12..16;
/// The CRC-32 of zip and Ethernet.
pub static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// The tags of the sections, which appear in rising order.
pub mod tag {
    /// Names of the classes, columns and categories.
    pub const NAMES: u8 = 1;
    /// The encoding of a table's columns.
    pub const COLUMNS: u8 = 2;
    /// The width and height, a byte each, of the picture whose pixels are the columns.
    pub const IMAGE: u8 = 3;
    /// A classifier's vote.
    pub const VOTE: u8 = 4;
    /// A detector's cascade.
    pub const CASCADE: u8 = 5;
    /// The self-test.
    pub const SELF_TEST: u8 = 6;
    /// The layers whose outputs are the columns, or a single-shot detector's boxes.
    pub const TRUNK: u8 = crate::error::TRUNK;
    /// The windows and features of a stream of samples.
    pub const SIGNAL: u8 = crate::error::SIGNAL;
    /// The scale of the number that the vote gives.
    pub const NUMBER: u8 = crate::error::NUMBER;
    /// The boxes around the ordinary examples.
    pub const NOVELTY: u8 = crate::error::NOVELTY;
    /// The numbers that stand for missing readings in a table's columns.
    pub const MARKERS: u8 = 11;
    /// It is empty, and says that a trunk's outputs are the whole answer.
    pub const OUTPUTS: u8 = 12;
    /// The parts of a frame that a classifier answers for.
    pub const REGIONS: u8 = crate::error::REGIONS;
    /// The grid of a trunk's outputs, each patch of which is a row.
    pub const PATCHES: u8 = crate::error::PATCHES;
    /// The ordinary states that a device has learnt.
    pub const LEARNT: u8 = crate::error::LEARNT;
    /// What a detector's scan leaves out.
    pub const SHORTCUTS: u8 = 16;
    /// The network that has the last word on a detector's boxes.
    pub const JUDGE: u8 = crate::error::JUDGE;
    /// A byte of degrees, and the cascade for objects that are rolled by up to that much.
    pub const TILTED: u8 = 18;
    /// What makes the trunk a detector.
    pub const SINGLE_SHOT: u8 = crate::error::SINGLE_SHOT;
    /// A reader skips an unknown section from this tag up, and refuses one below it.
    pub(crate) const FIRST_OPTIONAL: u8 = 128;
    /// Where the model came from.
    pub const PROVENANCE: u8 = 128;
    /// An index of the vote's rules.
    pub const INDEX: u8 = 129;
    /// When a class starts and ends.
    pub const TRIGGER: u8 = 130;
    /// A detector's lines and zones.
    pub const PLACES: u8 = 131;
    /// The ordinary examples for each one that may be called novel, as a `u32`.
    pub const RATE: u8 = 132;
    /// The signature of all that comes before.
    pub const SIGNATURE: u8 = 255;
}

/// The checksum that a file with this header and body should carry.
pub fn checksum(header: &[u8; SIZE], body: &[u8]) -> u32 {
    let mut digest = CRC.digest();
    digest.update(&header[..CHECKSUM.start]);
    digest.update(body);
    digest.finalize()
}

/// The payload of the section with this tag, in a `file` that has loaded before.
#[inline(never)]
pub fn section(file: &[u8], wanted: u8) -> Option<&[u8]> {
    let mut rest = file.get(SIZE..)?;
    loop {
        let ((tag, payload), after): ((u8, &[u8]), _) = postcard::take_from_bytes(rest).ok()?;
        if tag == wanted {
            return Some(payload);
        }
        rest = after;
    }
}

/// A file whose header and checksum are right.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    /// The whole file, without whatever followed it.
    pub bytes: &'a [u8],
    /// Its checksum.
    pub checksum: u32,
}

impl<'a> File<'a> {
    /// Checks the file at the start of `bytes`.
    pub fn check(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(Error::NotAModel);
        }
        let truncated = |need: usize| Error::Truncated {
            have: bytes.len() as u32,
            need: need as u32,
        };
        let header: &[u8; SIZE] = bytes.first_chunk().ok_or(truncated(SIZE))?;
        let field = |at: Range<usize>| header[at].iter().rfold(0, |n, &b| n << 8 | u32::from(b));
        let version = field(VERSION) as u16;
        if version != FORMAT_VERSION {
            return Err(Error::Version(version));
        }
        let length = field(LENGTH) as usize;
        Part::Sections.require((SIZE..=limits::MODEL_BYTES).contains(&length))?;
        let bytes = bytes.get(..length).ok_or(truncated(length))?;
        let body = bytes.get(SIZE..).ok_or(Part::Sections)?;
        let checksum = checksum(header, body);
        if checksum != field(CHECKSUM) {
            return Err(Error::Checksum);
        }
        Part::Sections.require(field(VERSION.end..LENGTH.start) == 0)?;
        Ok(Self { bytes, checksum })
    }

    /// The payload of the section with this tag, in a file whose sections have been checked.
    pub(crate) fn section(&self, wanted: u8) -> Option<&'a [u8]> {
        section(self.bytes, wanted)
    }

    /// Calls `visit` with the tag and payload of each section.
    pub fn sections(
        &self,
        mut visit: impl FnMut(u8, &'a [u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut rest, mut last) = (self.bytes.get(SIZE..).ok_or(Part::Sections)?, 0);
        while !rest.is_empty() {
            let ((tag, payload), after): ((u8, &[u8]), _) =
                postcard::take_from_bytes(rest).map_err(|_| Part::Sections)?;
            Part::Sections.require(tag > last)?;
            visit(tag, payload)?;
            (rest, last) = (after, tag);
        }
        Ok(())
    }
}
