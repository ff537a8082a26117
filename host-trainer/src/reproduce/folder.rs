//! Finds the public data in the folder that the user named.

use super::Protocol;
use crate::dataset::Dataset;
use crate::read;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

impl Protocol<'_> {
    /// Where `path` is. The user may have named the top folder or any on the way down.
    pub(super) fn find(&self, path: &str) -> Option<PathBuf> {
        let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        [path]
            .into_iter()
            .chain(tails)
            .map(|tail| self.data.join(tail))
            .find(|found| found.exists())
    }

    /// As [`find`](Self::find), for what the experiment cannot do without.
    pub(super) fn require(&self, path: &str) -> Result<PathBuf> {
        self.find(path).with_context(|| self.lacks(path))
    }

    /// Says that `what` is not there.
    pub(super) fn lacks(&self, what: &str) -> String {
        format!(
            "there is no {what} in {}; docs/reproductions.md says where the data comes from and how it is laid out",
            self.data.display()
        )
    }
}

/// The table at `path`, whose last column is the class.
pub fn table(path: &Path) -> Result<Dataset> {
    let (options, roles) = Default::default();
    Ok(read::training(path, &options, &roles, None)?.dataset)
}
