//! The signature, which is the last section, so that it is found without parsing anything.
//!
//! ```text
//! | header: 12 bytes | CRC-32 | sections ... | 255 | 68 | release: u32 LE | Ed25519: 64 bytes |
//!  \___ signed _____/          \________________ signed _________________/
//! ```

use super::header::{CHECKSUM, tag};

/// The size of the section's payload.
pub const SIZE: usize = 68;

/// What the end of a file claims.
#[derive(Clone, Copy, Debug)]
pub struct Signed<'a> {
    /// The number that the signer gave it.
    pub release: u32,
    /// The bytes that are signed, one part after the other.
    pub message: [&'a [u8]; 2],
    /// Their signature.
    pub signature: &'a [u8; 64],
}

impl<'a> Signed<'a> {
    /// Takes `file` apart, if it ends as a signed one does. Nothing else of it need be sound.
    pub fn of(file: &'a [u8]) -> Option<Self> {
        let (signed, signature) = file.split_last_chunk()?;
        let [tag, size, release @ ..]: [u8; 6] = *signed.last_chunk()?;
        (tag == tag::SIGNATURE && usize::from(size) == SIZE).then_some(Self {
            release: u32::from_le_bytes(release),
            message: [signed.get(..CHECKSUM.start)?, signed.get(CHECKSUM.end..)?],
            signature,
        })
    }
}
