//! `train-detector` and `threshold`.

use super::pictures::size;
use super::scan::{score, stored_threshold};
use crate::cli::terminal::{Bar, note, report};
use crate::output::check_destination;
use crate::read;
use crate::trained::Trained;
use crate::vision::cascade::{self, Material};
use crate::vision::with_threshold;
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
    #[arg(long, value_name = "WxH", default_value = "15x20", value_parser = size::<u8>)]
    window: (u8, u8),
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: cascade::Options,
    #[command(flatten)]
    reading: read::Options,
}

impl TrainDetector {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, &self.boxes)?;
        self.options.check()?;
        let start = Instant::now();
        let mut material = Material::new(self.window.0, self.window.1)?;
        self.crops
            .iter()
            .try_for_each(|folder| material.add_crops(folder))?;
        self.boxes
            .iter()
            .try_for_each(|csv| material.add_boxes(csv, &self.reading))?;
        self.backgrounds
            .iter()
            .try_for_each(|folder| material.add_backgrounds(folder))?;
        let (trained, summary) = cascade::train(&material, &self.options, &Bar::new())?;
        trained.save(&self.output)?;
        if summary.found_pct < 50.0 {
            note(
                "warning: it misses most held-out objects; check which folder is which, or add examples or --effort",
            );
        }
        let bytes = trained.bytes().len();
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
        let trained = Trained::open(&self.model)?;
        let (old, new): (f64, f64) = (stored_threshold(&trained)?.to_num(), self.score.to_num());
        with_threshold(&trained, self.score)?.save(&self.output)?;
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
