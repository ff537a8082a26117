//! What a reader left out, guessed or changed.

/// What the user should know about a reading. Control characters in its text are escaped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Note {
    /// Anything else.
    #[error("{0}")]
    Other(String),
}
