//! What a front end is told of the model that it is for.

use super::options::Options;
use crate::base::progress::Progress;
use crate::data::{Dataset, FrontEnd, pick};
use crate::learn::random::Random;
use crate::learn::split::{Split, Splitter};

/// About the most examples that are held out to choose by, and otherwise one in this many.
const HELD_OUT: (usize, usize) = (1000, 5);

/// The task after a front end, as far as that needs to know it.
pub trait Head: Sync {
    /// The rows of `data` that a front end may learn. The others are for a threshold.
    fn learnable(&self, data: &Dataset) -> Vec<usize>;

    /// The error, from 0 to about 1, on the held rows of a head that learns the others, if one can.
    /// A `quick` one only has to rank front ends.
    fn trial(
        &self,
        data: &Dataset,
        front_end: &FrontEnd,
        split: &Split,
        quick: bool,
    ) -> Option<f64>;
}

/// One choice of a front end.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub options: &'a Options,
    pub head: &'a dyn Head,
    /// The largest file, with the head.
    pub max_bytes: usize,
    /// What of that the user's own text takes.
    pub text_bytes: usize,
    /// Those of a convolutional network, if they were given.
    pub epochs: Option<usize>,
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

impl Job<'_> {
    /// Divides `rows` of `data` into those that trials learn from and those that they are measured on.
    pub(super) fn validation_split(&self, data: &Dataset, rows: &[usize]) -> Split {
        let (some, random) = (data.select(rows), &mut Random::new(self.seed, "pilots", 0));
        let folds = Splitter::new(&some).folds((rows.len() / HELD_OUT.0).max(HELD_OUT.1), random);
        // The first fold has the largest group, so the second leaves more to learn from.
        let Split { training, held } = folds.apart(1);
        Split {
            training: pick(rows, &training),
            held: pick(rows, &held),
        }
    }
}
