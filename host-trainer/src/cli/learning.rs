//! The input and flags that `train` and `cv` share.

use super::reading::{RateArg, RoleArgs, TableArgs};
use super::size::{sides, size};
use super::terminal::{note, notes};
use crate::base::error::{OptionFault, Result};
use crate::data::{self, Examples};
use crate::model::{self, ImportOptions, Trained};
use crate::report;
use crate::train::{self, Method, Variance, Weights};
use std::path::PathBuf;
use tinyvote_format::limits;

#[derive(clap::Args)]
pub struct Learning {
    /// A CSV, ARFF or xlsx file, - for standard input, or a folder with a subfolder of pictures or recordings (WAV or CSV) for each class
    pub table: PathBuf,
    /// The size that pictures are resized to [default: the first one's shape, at most 16 pixels a side, or 48 for convolutions]
    #[arg(long, value_name = "WxH", value_parser = sides::<u8>)]
    resize: Option<(u8, u8)>,
    /// Keep this model's inputs, categories and class order, so that firmware written for it accepts the new one
    #[arg(long, value_name = "OLD.tvm", help_heading = "Columns")]
    like: Option<PathBuf>,
    /// Keep this int8 network's layers up to its last pooling, and train only a head on them
    #[arg(long, value_name = "FILE.tflite", help_heading = "Convolutions")]
    pub trunk: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Convolutions")]
    pixels: PixelArgs,
    #[command(flatten)]
    roles: RoleArgs,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    rate: RateArg,
    #[command(flatten)]
    reading: TableArgs,
}

impl Learning {
    /// The files that are read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.table]
            .into_iter()
            .chain(&self.like)
            .chain(&self.trunk)
    }

    /// Reads the examples and shows how they were understood. Also gives the options for training.
    pub fn read(&self) -> Result<(Examples, train::Options)> {
        let like = self
            .like
            .as_ref()
            .map(|old| Trained::load(old)?.inputs())
            .transpose()?;
        let (pixels, mut training) = (self.pixels.options(), self.training.options());
        OptionFault::refuse(
            [("pixels", self.trunk.is_none() && !pixels.pixels.is_empty())],
            "an imported trunk",
        )?;
        // Firmware that suits the old model may have no convolutions.
        let had_none = like
            .as_ref()
            .is_some_and(|old| old.front_end.trunk().is_none());
        training.no_cnn |= had_none && training.method == Method::Auto;
        training.resize = self.resize;
        if let Some(old) = &like {
            let has_class = old.schema.has_none_of_these();
            let expected = match has_class {
                true => "given again, since the earlier model has that class",
                false => "left out, since the earlier model has no such class",
            };
            OptionFault::check(
                has_class == training.none_of_these.is_some(),
                "none_of_these",
                expected,
            )?;
        }
        let may_convolve = matches!(training.method, Method::Auto | Method::Cnn)
            && !training.no_cnn
            && self.trunk.is_none()
            && self.table.is_dir();
        let is_small = |&(width, height): &(u8, u8)| {
            usize::from(width) * usize::from(height) <= limits::COLUMNS
        };
        let options = data::Options {
            table: self.reading.options(),
            roles: self.roles.options(),
            rate: self.rate.rate,
            resize: self.resize.filter(|size| !may_convolve || is_small(size)),
            trunk: self
                .trunk
                .as_ref()
                .map(|file| model::import_trunk(file, &pixels))
                .transpose()?,
            ..Default::default()
        };
        let examples = data::for_training(&self.table, &options, like.as_ref())?;
        notes(&examples.notes);
        note(report::describe(&examples));
        Ok((examples, training))
    }
}

#[derive(clap::Args)]
pub struct PixelArgs {
    /// The values that an imported network was trained with for a black and a white pixel; once, or for red, green and blue in turn [default: 0,1 or -1,1 or 0,255, by its input's range]
    #[arg(long, value_name = "BLACK,WHITE", allow_hyphen_values = true, value_parser = pair)]
    pixels: Vec<(f32, f32)>,
}

fn pair(text: &str) -> Result<(f32, f32), &'static str> {
    let parse =
        |(black, white): (&str, &str)| black.trim().parse().ok().zip(white.trim().parse().ok());
    text.split_once(',')
        .and_then(parse)
        .ok_or("expected two numbers, such as -1,1")
}

impl PixelArgs {
    pub fn options(&self) -> ImportOptions {
        ImportOptions {
            pixels: self.pixels.clone(),
            ..ImportOptions::default()
        }
    }
}

#[derive(clap::Args)]
pub struct TrainingArgs {
    /// What to learn
    #[arg(long, value_enum, default_value_t, help_heading = "Training")]
    method: Method,
    /// The largest file to make, such as 4096 or 4K [default: 64K, or 32K more than a --trunk; 48K for recordings; 16K for a number or novelty]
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
    /// The most epochs for a network, or those of the convolutions if there are any
    #[arg(long, value_name = "N", help_heading = "Networks")]
    epochs: Option<usize>,

    /// Let the convolutions see colour [default: if the pictures have any]
    #[arg(long, alias = "color", help_heading = "Convolutions")]
    colour: bool,
    /// Let them see only brightness, for a camera without colour
    #[arg(long, alias = "gray", conflicts_with_all = ["colour", "trunk"],
        help_heading = "Convolutions"
    )]
    grey: bool,
    /// The Cortex-M4 instructions that they may take for a picture or a window
    #[arg(long, value_name = "MILLIONS", help_heading = "Convolutions")]
    budget: Option<f64>,
    /// Keep auto from trying convolutions on pictures or sound, for firmware that has none
    #[arg(long, conflicts_with = "trunk", help_heading = "Convolutions")]
    no_cnn: bool,

    /// The samples that each decision is made from [default: chosen by validation]
    #[arg(long, value_name = "N", help_heading = "Recordings")]
    window: Option<usize>,
    /// The samples from one decision to the next [default: half the window]
    #[arg(long, value_name = "N", help_heading = "Recordings")]
    hop: Option<usize>,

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
    /// Set the threshold to take at most this share of other rows for it, such as 0.01 [default for novelty: 0.01]
    #[arg(long, value_name = "SHARE", help_heading = "Rare classes")]
    false_alarms: Option<f64>,
    /// Answer "unsure" when the best class has less than this probability against the next, such as 0.8
    #[arg(long, value_name = "P", help_heading = "Rare classes")]
    unsure_below: Option<f64>,
    /// Answer "none of these" for what is unlike all the examples, at the cost of this share of them, such as 0.01
    #[arg(long, value_name = "SHARE", help_heading = "Rare classes")]
    none_of_these: Option<f64>,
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
            resize: None,
            colour: (self.colour || self.grey).then_some(self.colour),
            budget: self.budget,
            no_cnn: self.no_cnn,
            rounds: self.rounds,
            weights: self.weights,
            all_rules: self.all_rules,
            class_weight: self.class_weight.clone(),
            positive: self.positive.clone(),
            recall: self.recall,
            false_alarms: self.false_alarms,
            unsure_below: self.unsure_below,
            none_of_these: self.none_of_these,
            window: self.window,
            hop: self.hop,
        }
    }
}
