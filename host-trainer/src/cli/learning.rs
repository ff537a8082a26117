//! The input and flags that `train` and `cv` share.

use super::reading::{RoleArgs, TableArgs};
use super::size::{sides, size};
use super::terminal::{note, notes};
use crate::base::error::Result;
use crate::data::{self, Examples};
use crate::model::Trained;
use crate::report;
use crate::train::{self, Method, Variance, Weights};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Learning {
    /// A CSV, ARFF or xlsx file, - for standard input, or a folder with a subfolder of pictures for each class
    pub table: PathBuf,
    /// The size that pictures are resized to [default: the first one's shape, at most 16 pixels a side]
    #[arg(long, value_name = "WxH", value_parser = sides::<u8>)]
    resize: Option<(u8, u8)>,
    /// Keep this model's inputs, categories and class order, so that firmware written for it accepts the new one
    #[arg(long, value_name = "OLD.tvm", help_heading = "Columns")]
    like: Option<PathBuf>,
    #[command(flatten)]
    roles: RoleArgs,
    #[command(flatten)]
    pub training: TrainingArgs,
    #[command(flatten)]
    reading: TableArgs,
}

impl Learning {
    /// The files that are read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.table].into_iter().chain(&self.like)
    }

    /// Reads the examples, and shows how they were understood.
    pub fn read(&self) -> Result<Examples> {
        let like = self.like.as_ref().map(|old| Trained::load(old)?.inputs());
        let options = data::Options {
            table: self.reading.options(),
            roles: self.roles.options(),
            resize: self.resize,
            ..Default::default()
        };
        let examples = data::for_training(&self.table, &options, like.transpose()?.as_ref())?;
        notes(&examples.notes);
        note(report::describe(&examples.dataset));
        Ok(examples)
    }
}

#[derive(clap::Args)]
pub struct TrainingArgs {
    /// What to learn
    #[arg(long, value_enum, default_value_t, help_heading = "Training")]
    method: Method,
    /// The largest file to make, such as 4096 or 4K [default: 65536]
    #[arg(long, value_name = "N", help_heading = "Training", value_parser = |text: &str| size(text).map(|bytes| bytes as usize))]
    max_bytes: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t, help_heading = "Training")]
    seed: u64,
    /// The terms of the training data, to be stored in the model
    #[arg(long, value_name = "TEXT", help_heading = "Training")]
    terms: Option<String>,
    /// Keep a model even if quantization makes it clearly worse
    #[arg(long, help_heading = "Training")]
    force: bool,

    /// Hidden units in each network
    #[arg(long, value_name = "N", help_heading = "Networks")]
    hidden: Option<usize>,
    /// Networks to bag [default: 1 for mlp; for auto, up to 5 as they fit]
    #[arg(long, value_name = "N", help_heading = "Networks")]
    bags: Option<usize>,
    /// The weight of VMSE's variance term, or one for each class; 0 is plain MSE [default: 1]
    #[arg(
        long,
        value_name = "X",
        value_delimiter = ',',
        help_heading = "Networks"
    )]
    nu: Vec<f32>,
    /// Which squared errors share a variance
    #[arg(long, value_enum, default_value_t, help_heading = "Networks")]
    variance: Variance,
    /// Epochs without a better validation cost before the rate is lowered, and at last training stops
    #[arg(long, value_name = "N", help_heading = "Networks")]
    patience: Option<usize>,
    /// The most epochs for a network
    #[arg(long, value_name = "N", help_heading = "Networks")]
    epochs: Option<usize>,

    /// Rules to grow, of which the most useful are kept
    #[arg(long, value_name = "N", help_heading = "Rules")]
    rounds: Option<usize>,
    /// How rules are weighed [default: boosted for adaboost-mg, else frequency]
    #[arg(long, value_enum, help_heading = "Rules")]
    weights: Option<Weights>,
    /// Keep every rule that fits --max-bytes, as the paper does; the vote is then slower
    #[arg(long, help_heading = "Rules")]
    all_rules: bool,

    /// The cost of missing a class, as CLASS=WEIGHT (repeat), or "balanced"
    #[arg(
        long,
        value_name = "CLASS=W",
        allow_hyphen_values = true,
        help_heading = "Rare classes"
    )]
    class_weight: Vec<String>,
    /// The class that --recall and --false-alarms speak of [default: the rarest]
    #[arg(
        long,
        value_name = "CLASS",
        allow_hyphen_values = true,
        help_heading = "Rare classes"
    )]
    positive: Option<String>,
    /// Set the threshold to find this share of the positive class, such as 0.95
    #[arg(
        long,
        value_name = "SHARE",
        conflicts_with = "false_alarms",
        help_heading = "Rare classes"
    )]
    recall: Option<f64>,
    /// Set the threshold to take at most this share of other rows for it, such as 0.01
    #[arg(long, value_name = "SHARE", help_heading = "Rare classes")]
    false_alarms: Option<f64>,
    /// Answer "unsure" when the best class has less than this probability against the next, such as 0.8
    #[arg(long, value_name = "P", help_heading = "Rare classes")]
    unsure_below: Option<f64>,
}

impl TrainingArgs {
    pub fn options(&self) -> train::Options {
        train::Options {
            method: self.method,
            max_bytes: self.max_bytes,
            seed: self.seed,
            terms: self.terms.clone(),
            force: self.force,
            hidden: self.hidden,
            bags: self.bags,
            nu: self.nu.clone(),
            variance: self.variance,
            patience: self.patience,
            epochs: self.epochs,
            rounds: self.rounds,
            weights: self.weights,
            all_rules: self.all_rules,
            class_weight: self.class_weight.clone(),
            positive: self.positive.clone(),
            recall: self.recall,
            false_alarms: self.false_alarms,
            unsure_below: self.unsure_below,
        }
    }
}
