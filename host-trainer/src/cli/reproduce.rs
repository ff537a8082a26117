//! `reproduce`.

use super::terminal::{Bar, note, report};
use crate::output::{check_destination, printable, replace_file};
use crate::report::inspection::counted;
use crate::reproduce::{Protocol, bagging, globoost, vmse};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a paper's experiment, and show our figures beside the published ones
    #[command(after_help = "Examples:
  tinyvote reproduce globoost --data data
  tinyvote reproduce vmse --data data --full --runs 10 --plots plots")]
    Reproduce(Reproduce),
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Experiment {
    /// GloBoost against AdaBoostMG on 20 UCI tables
    Globoost,
    /// VMSE against MSE on faces
    Vmse,
    /// Bagged VMSE networks on the credit table
    Bagging,
}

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

impl Command {
    pub fn run(self) -> Result<()> {
        let Self::Reproduce(command) = self;
        ensure!(
            command.nu.is_empty() || matches!(command.experiment, Experiment::Vmse),
            "--nu applies to vmse only"
        );
        if let Some(folder) = &command.plots {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))?;
            check_destination(&folder.join("plot.svg"), [])?;
        }
        let protocol = Protocol {
            data: &command.data,
            full: command.full,
            runs: command.runs.map(usize::from),
            seed: command.seed,
        };
        let findings = match command.experiment {
            Experiment::Globoost => globoost::run(&protocol, &Bar::new()),
            Experiment::Vmse => vmse::run(&protocol, &command.nu, &Bar::new()),
            Experiment::Bagging => bagging::run(&protocol, &Bar::new()),
        }?;
        // Neither a closed pipe nor a full disk may cost both the figures and the plots.
        let reported = report(command.json, &findings, &findings);
        if let Some(folder) = &command.plots {
            for (name, plot) in &findings.plots {
                replace_file(&folder.join(format!("{name}.svg")), plot.svg()?.as_bytes())?;
            }
            let plots = counted(findings.plots.len(), "plot");
            note(printable(&format!("drew {plots} in {}", folder.display())));
        }
        reported
    }
}
