//! `train-detector` and `threshold`.

use super::reading::TableArgs;
use super::scan::score;
use super::size::sides;
use super::terminal::{Bar, notes, report, warn};
use crate::base::file::check_destination;
use crate::model::Trained;
use crate::train::cascade::{self, Options, Sources, Verifier};
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;
use std::time::Instant;
use tinyvote_firmware::Score;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("objects").args(["crops", "boxes"]).required(true).multiple(true)))]
pub struct TrainDetector {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A folder of pictures that the object fills; each subfolder is one person or specimen
    #[arg(long, value_name = "DIR")]
    crops: Vec<PathBuf>,
    /// A CSV of file,x,y,w,h and perhaps group, with a row for each object in some photos
    #[arg(long, value_name = "CSV")]
    boxes: Vec<PathBuf>,
    /// A folder of photos without the object
    #[arg(long, value_name = "DIR")]
    backgrounds: Vec<PathBuf>,
    /// The smallest box, in pixels, and the shape of all boxes
    #[arg(long, value_name = "WxH", default_value = "15x20", value_parser = sides::<u8>)]
    window: (u8, u8),
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    reading: TableArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
struct TrainingArgs {
    /// What the object is called
    #[arg(long, default_value = "object")]
    name: String,
    /// What has the last word on a window
    #[arg(long, value_enum, default_value_t)]
    verifier: Verifier,
    /// Millions of Cortex-M4 instructions to aim at for a 160x120 frame of the backgrounds; fewer miss more
    #[arg(long, value_name = "MILLIONS", default_value_t = Options::default().budget)]
    budget: f32,
    /// Scan every second window, and the others only beside promising ones; firmware of release 0.1 refuses this
    #[arg(long)]
    sparse: bool,
    /// Multiplies the number of training views, and so the time taken
    #[arg(long, value_name = "X", default_value_t = Options::default().effort)]
    effort: f32,
    /// The object's mirror image is not the object, as with a letter or an arrow
    #[arg(long)]
    no_mirror: bool,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// The terms of the training data, to be stored in the model
    #[arg(long, value_name = "TEXT")]
    terms: Option<String>,
}

impl TrainDetector {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, &self.boxes)?;
        let TrainingArgs {
            name,
            verifier,
            budget,
            sparse,
            effort,
            no_mirror,
            seed,
            terms,
        } = self.training;
        let options = Options {
            window: self.window,
            name,
            verifier,
            budget,
            sparse,
            effort,
            no_mirror,
            seed,
            terms,
        };
        let sources = Sources {
            crops: self.crops,
            boxes: self.boxes,
            reading: self.reading.options(),
            backgrounds: self.backgrounds,
        };
        let start = Instant::now();
        let outcome = cascade::fit(&sources, &options, &Bar::new())?;
        outcome.model.write(&self.output)?;
        notes(&outcome.notes);
        warn(&outcome.warnings);
        let (bytes, summary) = (outcome.model.bytes().len(), outcome.validation);
        let json = json!({ "model_bytes": bytes, "validation": summary, "fit_seconds": start.elapsed().as_secs_f64() });
        report(
            self.json,
            &json,
            format_args!("{summary}\nwrote {}: {bytes} bytes", self.output.display()),
        )
    }
}

#[derive(clap::Args)]
pub struct Threshold {
    /// A detector's .tvm file, or "face"
    model: PathBuf,
    /// The least score of a box, as `eval` lists them
    #[arg(allow_negative_numbers = true, value_parser = score)]
    score: Score,
    /// The model file to write; it may be MODEL itself
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Threshold {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, [])?;
        let trained = Trained::load(&self.model)?;
        let (old, new): (f64, f64) = (trained.threshold()?.to_num(), self.score.to_num());
        trained.with_threshold(self.score)?.write(&self.output)?;
        let text = format!(
            "wrote {}: boxes from a score of {new:.4}, not {old:.4}",
            self.output.display()
        );
        report(
            self.json,
            &json!({ "threshold": new, "previous_threshold": old }),
            text,
        )
    }
}
