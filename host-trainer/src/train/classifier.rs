//! Trains a classifier in one run.

use super::head::{Job, Outcome};
use super::options::Options;
use crate::base::{error::Result, progress::Progress};
use crate::data::Examples;

/// Learns a classifier from labelled `examples`. The same examples and options give the same bytes.
pub fn fit(examples: &Examples, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    let job = Job::prepare(&examples.dataset, options, examples.front_end)?;
    job.finish_and_judge(job.learn(0, 1, progress), progress)
}
