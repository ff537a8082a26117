//! What a user may choose about a vote's networks.

use crate::base::error::OptionFault;
use crate::learn::vmse::Variance;
use serde::{Deserialize, Serialize};
use tinyvote_format::limits;

/// The most epochs and rules that may be asked for. More would only be a slip of the finger.
pub const MOST_EPOCHS: usize = 1_000_000;
pub const MOST_ROUNDS: usize = 100_000;
/// The rules of a quick trial.
pub const TRIAL_ROUNDS: usize = 300;

/// Sigmoid networks with the VMSE cost. Whatever is left unset is chosen from the rows and the budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Networks {
    /// Hidden units in each.
    pub hidden: Option<usize>,
    /// Networks to bag: by default 1 if they are alone, and beside rules up to 5.
    pub bags: Option<usize>,
    /// The weight of VMSE's variance term, or one for each class. It is 1 by default; 0 is plain MSE.
    pub nu: Vec<f32>,
    /// Which squared errors share a variance.
    pub variance: Variance,
    /// Epochs without a better validation cost before the rate is lowered, and at last training stops.
    pub patience: Option<usize>,
}

impl Networks {
    /// Refuses values out of range, where there are so many `classes`.
    pub(crate) fn check(&self, classes: usize) -> Result<(), OptionFault> {
        OptionFault::count("hidden", self.hidden, limits::NEURONS)?;
        OptionFault::count("bags", self.bags, limits::NETWORKS)?;
        OptionFault::count("patience", self.patience, MOST_EPOCHS)?;
        check_nu(&self.nu)?;
        if self.nu.len() <= 1 {
            return Ok(());
        }
        let expected = match classes {
            0 => "one value".into(),
            _ => format!("one value, or one for each of the {classes} classes"),
        };
        OptionFault::check(self.nu.len() == classes, "nu", expected)?;
        (self.variance == Variance::Class)
            .then_some(())
            .ok_or(OptionFault::Needs {
                option: "nu",
                with: "for each class",
                needs: &["variance"],
                value: "class",
            })
    }
}

/// Refuses weights of VMSE's variance term that are out of range.
pub fn check_nu(nu: &[f32]) -> Result<(), OptionFault> {
    let valid = nu.iter().all(|nu| (0.0..=1000.0).contains(nu));
    OptionFault::check(valid, "nu", "from 0 to 1000")
}
