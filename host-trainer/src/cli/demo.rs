//! `demo`: the whole job on built-in samples.

use super::predict::readings;
use super::terminal::{Bar, note, report};
use crate::dataset::Dataset;
use crate::deliver::{self, Device};
use crate::output::replace_file;
use crate::report::evaluation::percent;
use crate::report::inspection::{VoteSummary, counted};
use crate::samples;
use crate::train::{self, Method, Options};
use crate::trained::Trained;
use crate::vision::{self, Picture, draw};
use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use std::{fmt, path::PathBuf};
use tinyvote_firmware::scan::{self, Rect};

#[derive(clap::Args)]
pub struct Demo {
    /// Where to save the photo with the face marked
    #[arg(long, value_name = "FILE.png", default_value = "tinyvote-demo.png")]
    picture: PathBuf,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

/// One model's journey from training to the device.
#[derive(Serialize)]
struct Run {
    name: &'static str,
    vote: String,
    model_bytes: usize,
    unseen_rows: usize,
    accuracy_pct: f64,
    rows_equal_to_host: usize,
}

/// The built-in detector's look at a photo.
#[derive(Serialize)]
struct Face {
    model_bytes: usize,
    boxes: Vec<Rect>,
    equal_to_host: bool,
    picture: PathBuf,
}

impl Face {
    fn new(path: PathBuf) -> Result<Self> {
        let (trained, photo) = (Trained::open("face")?, Picture::decode(samples::PHOTO)?);
        let (model, options) = (trained.model(), scan::Options::default());
        let boxes = flashed(&trained)?
            .detect(&model, photo.bytes(), photo.layout(), &options)?
            .boxes;
        replace_file(&path, &draw::with_boxes(&photo, &boxes)?)?;
        Ok(Self {
            model_bytes: model.bytes().len(),
            boxes: boxes.iter().map(|found| found.rect).collect(),
            equal_to_host: boxes == vision::detect(&trained, &photo.frame(), &options)?.boxes,
            picture: path,
        })
    }
}

impl fmt::Display for Face {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "face detector: built in, {} bytes, flashed to sim",
            self.model_bytes
        )?;
        let (faces, path) = (counted(self.boxes.len(), "face"), self.picture.display());
        writeln!(
            f,
            "  found:    {faces} in a photo, on the device; see {path}"
        )?;
        let verdict = if self.equal_to_host {
            "equal"
        } else {
            "differ from"
        };
        write!(f, "  parity:   boxes and scores {verdict} the host's")
    }
}

/// A simulated device that holds `trained`.
fn flashed(trained: &Trained) -> Result<Device> {
    let mut device = Device::open(&deliver::Target::Sim(None), &deliver::Options::default())?;
    device.flash(&trained.model())?;
    Ok(device)
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let network = Options {
            method: Method::Mlp,
            hidden: Some(8),
            nu: vec![3.0],
            ..Options::default()
        };
        let rules = Options {
            method: Method::Globoost,
            ..Options::default()
        };
        let runs = [
            Run::new("face pre-filter", samples::faces()?, &network)?,
            Run::new("rule ensemble", samples::table()?, &rules)?,
        ];
        let face = Face::new(self.picture)?;
        report(
            self.json,
            &json!({ "models": runs, "detector": face }),
            format_args!("{}\n{}\n{face}", runs[0], runs[1]),
        )?;
        ensure!(
            face.equal_to_host
                && runs
                    .iter()
                    .all(|run| run.rows_equal_to_host == run.unseen_rows),
            "the device and the host disagree"
        );
        Ok(())
    }
}

impl Run {
    fn new(
        name: &'static str,
        (training, unseen): (Dataset, Dataset),
        options: &Options,
    ) -> Result<Self> {
        note(format_args!(
            "training the {name} on {} rows ({})",
            training.row_count(),
            training.schema.classes.join(" or ")
        ));
        let trained = train::train(&training, options, &Bar::new())?.model;
        let model = trained.model();
        let decisions = flashed(&trained)?.classify(&model, readings(&unseen))?;
        let right = decisions
            .iter()
            .zip(&unseen.labels)
            .filter(|&(decision, &label)| decision.class.0 == label)
            .count();
        Ok(Self {
            name,
            vote: VoteSummary::new(model.vote()).to_string(),
            model_bytes: model.bytes().len(),
            unseen_rows: unseen.row_count(),
            accuracy_pct: percent(right, unseen.row_count()).unwrap_or(0.0),
            rows_equal_to_host: decisions
                .iter()
                .zip(trained.classify(&unseen)?)
                .filter(|(device, host)| *device == host)
                .count(),
        })
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: {}, {} bytes, flashed to sim",
            self.name, self.vote, self.model_bytes
        )?;
        writeln!(
            f,
            "  accuracy: {:.1}% on {} unseen samples, classified on the device",
            self.accuracy_pct, self.unseen_rows
        )?;
        write!(
            f,
            "  parity:   {} of {} classes and scores equal the host's",
            self.rows_equal_to_host, self.unseen_rows
        )
    }
}
