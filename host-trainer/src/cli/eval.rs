//! `eval`.

use super::device::DeviceArgs;
use super::predict::{classify, read_rows};
use super::terminal::report;
use super::train::{RULES_LOSE_NOTHING, sizes};
use crate::output::{check_destination, replace_file};
use crate::read::{self, Labels};
use crate::report::evaluation::{Answers, Evaluation};
use crate::report::page::Page;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Eval {
    /// A .tvm file, or "held" for the device's own
    model: PathBuf,
    /// A CSV, ARFF or xlsx file with the label column, or - for standard input
    table: PathBuf,
    /// Write an HTML report, with curves and margins
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the figures, with the curves, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: read::Options,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.report {
            check_destination(path, &[&self.model, &self.table])?;
        }
        let (trained, device) = self.device.ready(&self.model)?;
        let data = read_rows(&trained, &self.table, &self.reading, Labels::Required)?;
        let mut answers = Answers::new(&trained, &data)?;
        if device.is_some() {
            answers.decisions = classify(&trained, device, &data)?;
        }
        let evaluation = &Evaluation::new(&answers, &data.schema.classes);
        if let Some(path) = &self.report {
            let page = Page {
                title: format!("{} on {}", self.model.display(), self.table.display()),
                basis: "The integer model's answers.".into(),
                evaluation,
                answers: &answers,
                quantization: Err(match trained.model().vote().network_count {
                    0 => RULES_LOSE_NOTHING,
                    _ => {
                        "A model file holds integers only; the reports of train and cv compare them with the float networks."
                    }
                }),
                sizes: sizes(&trained),
            };
            replace_file(path, page.html()?.as_bytes())?;
        }
        report(self.json, evaluation, evaluation)
    }
}
