//! What a user may choose about a front end.

use crate::base::error::OptionFault;
use crate::data::Examples;
use serde::{Deserialize, Serialize};

/// Whether a convolutional network is trained, for pictures or for sound of one channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Convolutions {
    /// If the task mixes networks and rules, and validation shows that they help.
    #[default]
    Auto,
    /// Always.
    Always,
    /// Never, for firmware that has none.
    Never,
}

/// How raw input becomes codes. Whatever is left unset is chosen by validation and the budgets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// Whether a convolutional network is trained.
    pub convolutions: Convolutions,
    /// The size that it sees pictures at. By default it has the first one's shape, and as many
    /// pixels as the budgets allow, up to 48 a side.
    pub resize: Option<(u8, u8)>,
    /// Whether it sees colour; by default it does if the pictures have any.
    pub colour: Option<bool>,
    /// The millions of Cortex-M4 instructions that it may take.
    pub budget: Option<f64>,
    /// The samples in each window of a signal.
    pub window: Option<usize>,
    /// The samples from one decision to the next; by default half a window.
    pub hop: Option<usize>,
}

impl Options {
    /// Refuses what `examples` leave no use for.
    pub(crate) fn check(&self, examples: &Examples) -> Result<(), OptionFault> {
        let valid = self.budget.is_none_or(|millions| millions > 0.0);
        OptionFault::check(valid, "budget", "a number of millions above 0")?;
        let can_convolve = match examples.recordings() {
            Some((_, signal)) => {
                let given = [
                    ("colour", self.colour.is_some()),
                    ("resize", self.resize.is_some()),
                ];
                OptionFault::refuse(given, "pictures")?;
                signal.channels.len() == 1
            }
            None => {
                let given = [
                    ("window", self.window.is_some()),
                    ("hop", self.hop.is_some()),
                ];
                OptionFault::refuse(given, "recordings: a folder of WAV or CSV files")?;
                examples.files().is_some() && examples.front_end.trunk().is_none()
            }
        };
        OptionFault::check(
            can_convolve || self.convolutions != Convolutions::Always,
            "method",
            "one of the others here: cnn learns from a folder of pictures with no imported trunk, or from sound of one channel",
        )?;
        let given = [
            ("colour", self.colour == Some(true)),
            ("budget", self.budget.is_some()),
        ];
        OptionFault::refuse(
            given
                .into_iter()
                .filter(|_| !can_convolve || self.convolutions == Convolutions::Never),
            "convolutions that are trained on a folder of pictures, or on sound of one channel",
        )
    }
}
