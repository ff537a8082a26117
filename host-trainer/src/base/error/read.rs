//! Why an input cannot be read.

use std::io;

/// Why a table, picture or other input cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadFault {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is not what a paper's experiment is run on.
    #[error("{0}")]
    NotThePapersData(String),
    /// Any other cause.
    #[error("{0}")]
    Other(String),
}

impl From<anyhow::Error> for ReadFault {
    fn from(error: anyhow::Error) -> Self {
        Self::Other(format!("{error:#}"))
    }
}
