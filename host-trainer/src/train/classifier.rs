//! Trains a classifier in one run: its trunk, if it is to have one, and then its head.

use super::head::{Job, Outcome};
use super::options::Options;
use super::pictures;
use crate::base::{error::Result, progress::Progress};
use crate::data::Examples;

/// Learns a classifier from labelled `examples`. The same examples and options give the same bytes.
pub fn fit(examples: &Examples, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    learn(examples, options, progress, |job| {
        job.finish_and_judge(job.learn(0, 1, progress), progress)
    })
}

/// As [`fit`], where `head` does the job of the head.
pub(super) fn learn(
    examples: &Examples,
    options: &Options,
    progress: &dyn Progress,
    head: impl Fn(&Job<'_>) -> Result<Outcome>,
) -> Result<Outcome> {
    match pictures::learn_trunk(examples, options, progress)? {
        Some(learnt) => learnt.finish(options, head),
        None => head(&Job::prepare(
            &examples.dataset,
            options,
            &examples.front_end,
        )?),
    }
}
