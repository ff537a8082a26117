//! The record that commits a slot: five little-endian words.
//!
//! ```text
//! 0       4          8        12         16                    20
//! | TVS1  | sequence | length | model ID | CRC-32 of the above |
//! ```

use tinyvote_format::{
    Model,
    link::{Span, Stored},
};

/// The bytes at the start of a slot that are set aside for its record. The model file follows.
pub const RECORD_AREA: usize = 256;

pub(super) const SIZE: usize = 20;
const MAGIC: u32 = u32::from_le_bytes(*b"TVS1");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Record {
    pub sequence: u32,
    pub model: Stored,
}

impl Record {
    pub fn read(slot: &[u8]) -> Option<Self> {
        let bytes: &[u8; SIZE] = slot.first_chunk()?;
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let record = Self {
            sequence: word(1),
            model: Stored {
                length: word(2),
                id: word(3),
            },
        };
        (record.to_bytes() == *bytes).then_some(record)
    }

    pub fn to_bytes(self) -> [u8; SIZE] {
        let words = [MAGIC, self.sequence, self.model.length, self.model.id, 0];
        let mut bytes: [u8; SIZE] = bytemuck::cast(words.map(u32::to_le));
        let (content, crc) = bytes.split_at_mut(SIZE - 4);
        crc.copy_from_slice(&Span::of(content).crc.to_le_bytes());
        bytes
    }

    /// Sequence numbers may wrap.
    pub fn is_later_than(self, other: Self) -> bool {
        self.sequence.wrapping_sub(other.sequence).cast_signed() > 0
    }
}

/// The record area of a slot that a programmer fills with `model`.
///
/// The other slot's record must be blanked in the same image, or a later one there would win.
pub fn factory_record(model: &Model) -> [u8; RECORD_AREA] {
    let model = Stored::of(model);
    let mut area = [0xFF; RECORD_AREA];
    area[..SIZE].copy_from_slice(&Record { sequence: 1, model }.to_bytes());
    area
}
