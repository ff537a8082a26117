//! Ed25519 keys in OpenSSL's files, and the signing of models with them.

use super::{sections::Sections, trained::Trained};
use crate::base::error::{Error, KeyFault, ModelFault, Result, TrainFault, WriteFault};
use crate::base::file::{cannot_write, check_writable, create_pair, key_text};
use ed25519_compact::{KeyPair, Seed};
use std::path::{Path, PathBuf};
use std::{fmt, io};
use tinyvote_firmware::store::Trust;
use tinyvote_format::{limits, link, write};

/// The key that signs models.
///
/// ```
/// use tinyvote::model::{SecretKey, Trained};
///
/// let key = SecretKey::from_seed([7; 32]).unwrap();
/// let signed = key.sign(&Trained::load("face")?, 3)?;
/// assert_eq!(key.public().verify(&signed)?, 3);
/// # Ok::<(), tinyvote::Error>(())
/// ```
pub struct SecretKey(KeyPair);

/// The key that a device checks models with. It displays as the elements of a C or Rust array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey(pub [u8; 32]);

impl SecretKey {
    /// Makes a key from the system's randomness, and writes it to `path`, for its owner alone, and
    /// its public half to [`public_path`](Self::public_path). Neither file may exist, and a failure leaves neither.
    pub fn create(path: &Path) -> Result<Self> {
        let public = Self::public_path(path);
        for file in [path, &public] {
            check_writable(file, [])?;
            if file.symlink_metadata().is_ok() {
                return Err(cannot_write(file, WriteFault::Exists));
            }
        }
        let mut seed = [0; 32];
        let drawn = getrandom::fill(&mut seed).ok();
        let key = drawn.and_then(|()| Self::from_seed(seed)).ok_or_else(|| {
            cannot_write(path, io::Error::other("the system gives no random numbers"))
        })?;
        let (sk, pk) = (key.0.sk.to_pem(), key.0.pk.to_pem());
        create_pair((path, sk.as_bytes()), (&public, pk.as_bytes()))?;
        Ok(key)
    }

    /// `path` with `.pub` added.
    pub fn public_path(path: &Path) -> PathBuf {
        path.with_added_extension("pub")
    }

    /// The key that is these secret bytes, unless they are all zero.
    pub fn from_seed(seed: [u8; 32]) -> Option<Self> {
        KeyPair::try_from_seed(Seed::new(seed)).ok().map(Self)
    }

    /// Reads a PKCS#8 PEM file, as `openssl genpkey -algorithm ed25519` writes it.
    pub fn load(path: &Path) -> Result<Self> {
        read(path, |text| KeyPair::from_pem(text).ok().map(Self))
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(*self.0.pk)
    }

    /// The answer to a device's `challenge`. It is no model's signature.
    pub fn answer(&self, challenge: &link::Challenge) -> [u8; 64] {
        *self
            .0
            .sk
            .sign(link::unlock_message(challenge).concat(), None)
    }

    /// `trained` with this key's signature in the place of any other, numbered `release`.
    pub fn sign(&self, trained: &Trained, release: u32) -> Result<Trained> {
        let sign = |message: &[u8]| *self.0.sk.sign(message, None);
        let file = write::signed_file(Sections::of(trained)?.into_map(), release, sign);
        if file.len() > limits::MODEL_BYTES {
            Err(TrainFault::TooLarge(file.len()))?;
        }
        Ok(Trained::from_bytes(file)?)
    }
}

impl PublicKey {
    /// Reads a PEM file, as `openssl pkey -pubout` writes it.
    pub fn load(path: &Path) -> Result<Self> {
        read(path, Self::from_pem)
    }

    fn from_pem(text: &str) -> Option<Self> {
        let key = ed25519_compact::PublicKey::from_pem(text).ok()?;
        key.validate().is_ok().then_some(Self(*key))
    }

    /// Checks the signature of `trained` as a device does, and returns its release number.
    pub fn verify(&self, trained: &Trained) -> Result<u32> {
        let checked = Trust::new(self.0, 0).check(trained.bytes());
        Ok(checked.map_err(ModelFault::Signature)?)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.map(|byte| format!("{byte:#04x}")).join(", "))
    }
}

fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
    let text = key_text(path).map_err(|cause| Error::read(path, cause))?;
    parse(&text).ok_or_else(|| {
        let fault = if KeyPair::from_pem(&text).is_ok() {
            KeyFault::Secret
        } else if PublicKey::from_pem(&text).is_some() {
            KeyFault::Public
        } else if text.contains("ENCRYPTED PRIVATE KEY") {
            KeyFault::Encrypted
        } else {
            KeyFault::Other
        };
        Error::read(path, fault)
    })
}
