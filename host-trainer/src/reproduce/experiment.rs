//! Runs one experiment.

use super::{Findings, Protocol, bagging, globoost, vmse};
use crate::base::error::{OptionFault, Result};
use crate::base::progress::Progress;

/// An experiment of the papers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Experiment {
    /// GloBoost against AdaBoostMG on 20 UCI tables.
    Globoost,
    /// VMSE against MSE on faces.
    Vmse,
    /// Bagged VMSE networks on the credit table.
    Bagging,
}

/// Runs `experiment`, and gives our figures beside the published ones.
pub fn run(
    experiment: Experiment,
    protocol: &Protocol<'_>,
    progress: &dyn Progress,
) -> Result<Findings> {
    let idle = !protocol.nu.is_empty() && experiment != Experiment::Vmse;
    OptionFault::refuse([("nu", idle)], "vmse")?;
    OptionFault::check(
        protocol.runs.is_none_or(|runs| runs >= 2),
        "runs",
        "at least 2",
    )?;
    match experiment {
        Experiment::Globoost => globoost::run(protocol, progress),
        Experiment::Vmse => vmse::run(protocol, progress),
        Experiment::Bagging => bagging::run(protocol, progress),
    }
}
