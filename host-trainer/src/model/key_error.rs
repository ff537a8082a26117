//! Why a file is not the key that was asked for.

/// Why a file is not the key that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyFault {
    /// Signing needs the secret key.
    #[error("it is a public key, and signing needs the secret one")]
    Public,
    /// Checking needs the public key.
    #[error("it is a secret key, which belongs on no device; give the public one, KEY.pub")]
    Secret,
    /// The key has a passphrase.
    #[error("it has a passphrase; `openssl pkey -in KEY` prints it without")]
    Encrypted,
    /// It is anything else, such as an RSA or SSH key.
    #[error("it is not an Ed25519 key in OpenSSL's PEM format; RSA and SSH keys will not do")]
    Other,
}
