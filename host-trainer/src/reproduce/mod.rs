//! The experiments of the two papers, run with the library's own learners.

pub mod bagging;
mod crx;
mod estimate;
mod faces;
mod findings;
mod folder;
pub mod globoost;
mod outputs;
mod scenes;
pub mod vmse;

use std::path::Path;

/// How much of an experiment to run, and on what.
#[derive(Clone, Copy, Debug)]
pub struct Protocol<'a> {
    /// The folder of public data.
    pub data: &'a Path,
    /// The paper's protocol rather than a short one.
    pub full: bool,
    /// Repetitions, if not the protocol's own number.
    pub runs: Option<usize>,
    /// The seed of the first run; each later run's is one more.
    pub seed: u64,
}

impl Protocol<'_> {
    /// `short` or `full`, whichever applies.
    fn either<T>(&self, short: T, full: T) -> T {
        if self.full { full } else { short }
    }

    /// Each run's seed. Unless the user chose, there are `short` or `full` runs.
    fn seeds(&self, short: usize, full: usize) -> Vec<u64> {
        (0..self.runs.unwrap_or(self.either(short, full)) as u64)
            .map(|run| self.seed.wrapping_add(run))
            .collect()
    }
}
