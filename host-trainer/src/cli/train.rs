//! `train` and `merge`.

use super::learning::Learning;
use super::terminal::{Bar, report, title, warn};
use crate::base::error::OptionFault;
use crate::base::file::{check_destination, replace_file};
use crate::model::{Trained, summary::VoteSummary};
use crate::report::{Inspection, page};
use crate::train::{self, HeldOut, Outcome, shard};
use anyhow::Result;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Train {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Write an HTML report on the training rows
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Learn only part I of N and write it as a shard, for `merge`
    #[arg(long, value_name = "I/N", conflicts_with = "report", value_parser = part)]
    shard: Option<shard::Part>,
    #[command(flatten)]
    learning: Learning,
}

fn part(text: &str) -> Result<shard::Part, &'static str> {
    let parse =
        |(index, count): (&str, &str)| shard::Part::new(index.parse().ok()?, count.parse().ok()?);
    text.split_once('/')
        .and_then(parse)
        .ok_or("expected I/N with I from 1 to N, such as 1/4")
}

impl Train {
    pub fn run(self) -> Result<()> {
        let inputs = [&self.learning.table]
            .into_iter()
            .chain(&self.learning.trunk);
        check_destination(&self.output, inputs)?;
        if let Some(path) = &self.report {
            check_destination(path, self.learning.files().chain([&self.output]))?;
        }
        let settings = self.learning.settings()?;
        OptionFault::check(
            self.shard.is_none() || settings.regions.is_none(),
            "like",
            "a model without regions, for a shard; configure the merged model",
        )?;
        let (examples, options) = self.learning.read()?;
        if let Some(part) = self.shard {
            let bytes = shard::learn(&examples, &options, part, &Bar::new())?;
            replace_file(&self.output, &bytes)?;
            return report(
                self.json,
                &json!({ "shard_bytes": bytes.len() }),
                format_args!("wrote the shard {}", self.output.display()),
            );
        }
        let start = Instant::now();
        let mut outcome = train::fit(&examples, &options, &Bar::new())?;
        let seconds = start.elapsed().as_secs_f64();
        let model = outcome.model.configured(&settings)?;
        model.write(&self.output)?;
        if let Some(path) = &self.report {
            let page = page::of_training(&title(&self.output), &outcome, &examples)?;
            replace_file(path, page.as_bytes())?;
        }
        outcome.model = model;
        summarise(&outcome, &self.output, seconds, self.json)
    }
}

#[derive(clap::Args)]
pub struct Merge {
    /// Every shard of one run, in any order
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, &self.shards)?;
        let start = Instant::now();
        let outcome = shard::merge(&self.shards, &Bar::new())?;
        outcome.model.write(&self.output)?;
        summarise(
            &outcome,
            &self.output,
            start.elapsed().as_secs_f64(),
            self.json,
        )
    }
}

/// What was written to `path`, as JSON and as text.
pub fn wrote(trained: &Trained, path: &Path) -> (serde_json::Value, String) {
    let (model, inspection) = (trained.model(), Inspection::new(trained));
    let (bytes, scratch) = (model.bytes().len(), tinyvote_firmware::scratch_size(&model));
    let mut text = format!(
        "wrote {}: {}; {bytes} bytes of flash, {scratch} of RAM\n",
        path.display(),
        inspection.brief()
    );
    text.extend(inspection.special_input());
    (
        json!({ "model_bytes": bytes, "scratch_bytes": scratch }),
        text,
    )
}

fn summarise(outcome: &Outcome, path: &Path, seconds: f64, as_json: bool) -> Result<()> {
    let (mut json, mut text) = wrote(&outcome.model, path);
    if let Some(compared) = &outcome.quantization {
        text += &format!("on the training rows: {compared}\n");
    }
    json["threshold"] = json!(null);
    if let Some(held_out) = &outcome.held_out {
        text += &format!("{held_out}\n");
        match held_out {
            HeldOut::R2(r2) => json["held_out_r2"] = json!(r2),
            HeldOut::Threshold(point)
            | HeldOut::FalseAlarms(point)
            | HeldOut::Rate { point, .. }
            | HeldOut::Wake { point, .. } => json["threshold"] = json!(point),
        }
    }
    json["vote"] = json!(VoteSummary::new(outcome.model.model().vote()));
    json["quantization"] = json!(outcome.quantization);
    json["fit_seconds"] = json!(seconds);
    warn(&outcome.warnings);
    report(as_json, &json, text)
}
