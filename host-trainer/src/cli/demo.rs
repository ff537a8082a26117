//! `demo`: the whole job on built-in samples.

use super::terminal::{Bar, note, report};
use crate::base::{file::replace_file, text::counted};
use crate::data::{Dataset, Examples, pictures::Picture, samples};
use crate::deliver::{Connection, Target};
use crate::measure;
use crate::model::{Pc, Runner, Trained, summary::VoteSummary};
use crate::report::drawing;
use crate::train::{self, Networks, Options, Task, classification::Method};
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
        let (trained, photo) = (Trained::load("face")?, Picture::decode(samples::PHOTO)?);
        let options = scan::Options::default();
        let boxes = flashed(&trained)?.scan(&trained, &photo, &options)?.boxes;
        replace_file(&path, &drawing(&trained, &photo, &boxes))?;
        Ok(Self {
            model_bytes: trained.bytes().len(),
            boxes: boxes.iter().map(|found| found.rect).collect(),
            equal_to_host: boxes == Pc.scan(&trained, &photo, &options)?.boxes,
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
fn flashed(trained: &Trained) -> Result<Connection> {
    let mut device = Connection::open(&Target::Sim(None), &Default::default())?;
    device.flash(trained, &Default::default(), &())?;
    Ok(device)
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let options = |method: Method| Options {
            task: Some(Task::Classification(method.into())),
            ..Options::default()
        };
        let network = options(Method::Mlp(Networks {
            hidden: Some(8),
            nu: vec![3.0],
            ..Networks::default()
        }));
        let rules = options(Method::Globoost(Default::default()));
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
        let trained = train::fit(&training.into(), options, &Bar::new())?.model;
        let (model, unseen, mut device) =
            (trained.model(), Examples::from(unseen), flashed(&trained)?);
        let evaluation = measure::evaluate(&trained, &unseen, &mut device, &())?;
        let decisions = device.classify(&trained, &unseen, &())?;
        Ok(Self {
            name,
            vote: VoteSummary::new(model.vote()).to_string(),
            model_bytes: model.bytes().len(),
            unseen_rows: decisions.len(),
            accuracy_pct: 100.0 - evaluation.error_pct,
            rows_equal_to_host: decisions
                .iter()
                .zip(Pc.classify(&trained, &unseen, &())?)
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
