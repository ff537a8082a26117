//! Trains a model in one run: its front end, if there is anything to choose in it, and then its head.

use super::head::{Head, Outcome};
use super::options::Options;
use super::{pictures, signal};
use crate::base::{error::Result, progress::Progress};
use crate::data::Examples;

/// Learns the task that `examples` were read for. The same examples and options give the same bytes.
pub fn fit(examples: &Examples, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    learn(
        examples,
        options,
        Head {
            progress,
            judges: true,
        },
    )
}

/// As [`fit`], with this `head`.
pub(super) fn learn(examples: &Examples, options: &Options, head: Head<'_>) -> Result<Outcome> {
    if examples.recordings().is_some() {
        return signal::fit(examples, options, head);
    }
    options.check_without_signal()?;
    match pictures::learn_trunk(examples, options, head.progress)? {
        Some(learnt) => learnt.finish(options, head),
        None => head.fit(&examples.dataset, options, &examples.front_end),
    }
}
