//! Training, with an untyped error.

use super::head::{Job, Outcome};
use super::options::Options;
use crate::base::{error::untyped, progress::Progress};
use crate::data::{Dataset, FrontEnd};

/// As [`fit`](super::fit), for rows of readings and with an untyped error.
pub fn train(
    data: &Dataset,
    options: &Options,
    progress: &dyn Progress,
) -> anyhow::Result<Outcome> {
    options.check_without_convolutions().map_err(untyped)?;
    Job::prepare(data, options, &FrontEnd::Columns)
        .and_then(|job| job.finish_and_judge(job.learn(0, 1, progress), progress))
        .map_err(untyped)
}
