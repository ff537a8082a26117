//! The input and flags that `train` and `cv` share.

use super::reading::{RateArg, RoleArgs, TableArgs};
use super::size::sides;
use super::terminal::{note, notes};
use super::training::{Flags, TaskName};
use crate::base::error::{OptionFault, Result};
use crate::data::{self, Examples};
use crate::model::{self, ImportOptions, Settings, Trained};
use crate::report;
use crate::train::{self, Convolutions, Task};
use clap::ValueEnum;
use std::path::PathBuf;
use tinyvote_format::limits;

/// What to learn from, and how.
#[derive(Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Learning {
    /// A CSV, ARFF or xlsx file, - for standard input, a folder with a subfolder of pictures or recordings (WAV or CSV) for each class, or recordings with Audacity label files
    pub table: PathBuf,
    /// The size that pictures are resized to [default: the first one's shape, at most 16 pixels a side, 48 for convolutions, or up to 49,152 pixels in all for novelty]
    #[arg(long, value_name = "WxH", value_parser = sides::<u8>)]
    pub resize: Option<(u8, u8)>,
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
    /// How to learn.
    #[command(flatten)]
    pub training: Flags,
    #[command(flatten)]
    rate: RateArg,
    /// Take each row of a table by itself, though the rows look like the samples of a signal
    #[arg(long, conflicts_with_all = ["rate", "window", "hop", "wake"], help_heading = "Recordings")]
    rows: bool,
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

    /// What a new model keeps of the earlier one's settings, so that its fingerprint stays.
    pub fn settings(&self) -> Result<Settings> {
        let old = self.like.as_ref().map(Trained::load).transpose()?;
        let regions = old.map(|old| data::pictures::Regions::of(&old.model()));
        Ok(Settings {
            regions: regions.filter(|regions| !regions.each.is_empty()),
            ..Settings::default()
        })
    }

    /// Reads the examples and shows how they were understood. Also gives the options for training.
    pub fn read(&self) -> Result<(Examples, train::Options)> {
        let (examples, training) = self.examples()?;
        notes(&examples.notes);
        note(report::describe(&examples));
        Ok((examples, training))
    }

    /// The same in silence.
    pub fn examples(&self) -> Result<(Examples, train::Options)> {
        let old = self.like.as_ref().map(Trained::load).transpose()?;
        let like = old.as_ref().map(Trained::inputs).transpose()?;
        let mut flags = self.training.clone();
        if let Some(old) = &old {
            let own = TaskName::from_str(Task::of(&old.model()).name(), false).ok();
            OptionFault::check(
                flags.task.is_none() || flags.task == own,
                "task",
                "that of the earlier model",
            )?;
            flags.task = own;
            if let Task::Wake(options) = Task::of(&old.model()) {
                flags.wake.get_or_insert(options.word);
            }
        }
        let (pixels, mut training) = (self.pixels.options(), flags.options()?);
        OptionFault::refuse(
            [("pixels", self.trunk.is_none() && !pixels.pixels.is_empty())],
            "an imported trunk",
        )?;
        let task = training.task.clone().expect("the flags always name a task");
        let front_end = &mut training.front_end;
        // Firmware that suits the old model may have no convolutions.
        let had_none = like
            .as_ref()
            .is_some_and(|old| old.front_end.trunk().is_none());
        if front_end.convolutions == Convolutions::Auto
            && (had_none
                || !task.learner().tries_convolutions() && !matches!(task, Task::Anomaly(_)))
        {
            front_end.convolutions = Convolutions::Never;
        }
        // Only convolutions can take more pixels than a model has columns.
        let is_large =
            |(width, height): (u8, u8)| usize::from(width) * usize::from(height) > limits::COLUMNS;
        let needs_convolutions = self.resize.is_some_and(is_large)
            && front_end.convolutions != Convolutions::Never
            && self.trunk.is_none()
            && self.table.is_dir();
        if needs_convolutions {
            front_end.convolutions = Convolutions::Always;
        }
        front_end.resize = self.resize;
        let options = data::Options {
            table: self.reading.options(),
            roles: self.roles.options(),
            rate: self.rate.rate,
            samples: (self.rows || front_end.window.or(front_end.hop).is_some())
                .then_some(!self.rows),
            resize: self.resize.filter(|_| !needs_convolutions),
            trunk: self
                .trunk
                .as_ref()
                .map(|file| model::import_trunk(file, &pixels))
                .transpose()?,
            ..Default::default()
        };
        let examples = train::read(&task, &self.table, &options, like.as_ref())?;
        Ok((examples, training))
    }
}

#[derive(Default, clap::Args)]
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
