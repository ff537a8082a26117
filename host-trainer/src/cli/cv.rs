//! `cv`.

use super::terminal::{Bar, report};
use super::train::{Learning, RULES_LOSE_NOTHING, describe};
use crate::learn::split;
use crate::output::{check_destination, replace_file};
use crate::read;
use crate::report::evaluation::Evaluation;
use crate::report::page::Page;
use crate::train::{Comparison, cross_validation};
use anyhow::{Context, Result};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Cv {
    /// The number of stratified folds, or a file with one fold number for each row [default: 10, or the groups if fewer]
    #[arg(long, value_name = "N|FILE")]
    folds: Option<PathBuf>,
    /// Write an HTML report
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    learning: Learning,
}

#[derive(Serialize)]
struct Figures<'a> {
    folds: usize,
    /// The mean over the folds.
    model_bytes: f64,
    quantization: Option<Comparison>,
    #[serde(flatten)]
    evaluation: &'a Evaluation,
}

impl Cv {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.report {
            check_destination(path, self.learning.files().chain(&self.folds))?;
        }
        let (data, extra) = self.learning.read()?;
        describe(&data);
        let options = &self.learning.options;
        let fold_of = match &self.folds {
            None => {
                let units = split::units(data.row_count(), data.groups.as_deref()).len();
                cross_validation::folds(&data, units.min(10), options.seed)?
            }
            Some(given) => match given.to_string_lossy().parse() {
                Ok(count) => cross_validation::folds(&data, count, options.seed)?,
                Err(_) => read::folds(given)
                    .with_context(|| format!("cannot read folds from {}", given.display()))?,
            },
        };
        let validated = cross_validation::run(&data, &fold_of, options, &extra, &Bar::new())?;
        let evaluation = &Evaluation::new(&validated.answers, &data.schema.classes);
        let (folds, quantization) = (validated.model_bytes.len(), validated.quantization);
        let model_bytes = validated.model_bytes.iter().sum::<usize>() as f64 / folds as f64;
        if let Some(path) = &self.report {
            let page = Page {
                title: format!(
                    "{}, {}",
                    self.learning.table.display(),
                    options.method.name()
                ),
                basis: format!(
                    "Cross-validation in {folds} folds: each row is classified by a quantized model that did not learn from it."
                ),
                evaluation,
                answers: &validated.answers,
                quantization: quantization.ok_or(RULES_LOSE_NOTHING),
                sizes: vec![("mean file, bytes", format!("{model_bytes:.0}"))],
            };
            replace_file(path, page.html()?.as_bytes())?;
        }
        let compared = quantization
            .map(|compared| format!("{compared}\n"))
            .unwrap_or_default();
        let text =
            format!("{folds} folds; mean model {model_bytes:.0} bytes\n{compared}{evaluation}");
        report(
            self.json,
            &Figures {
                folds,
                model_bytes,
                quantization,
                evaluation,
            },
            text,
        )
    }
}
