//! One message on the wire.
//!
//! ```text
//! 00 | COBS( sequence: varint | body: postcard | CRC-32 of both: u32 LE ) | 00
//! ```
//!
//! The first zero cuts off whatever noise came before.

use super::MAX_DATA;
use crate::layout::header::CRC;
use postcard::ser_flavors::{Cobs, Flavor, Slice};
use serde::{Deserialize, Serialize};

/// The longest frame, with both zeros.
pub const MAX_FRAME: usize = MAX_DATA + 24;

/// Writes the frame for `body` to the start of `buffer`, and returns its length.
///
/// Gives `None` if the body is too long.
pub fn encode(sequence: u32, body: &impl Serialize, buffer: &mut [u8; MAX_FRAME]) -> Option<usize> {
    let [opening, rest @ ..] = buffer;
    *opening = 0;
    let flavor = Checksummed(Cobs::try_new(Slice::new(rest)).ok()?, CRC.digest());
    let length = postcard::serialize_with_flavor(&(sequence, body), flavor).ok()?;
    Some(1 + length)
}

/// Appends the checksum on the way into COBS, so that one buffer is enough.
struct Checksummed<'a>(Cobs<Slice<'a>>, crc::Digest<'static, u32>);

impl Flavor for Checksummed<'_> {
    type Output = usize;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    // One copy, not one for each field of each message.
    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.1.update(bytes);
        self.0.try_extend(bytes)
    }

    fn finalize(mut self) -> postcard::Result<usize> {
        self.try_extend(&self.1.clone().finalize().to_le_bytes())?;
        Ok(self.0.finalize()?.len())
    }
}

/// A frame whose checksum is right.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// A reply has its request's number, and a repeated request keeps its own.
    pub sequence: u32,
    /// The frame's checksum, which tells a repeat from another request with the same number.
    pub crc: u32,
    body: &'a [u8],
}

impl<'a> Frame<'a> {
    /// The message, or `None` if it is not one that this version knows.
    pub fn message<T: Deserialize<'a>>(&self) -> Option<T> {
        match postcard::take_from_bytes(self.body) {
            Ok((message, [])) => Some(message),
            _ => None,
        }
    }
}

/// Finds frames in a stream of bytes, and drops everything else.
#[derive(Debug)]
pub struct Receiver {
    buffer: [u8; MAX_FRAME],
    /// Bytes since the last zero, also those that did not fit.
    filled: usize,
    /// The decoded length of the frame that has just ended, without its checksum.
    complete: Option<(usize, u32)>,
    damaged: u32,
}

impl Default for Receiver {
    fn default() -> Self {
        Self {
            buffer: [0; MAX_FRAME],
            filled: 0,
            complete: None,
            damaged: 0,
        }
    }
}

impl Receiver {
    /// Takes the next byte, and says whether it completed a sound frame.
    #[inline(never)]
    pub fn push(&mut self, byte: u8) -> bool {
        self.complete = None;
        if byte != 0 {
            if let Some(free) = self.buffer.get_mut(self.filled) {
                *free = byte;
            }
            self.filled = self.filled.saturating_add(1);
        } else if self.filled > 0 {
            self.complete = self.decode();
            self.filled = 0;
            self.damaged = self.damaged.saturating_add(self.complete.is_none().into());
        }
        self.complete.is_some()
    }

    /// The frame that the last byte completed.
    pub fn frame(&self) -> Option<Frame<'_>> {
        let (length, crc) = self.complete?;
        let (sequence, body) = postcard::take_from_bytes(self.buffer.get(..length)?).ok()?;
        Some(Frame {
            sequence,
            crc,
            body,
        })
    }

    /// How many runs of bytes were dropped.
    pub fn damaged(&self) -> u32 {
        self.damaged
    }

    fn decode(&mut self) -> Option<(usize, u32)> {
        let bytes = self.buffer.get_mut(..self.filled)?;
        // Undo COBS in place but parse nothing yet. Below 254 bytes it adds exactly one.
        const { assert!(MAX_FRAME < 254) };
        postcard::from_bytes_cobs::<()>(bytes).ok()?;
        let (content, crc) = bytes.split_last()?.1.split_last_chunk()?;
        let crc = u32::from_le_bytes(*crc);
        postcard::take_from_bytes::<u32>(content).ok()?;
        (CRC.checksum(content) == crc).then_some((content.len(), crc))
    }
}
