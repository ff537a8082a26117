//! What a user may choose about training.

use crate::dataset::Dataset;
use crate::learn::globoost::Weights;
use crate::learn::vmse::Variance;
use crate::output::printable;
use crate::size::size;
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use tinyvote_format::limits;

/// A way of learning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[non_exhaustive]
pub enum Method {
    /// Boosted rules and bagged networks in one vote, mixed on validation data
    #[default]
    Auto,
    /// Independent rules
    Globoost,
    /// Boosted rules
    AdaboostMg,
    /// Sigmoid networks with the VMSE cost, alone or bagged
    Mlp,
}

impl Method {
    /// Its name on the command line and in a model's provenance.
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().into())
            .unwrap_or_default()
    }

    pub(super) fn has_networks(self) -> bool {
        matches!(self, Self::Auto | Self::Mlp)
    }

    pub(super) fn has_rules(self) -> bool {
        self != Self::Mlp
    }
}

/// The size of a board's slot, and so the default budget.
pub(super) const SLOT_BYTES: usize = 64 << 10;
const MAX_ROUNDS: usize = 100_000;

/// How to train. Whatever is left unset is chosen from the table's size and the byte budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[group(id = "training-options")]
#[non_exhaustive]
pub struct Options {
    /// What to learn
    #[arg(long, value_enum, default_value_t, help_heading = "Training")]
    pub method: Method,
    /// The largest file to make, such as 4096 or 4K [default: 65536]
    #[arg(long, value_name = "N", help_heading = "Training", value_parser = |text: &str| size(text).map(|bytes| bytes as usize))]
    pub max_bytes: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t, help_heading = "Training")]
    pub seed: u64,
    /// The terms of the training data, to be stored in the model
    #[arg(long, value_name = "TEXT", help_heading = "Training")]
    pub terms: Option<String>,
    /// Keep a model even if quantization makes it clearly worse
    #[arg(long, help_heading = "Training")]
    pub force: bool,

    /// Hidden units in each network
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub hidden: Option<usize>,
    /// Networks to bag [default: 1 for mlp; for auto, up to 5 as they fit]
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub bags: Option<usize>,
    /// The weight of VMSE's variance term, or one for each class; 0 is plain MSE [default: 1]
    #[arg(
        long,
        value_name = "X",
        value_delimiter = ',',
        help_heading = "Networks"
    )]
    pub nu: Vec<f32>,
    /// Which squared errors share a variance
    #[arg(long, value_enum, default_value_t, help_heading = "Networks")]
    pub variance: Variance,
    /// Epochs without a better validation cost before the rate is lowered, and at last training stops
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub patience: Option<usize>,
    /// The most epochs for a network
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub epochs: Option<usize>,

    /// Rules to grow, of which the most useful are kept
    #[arg(long, value_name = "N", help_heading = "Rules")]
    pub rounds: Option<usize>,
    /// How rules are weighed [default: boosted for adaboost-mg, else frequency]
    #[arg(long, value_enum, help_heading = "Rules")]
    pub weights: Option<Weights>,
    /// Keep every rule that fits --max-bytes, as the paper does; the vote is then slower
    #[arg(long, help_heading = "Rules")]
    pub all_rules: bool,

    /// The cost of missing a class, as CLASS=WEIGHT (repeat), or "balanced"
    #[arg(
        long,
        value_name = "CLASS=W",
        allow_hyphen_values = true,
        help_heading = "Rare classes"
    )]
    pub class_weight: Vec<String>,
    /// The class that --recall and --false-alarms speak of [default: the rarest]
    #[arg(
        long,
        value_name = "CLASS",
        allow_hyphen_values = true,
        help_heading = "Rare classes"
    )]
    pub positive: Option<String>,
    /// Set the threshold to find this share of the positive class, such as 0.95
    #[arg(
        long,
        value_name = "SHARE",
        conflicts_with = "false_alarms",
        help_heading = "Rare classes"
    )]
    pub recall: Option<f64>,
    /// Set the threshold to take at most this share of other rows for it, such as 0.01
    #[arg(long, value_name = "SHARE", help_heading = "Rare classes")]
    pub false_alarms: Option<f64>,
    /// Answer "unsure" when the best class has less than this probability against the next, such as 0.8
    #[arg(long, value_name = "P", help_heading = "Rare classes")]
    pub unsure_below: Option<f64>,
}

