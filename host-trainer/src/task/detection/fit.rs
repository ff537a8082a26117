//! Trains a detector of the kind that the options ask for.

use super::options::{Options, Verifier};
use super::outcome::Outcome;
use super::sources::{Listing, Sources};
use super::{cascade, single_shot};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::task::warning::Warning;

/// Trains a detector. The same sources and options give the same bytes on any machine.
pub fn fit(sources: &Sources, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    options.check()?;
    let listing = &Listing::read(sources, options.name.as_deref())?;
    let mut outcome = match options.verifier_for(listing.classes.len())? {
        Verifier::Cnn => single_shot::fit(listing, options, progress)?,
        _ => cascade::fit(listing, options, progress)?,
    };
    let found_pct = outcome.validation.found_pct;
    outcome.notes.splice(..0, listing.notes.iter().cloned());
    outcome.warnings.extend(listing.rare_classes());
    outcome.warnings.extend(match options.recall {
        Some(recall) => (found_pct + 1e-6 < 100.0 * recall).then_some(Warning::RecallOutOfReach),
        None => (found_pct < 50.0).then_some(Warning::DetectorMisses),
    });
    Ok(outcome)
}
