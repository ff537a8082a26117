//! How much of an experiment to run, and where its public data is.

use crate::base::error::{Error, ReadFault, Result};
use crate::data::{Dataset, table};
use std::path::{Path, PathBuf};

/// How much of an experiment to run, and on what.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Protocol<'a> {
    /// The folder of public data.
    pub data: &'a Path,
    /// The paper's protocol rather than a short one.
    pub full: bool,
    /// Repetitions, if not the protocol's own number.
    pub runs: Option<usize>,
    /// The seed of the first run; each later run's is one more.
    pub seed: u64,
    /// For VMSE: the values of nu to try beside 0, 1 and 3, if not the protocol's own.
    pub nu: &'a [f32],
}

impl<'a> Protocol<'a> {
    /// A short run on the public data in the folder `data`.
    pub fn new(data: &'a Path) -> Self {
        Self {
            data,
            full: false,
            runs: None,
            seed: 0,
            nu: &[],
        }
    }

    /// `short` or `full`, whichever applies.
    pub(super) fn either<T>(&self, short: T, full: T) -> T {
        if self.full { full } else { short }
    }

    /// Each run's seed. Unless the user chose, there are `short` or `full` runs.
    pub(super) fn seeds(&self, short: usize, full: usize) -> Vec<u64> {
        (0..self.runs.unwrap_or(self.either(short, full)) as u64)
            .map(|run| self.seed.wrapping_add(run))
            .collect()
    }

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
        self.find(path).ok_or_else(|| self.lacks(path))
    }

    /// Says that `what` is not there.
    pub(super) fn lacks(&self, what: &str) -> Error {
        unusable(
            self.data,
            format_args!(
                "there is no {what} in it; docs/reproductions.md says where the data comes from and how it is laid out"
            ),
        )
    }
}

/// The table at `path`, whose last column is the class.
pub fn table(path: &Path) -> Result<Dataset> {
    let (options, roles) = Default::default();
    Ok(table::training(path, &options, &roles, None)?.dataset)
}

/// The error for a file that is not what the experiment is run on.
pub fn unusable(path: &Path, why: impl ToString) -> Error {
    Error::read(path, ReadFault::NotThePapersData(why.to_string()))
}
