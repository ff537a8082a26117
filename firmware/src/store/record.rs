//! The record that commits a slot: five little-endian words.
//!
//! ```text
//! 0       4          8        12         16                    20
//! | TVS1  | sequence | length | model ID | CRC-32 of the above |
//! ```
//!
//! A store with a key writes a mark after it, which outlasts any damage to the model.
//!
//! ```text
//! 20        24                                            28
//! | release | CRC-32 of the 24 bytes before and the key |
//! ```

use tinyvote_format::{
    Model,
    layout::header::CRC,
    link::{Span, Stored},
};

/// The bytes at the start of a slot that are set aside for its record. The model file follows.
pub const RECORD_AREA: usize = 256;

pub(super) const SIZE: usize = 20;
pub(super) const MARKED_SIZE: usize = 28;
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

    /// The record, and the mark of a model that `key` has signed as `release`.
    #[inline(never)]
    pub fn marked(self, release: u32, key: &[u8; 32]) -> [u8; MARKED_SIZE] {
        let mut bytes = [0; MARKED_SIZE];
        let (content, crc) = bytes.split_at_mut(MARKED_SIZE - 4);
        content[..SIZE].copy_from_slice(&self.to_bytes());
        content[SIZE..].copy_from_slice(&release.to_le_bytes());
        let mut digest = CRC.digest();
        digest.update(content);
        digest.update(key);
        crc.copy_from_slice(&digest.finalize().to_le_bytes());
        bytes
    }

    /// The release number in the mark of `slot`, if it was written for `key`.
    #[inline(never)]
    pub fn mark(slot: &[u8], key: &[u8; 32]) -> Option<u32> {
        let release = u32::from_le_bytes(*slot.get(SIZE..)?.first_chunk()?);
        let marked = Self::read(slot)?.marked(release, key);
        slot.starts_with(&marked).then_some(release)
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
