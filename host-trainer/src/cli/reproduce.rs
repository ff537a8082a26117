//! `reproduce`.

use super::terminal::{Bar, note, report};
use crate::base::file::{check_destination, make_folder, replace_file};
use crate::base::text::{counted, shown};
use crate::reproduce::{self, Experiment, Protocol};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Reproduce {
    /// The experiment
    experiment: Experiment,
    /// The folder of public data, laid out as docs/reproductions.md says
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Follow the paper's protocol, instead of a short run of about a minute
    #[arg(long)]
    full: bool,
    /// Repeat the experiment N times [default: a few; with --full, 50 for vmse and 10 for the others]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=1000))]
    runs: Option<u16>,
    /// For vmse: the values of nu to try, beside 0, 1 and 3 [default: up to 100]
    #[arg(long, value_name = "X", value_delimiter = ',')]
    nu: Vec<f32>,
    /// The seed of the first run
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Draw the paper's plots as SVG files in this folder
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
    /// Print the figures and claims as JSON
    #[arg(long)]
    json: bool,
}

impl Reproduce {
    pub fn run(self) -> Result<()> {
        if let Some(folder) = &self.plots {
            make_folder(folder)?;
            check_destination(&folder.join("plot.svg"), [])?;
        }
        let protocol = Protocol {
            data: &self.data,
            full: self.full,
            runs: self.runs.map(usize::from),
            seed: self.seed,
            nu: &self.nu,
        };
        let findings = reproduce::run(self.experiment, &protocol, &Bar::new())?;
        // Neither a closed pipe nor a full disk may cost both the figures and the plots.
        let reported = report(self.json, &findings, &findings);
        if let Some(folder) = &self.plots {
            let plots = counted(findings.plots().len(), "plot");
            for (name, svg) in findings.plots() {
                replace_file(&folder.join(format!("{name}.svg")), svg.as_bytes())?;
            }
            note(format_args!("drew {plots} in {}", shown(folder)));
        }
        reported
    }
}
