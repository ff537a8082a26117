//! Training, with an untyped error.

use super::head::{Head, Outcome};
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
    options.check_without_signal().map_err(untyped)?;
    Head {
        progress,
        judges: true,
    }
    .fit(data, options, &FrontEnd::Columns)
    .map_err(untyped)
}
