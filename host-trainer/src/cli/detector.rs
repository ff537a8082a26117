//! `train-detector`.

use super::reading::TableArgs;
use super::size::{sides, size};
use super::terminal::{Bar, notes, report, title, warn};
use crate::base::error::OptionFault;
use crate::base::file::{check_destination, replace_file};
use crate::model::Trained;
use crate::report::page;
use crate::task::detection::harden::harden;
use crate::train::cascade::{self, Options, Sources, Verifier};
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("objects").args(["crops", "boxes", "from"]).required(true).multiple(true)))]
pub struct TrainDetector {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A folder of pictures that the object fills; each subfolder is one person or specimen
    #[arg(long, value_name = "DIR")]
    crops: Vec<PathBuf>,
    /// Photos with every object marked: a CSV of file,x,y,w,h, a COCO JSON file, or a Pascal VOC or YOLO folder
    #[arg(long, value_name = "PATH")]
    boxes: Vec<PathBuf>,
    /// The label to learn; repeat it for a model of several classes [default: all]
    #[arg(long, value_name = "NAME", requires = "boxes")]
    class: Vec<String>,
    /// Harden this detector against the backgrounds, instead of training a new one
    #[arg(long, value_name = "MODEL", requires = "backgrounds")]
    #[arg(conflicts_with_all = ["crops", "boxes", "window", "TrainingArgs"])]
    from: Option<PathBuf>,
    /// A folder of photos without the object; with --from, also a Y4M video
    #[arg(long, value_name = "DIR")]
    backgrounds: Vec<PathBuf>,
    /// The smallest box, in pixels; without --verifier it asks for a cascade [default: picked from the boxes]
    #[arg(long, value_name = "WxH", value_parser = sides::<u8>)]
    window: Option<(u8, u8)>,
    /// Write an HTML report of the held-out photos, with their misses and false boxes
    #[arg(long, value_name = "FILE.html", conflicts_with = "from")]
    report: Option<PathBuf>,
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
    /// What the object is called; it makes all labels one class [default: the labels, or "object"]
    #[arg(long)]
    name: Option<String>,
    /// What decides on a box [default: cnn, or with --window or --sparse, auto]
    #[arg(long, value_enum)]
    verifier: Option<Verifier>,
    /// Millions of Cortex-M4 cycles that a network may take for a frame of 160x120, or of --resize; for a cascade, instructions to aim at [default: 800 cycles a pixel, or 7]
    #[arg(long, value_name = "MILLIONS")]
    budget: Option<f32>,
    /// Stretch every frame to this size [default: take each as it is]
    #[arg(long, value_name = "WxH", value_parser = sides::<u16>)]
    resize: Option<(u16, u16)>,
    /// Let the network see colour [default: if most pictures have any]
    #[arg(long, alias = "color")]
    colour: bool,
    /// Let it see only brightness, for a camera without colour
    #[arg(long, alias = "gray", conflicts_with = "colour")]
    grey: bool,
    /// The most bytes of the model file, such as 32K [default: 96K]
    #[arg(long, value_name = "N", value_parser = size)]
    max_bytes: Option<u32>,
    /// Set the threshold to find this share of the held-out objects, such as 0.95 [default: the best balance of misses and false boxes]
    #[arg(long, value_name = "SHARE", conflicts_with = "false_alarms")]
    recall: Option<f64>,
    /// Set the threshold for at most this many false boxes a photo, such as 0.01
    #[arg(long, value_name = "RATE")]
    false_alarms: Option<f64>,
    /// In a cascade, scan every second window, and the others only beside promising ones
    #[arg(long)]
    sparse: bool,
    /// Multiplies the number of training views, and so the time taken
    #[arg(long, value_name = "X", default_value_t = Options::default().effort)]
    effort: f32,
    /// The object's mirror image is not the object, as with a letter or an arrow
    #[arg(long)]
    no_mirror: bool,
    /// The object's mirror image is the object [default: the examples decide]
    #[arg(long, conflicts_with = "no_mirror")]
    mirror: bool,
    /// Also learn objects rolled by up to this much; at most 45
    #[arg(long, value_name = "DEGREES", default_value_t = 0)]
    tilt: u8,
    /// The weight of the variance in the pre-filter's VMSE cost; 0 is plain MSE
    #[arg(long, value_name = "X", default_value_t = Options::default().nu)]
    nu: f32,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// The terms of the training data, to be stored in the model
    #[arg(long, value_name = "TEXT")]
    terms: Option<String>,
}

impl TrainDetector {
    pub fn run(self) -> Result<()> {
        let inputs = self
            .boxes
            .iter()
            .chain(&self.crops)
            .chain(&self.backgrounds);
        check_destination(&self.output, inputs.clone())?;
        if let Some(page) = &self.report {
            check_destination(page, inputs.chain([&self.output]))?;
        }
        if let Some(model) = &self.from {
            return self.harden(&Trained::load(model)?);
        }
        let TrainingArgs {
            name,
            verifier,
            budget,
            resize,
            colour,
            grey,
            max_bytes,
            recall,
            false_alarms,
            sparse,
            effort,
            no_mirror,
            mirror,
            tilt,
            nu,
            seed,
            terms,
        } = self.training;
        let verifier = verifier.unwrap_or(match self.window.is_some() || sparse {
            true => Verifier::Auto,
            false => Verifier::Cnn,
        });
        if self.report.is_some() && verifier != Verifier::Cnn {
            Err(OptionFault::Needs {
                option: "report",
                with: "",
                needs: &["verifier"],
                value: "cnn",
            })?;
        }
        let options = Options {
            window: self.window,
            name,
            verifier,
            budget,
            resize,
            colour: (colour || grey).then_some(colour),
            max_bytes: max_bytes.map(|bytes| bytes as usize),
            recall,
            false_alarms,
            sparse,
            effort,
            mirror: (mirror || no_mirror).then_some(mirror),
            tilt,
            nu,
            seed,
            terms,
        };
        let sources = Sources {
            crops: self.crops,
            boxes: self.boxes,
            classes: self.class,
            reading: self.reading.options(),
            backgrounds: self.backgrounds,
        };
        let start = Instant::now();
        let outcome = cascade::fit(&sources, &options, &Bar::new())?;
        outcome.model.write(&self.output)?;
        if let Some((path, figures)) = self.report.as_ref().zip(outcome.photos.as_ref()) {
            let title = format!("{} on its held-out photos", title(&self.output));
            replace_file(path, page::of_photos(&title, figures)?.as_bytes())?;
        }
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

    fn harden(&self, trained: &Trained) -> Result<()> {
        let hardened = harden(trained, &self.backgrounds, &Bar::new())?;
        hardened.model.write(&self.output)?;
        notes(&hardened.notes);
        let bytes = hardened.model.bytes().len();
        report(
            self.json,
            &json!({ "model_bytes": bytes, "site": hardened }),
            format_args!("{hardened}\nwrote {}: {bytes} bytes", self.output.display()),
        )
    }
}