impl Options {
    /// Refuses values out of range, and options that the method would ignore.
    pub(super) fn check(&self, classes: usize) -> Result<()> {
        let counts = [
            ("--hidden", self.hidden, limits::NEURONS),
            ("--bags", self.bags, limits::NETWORKS),
            ("--rounds", self.rounds, MAX_ROUNDS),
            ("--patience", self.patience, 1_000_000),
            ("--epochs", self.epochs, 1_000_000),
            (
                "--max-bytes",
                self.max_bytes.map(|bytes| bytes.max(1)),
                limits::MODEL_BYTES,
            ),
        ];
        for (flag, count, most) in counts {
            ensure!(
                count.is_none_or(|count| (1..=most).contains(&count)),
                "{flag} must be from 1 to {most}"
            );
        }
        for (flag, share) in [
            ("--recall", self.recall),
            ("--false-alarms", self.false_alarms),
        ] {
            ensure!(
                share.is_none_or(|share| (0.0..=1.0).contains(&share)),
                "{flag} is a share from 0 to 1, such as 0.95 or 0.01"
            );
        }
        ensure!(
            self.unsure_below.is_none_or(|p| p > 0.5 && p < 1.0),
            "--unsure-below is a probability between 0.5 and 1"
        );
        ensure!(
            self.recall.is_none() || self.false_alarms.is_none(),
            "give --recall or --false-alarms, not both"
        );
        ensure!(
            self.positive.is_none() || self.sets_threshold(),
            "--positive needs --recall or --false-alarms"
        );
        ensure!(
            self.nu.iter().all(|nu| (0.0..=1000.0).contains(nu)),
            "--nu must be from 0 to 1000"
        );
        ensure!(
            self.nu.len() <= 1 || self.nu.len() == classes,
            "--nu takes one value, or one for each of the {classes} classes"
        );
        ensure!(
            self.nu.len() <= 1 || self.variance == Variance::Class,
            "a --nu for each class needs --variance class"
        );
        let method = self.method.name();
        let for_networks = self
            .hidden
            .or(self.bags)
            .or(self.patience)
            .or(self.epochs)
            .is_some()
            || !self.nu.is_empty()
            || self.variance != Variance::default();
        ensure!(
            self.method.has_networks() || !for_networks,
            "--method {method} has no networks, so --hidden, --bags, --nu, --variance, --patience and --epochs do not apply"
        );
        ensure!(
            self.method.has_rules()
                || self.rounds.is_none() && self.weights.is_none() && !self.all_rules,
            "--method {method} has no rules, so --rounds, --weights and --all-rules do not apply"
        );
        ensure!(
            self.weights != Some(Weights::Boosted) || self.method == Method::AdaboostMg,
            "--weights boosted needs --method adaboost-mg"
        );
        Ok(())
    }

    pub(super) fn sets_threshold(&self) -> bool {
        self.recall.or(self.false_alarms).is_some()
    }

    /// The weight of each class, scaled so that the rows' mean is one, if any were asked for.
    pub(super) fn class_weights(&self, data: &Dataset) -> Result<Option<Vec<f32>>> {
        if self.class_weight.is_empty() {
            return Ok(None);
        }
        let sizes = data.class_sizes();
        let mut weights = vec![1.0; sizes.len()];
        for given in &self.class_weight {
            if given == "balanced" {
                weights
                    .iter_mut()
                    .zip(&sizes)
                    .for_each(|(weight, &size)| *weight /= size.max(1) as f32);
                continue;
            }
            let parsed = given
                .rsplit_once('=')
                .and_then(|(class, weight)| Some((class, weight.parse::<f32>().ok()?)));
            let Some((class, weight)) = parsed.filter(|(_, weight)| (1e-6..=1e6).contains(weight))
            else {
                bail!(
                    "--class-weight {} is neither \"balanced\" nor CLASS=WEIGHT with a weight from 1e-6 to 1e6",
                    printable(given)
                );
            };
            weights[class_named(data, class)?] *= weight;
        }
        let mean = weights
            .iter()
            .zip(&sizes)
            .map(|(weight, &size)| weight * size as f32)
            .sum::<f32>()
            / data.row_count() as f32;
        Ok(Some(weights.iter().map(|weight| weight / mean).collect()))
    }
}

/// The index of the class called `name`.
pub(super) fn class_named(data: &Dataset, name: &str) -> Result<usize> {
    let classes = &data.schema.classes;
    classes
        .iter()
        .position(|class| class == name)
        .with_context(|| {
            printable(&format!(
                "there is no class \"{name}\"; the classes are {}",
                classes.join(", ")
            ))
        })
}
