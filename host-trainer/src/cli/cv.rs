//! `cv`.

use super::learning::Learning;
use super::terminal::{Bar, report, title, warn};
use crate::base::file::{check_destination, replace_file};
use crate::data::table;
use crate::report::page;
use crate::train::{self, Folds};
use anyhow::Result;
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

impl Cv {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.report {
            check_destination(path, self.learning.files().chain(&self.folds))?;
        }
        let (examples, options) = self.learning.read()?;
        let folds = match &self.folds {
            None => Folds::Usual,
            Some(given) => match given.to_string_lossy().parse() {
                Ok(count) => Folds::Stratified(count),
                Err(_) => Folds::Given(table::folds(given)?),
            },
        };
        let validated = train::cross_validate(&examples, &folds, &options, &Bar::new())?;
        if let Some(path) = &self.report {
            let title = format!("{}, cross-validated", title(&self.learning.table));
            replace_file(
                path,
                page::of_validation(&title, &validated, &examples)?.as_bytes(),
            )?;
        }
        warn(&validated.evaluation.warning);
        report(self.json, &validated, &validated)
    }
}
