//! Picks the head for a task.

use super::{job::Job, novelty, outcome::Outcome};
use crate::base::{error::Result, progress::Progress};
use crate::data::{Dataset, FrontEnd, Task};
use crate::train::options::Options;

/// Trains heads.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub progress: &'a dyn Progress,
    /// Whether to spend time on finding out what should not be trusted.
    pub judges: bool,
}

impl Head<'_> {
    /// The whole model, for rows that `front_end` has made.
    pub fn fit(&self, data: &Dataset, options: &Options, front_end: &FrontEnd) -> Result<Outcome> {
        let job = || Job::prepare(data, options, front_end);
        match data.schema.task {
            Task::Novelty => novelty::fit(data, options, front_end),
            Task::Number => job()?.number(self.progress),
            Task::Classes => {
                let job = job()?;
                let members = job.learn(0, 1, self.progress);
                match self.judges {
                    true => job.finish_and_judge(members, self.progress),
                    false => job.finish(members, self.progress),
                }
            }
        }
    }
}
