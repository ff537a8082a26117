//! Chooses and learns what goes before a task. It knows the labels' type, and nothing of the task.

mod convolutions;
mod fitted;
mod job;
mod options;
mod patches;
mod pictures;
mod pilot;
mod shape;
mod signal;

pub(crate) use fitted::{Fitted, StandIn};
pub(crate) use job::{Head, Job};
pub use options::{Convolutions, Options};
pub(crate) use patches::Patches;
pub(crate) use pictures::unrounded;
pub(crate) use signal::mel_bands;

use crate::base::error::Result;
use crate::data::{Examples, Origins};

/// Chooses and learns the front end for `examples`, and passes them through it.
pub(crate) fn fit<'a>(examples: &'a Examples, job: &Job<'_>) -> Result<Fitted<'a>> {
    job.options.check(examples)?;
    match &examples.origins {
        Origins::Recordings(_) => signal::fit(examples, job),
        Origins::Pictures(paths, opening) if examples.front_end.trunk().is_none() => {
            pictures::fit(examples, paths, opening, job)
        }
        _ => Ok(Fitted::as_read(examples)),
    }
}
