//! Whose models a store takes.

use super::error::Error;
use tinyvote_format::layout::signature::Signed;
use tinyvote_format::link::{Challenge, unlock_message};

/// Whether `signature` is that of `key` for the parts of `message`, end to end.
type Verify = fn(key: &[u8; 32], message: &[&[u8]], signature: &[u8; 64]) -> bool;

/// The public key that every model must be signed with. A store asks its flash for it: see
/// [`MappedFlash::trust`](super::MappedFlash::trust).
#[derive(Clone, Copy, Debug)]
pub struct Trust {
    key: [u8; 32],
    oldest_release: u32,
    /// A pointer, so that only a program that calls `new` links the curve.
    verify: Verify,
}

impl Trust {
    /// Trusts the Ed25519 `key`, as `tinyvote keygen` prints it, for models numbered
    /// `oldest_release` or higher. It needs the cargo feature `signed`.
    #[cfg(feature = "signed")]
    pub const fn new(key: [u8; 32], oldest_release: u32) -> Self {
        Self {
            key,
            oldest_release,
            verify,
        }
    }

    /// The key.
    pub fn key(&self) -> &[u8; 32] {
        &self.key
    }

    /// Checks the signature of a whole model `file`, and returns its release number.
    pub fn check(&self, file: &[u8]) -> Result<u32, Error> {
        not_older(self.signed_release(file)?, self.oldest_release)
    }

    /// The release number of `file`, if its signature holds.
    pub(super) fn signed_release(&self, file: &[u8]) -> Result<u32, Error> {
        let signed = Signed::of(file).ok_or(Error::Unsigned)?;
        let holds = (self.verify)(&self.key, &signed.message, signed.signature);
        holds.then_some(signed.release).ok_or(Error::Signature)
    }

    /// Whether `signature` is the key's answer to `challenge`.
    pub(crate) fn is_answered(&self, challenge: &Challenge, signature: &[u8]) -> bool {
        let holds = |signature| (self.verify)(&self.key, &unlock_message(challenge), signature);
        signature.try_into().is_ok_and(holds)
    }

    pub(super) fn oldest_release(&self) -> u32 {
        self.oldest_release
    }
}

/// `release`, unless it is below `oldest`.
pub(super) fn not_older(release: u32, oldest: u32) -> Result<u32, Error> {
    match release < oldest {
        true => Err(Error::Older { release, oldest }),
        false => Ok(release),
    }
}

#[cfg(feature = "signed")]
fn verify(key: &[u8; 32], message: &[&[u8]], signature: &[u8; 64]) -> bool {
    use ed25519_compact::{PublicKey, Signature};
    let signature = Signature::new(*signature);
    match &mut PublicKey::new(*key).verify_incremental(&signature) {
        Ok(state) => {
            message.iter().for_each(|part| state.absorb(part));
            state.verify().is_ok()
        }
        Err(_) => false,
    }
}
