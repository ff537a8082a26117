//! `import`.

use super::learning::PixelArgs;
use super::terminal::{note, report};
use super::train::wrote;
use crate::base::file::check_destination;
use crate::model::{self, ImportOptions, ImportTask};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Import {
    /// A .tflite file whose operators are all int8; its ends may be float or uint8
    #[arg(value_name = "FILE.tflite")]
    network: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// What the outputs mean [default: classes after a softmax or a single logistic, and otherwise nothing: the model gives its outputs]
    #[arg(long)]
    task: Option<ImportTask>,
    /// A Darknet YOLO's anchors, in pixels of its input, the smallest first
    #[arg(long, value_name = "W,H,...", value_parser = anchors)]
    anchors: Option<Anchors>,
    /// The name of each output's class, of two for a single output, or of a detector's objects [default: 0,1,...]
    #[arg(
        long,
        value_name = "A,B,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    classes: Vec<String>,
    #[command(flatten)]
    pixels: PixelArgs,
    /// The terms of the network, to be stored in the model
    #[arg(long, value_name = "TEXT")]
    terms: Option<String>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone)]
struct Anchors(Vec<(f32, f32)>);

/// As a Darknet .cfg file lists them, with any spaces.
fn anchors(text: &str) -> Result<Anchors, &'static str> {
    let numbers = text.split([',', ' ']).filter(|part| !part.is_empty());
    let numbers: Result<Vec<f32>, _> = numbers.map(str::parse).collect();
    match numbers.unwrap_or_default().as_chunks() {
        (pairs @ [_, ..], []) => Ok(Anchors(pairs.iter().map(|&pair| pair.into()).collect())),
        _ => Err("expected pairs of numbers, such as 10,14,23,27,37,58"),
    }
}

impl Import {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, [&self.network])?;
        let options = ImportOptions {
            classes: self
                .classes
                .iter()
                .map(|class| class.trim().into())
                .collect(),
            task: self.task,
            anchors: self.anchors.map(|anchors| anchors.0).unwrap_or_default(),
            terms: self.terms,
            ..self.pixels.options()
        };
        let trained = model::import(&self.network, &options)?;
        trained.write(&self.output)?;
        if trained.check_answers().is_err() {
            note(
                "note: its outputs are not plainly classes, so `predict` prints them as they are; --task classes, number or boxes says what they mean",
            );
        }
        let (json, text) = wrote(&trained, &self.output);
        report(self.json, &json, text)
    }
}
