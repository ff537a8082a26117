//! One message on the wire.
//!
//! ```text
//! 00 | COBS( sequence: varint | body: postcard | CRC-32 of both: u32 LE ) | 00
//! ```
//!
//! The first zero cuts off whatever noise came before.

use super::messages::MAX_DATA;
use super::writer::Writer;
use crate::layout::header::CRC;
use crate::proved::{Proved, broken};
use serde::{Deserialize, Serialize};

/// The longest packet, with both zeros.
pub const MAX_PACKET: usize = MAX_DATA + 24;

/// Writes the packet for `body` to the start of `buffer`, and returns its length.
///
/// Gives `None` if the body is too long.
pub fn encode(
    sequence: u32,
    body: &impl Serialize,
    buffer: &mut [u8; MAX_PACKET],
) -> Option<usize> {
    let [opening, first, content @ .., _] = buffer;
    let length = Writer::new(content).push(&(sequence, body))?;
    let (body, rest) = content.split_at_mut_checked(length)?;
    *rest.first_chunk_mut()? = CRC.checksum(body).to_le_bytes();
    // COBS: a byte is put in front, and it and each zero give the distance to the next zero.
    const { assert!(MAX_PACKET < 254) };
    let mut distance = 1;
    for byte in content.iter_mut().take(length + 4).rev() {
        if *byte == 0 {
            *byte = core::mem::replace(&mut distance, 0);
        }
        distance += 1;
    }
    (*opening, *first) = (0, distance);
    *buffer.get_mut(length + 6)? = 0;
    Some(length + 7)
}

/// A packet whose checksum is right.
#[derive(Clone, Copy, Debug)]
pub struct Packet<'a> {
    /// A reply has its request's number, and a repeated request keeps its own.
    pub sequence: u32,
    /// The packet's checksum, which tells a repeat from another request with the same number.
    pub crc: u32,
    body: &'a [u8],
}

impl<'a> Packet<'a> {
    /// The message, or `None` if it is not one that this version knows.
    pub fn message<T: Deserialize<'a>>(&self) -> Option<T> {
        match postcard::take_from_bytes(self.body) {
            Ok((message, [])) => Some(message),
            _ => None,
        }
    }
}

/// Finds packets in a stream of bytes, and drops everything else.
#[derive(Debug)]
pub struct Receiver {
    buffer: [u8; MAX_PACKET],
    /// Bytes since the last zero, also those that did not fit.
    filled: usize,
    /// The decoded length of the packet that has just ended, without its checksum.
    complete: Option<(usize, u32)>,
    damaged: u32,
}

impl Default for Receiver {
    fn default() -> Self {
        Self {
            buffer: [0; MAX_PACKET],
            filled: 0,
            complete: None,
            damaged: 0,
        }
    }
}

impl Receiver {
    /// Takes the next byte, and says whether it completed a sound packet.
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

    /// The packet that the last byte completed.
    pub fn packet(&self) -> Option<Packet<'_>> {
        let (length, crc) = self.complete?;
        let content = self.buffer.get(1..1 + length).proved();
        let (sequence, body) = postcard::take_from_bytes(content).ok().or_else(broken)?;
        Some(Packet {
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
        let (&mut first, bytes) = self.buffer.get_mut(..self.filled)?.split_first_mut()?;
        // Undoes COBS in place. The last distance must lead to the packet's end.
        let mut at = usize::from(first) - 1;
        while let Some(distance) = bytes.get_mut(at) {
            at += usize::from(core::mem::take(distance));
        }
        let (content, crc) = bytes.split_last_chunk().filter(|_| at == bytes.len())?;
        let crc = u32::from_le_bytes(*crc);
        postcard::take_from_bytes::<u32>(content).ok()?;
        (CRC.checksum(content) == crc).then_some((content.len(), crc))
    }
}
