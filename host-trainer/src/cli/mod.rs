//! The command line: a thin layer over the library.

mod bench;
mod cv;
mod demo;
mod device;
mod eval;
mod inspect;
mod predict;
mod reproduce;
mod terminal;
mod train;
mod unused;
mod vision;

use crate::output::printable;
use anyhow::Result;
use clap::{CommandFactory, Parser};
use std::io::{self, Write};
use std::process::ExitCode;

/// Train a small classifier on a PC, flash it, and get the same integers on a microcontroller
#[derive(Parser)]
#[command(
    name = "tinyvote",
    bin_name = "tinyvote",
    version,
    after_help = "Start with:\n  tinyvote demo"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; the results are the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "General", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Train on built-in samples, flash a simulated device and classify there
    #[command(after_help = "Example:\n  tinyvote demo")]
    Demo(demo::Demo),
    /// Learn a model from a table
    #[command(after_help = "Examples:
  tinyvote train sensors.csv -o model.tvm
  tinyvote train sensors.csv --label state --max-bytes 4096 -o model.tvm
  tinyvote train sensors.csv --positive fault --recall 0.95 -o model.tvm")]
    Train(train::Train),
    /// Estimate the error of train's model by cross-validation
    #[command(
        after_help = "Example:\n  tinyvote cv sensors.csv --folds 10 --group person --report cv.html"
    )]
    Cv(cv::Cv),
    /// Join the outputs of `train --shard` into the model of a single run
    #[command(after_help = "Example:\n  tinyvote merge part1.shard part2.shard -o model.tvm")]
    Merge(train::Merge),
    /// Measure a model on labelled rows
    #[command(after_help = "Example:\n  tinyvote eval model.tvm test.csv --device sim")]
    Eval(eval::Eval),
    /// Classify rows, printing CSV
    #[command(after_help = "Example:\n  tinyvote predict model.tvm new.csv --explain")]
    Predict(predict::Predict),
    /// Show a model's inputs, classes, rules, size and origin
    #[command(after_help = "Example:\n  tinyvote inspect model.tvm")]
    Inspect(inspect::Inspect),
    /// Count the instructions that a model takes on an emulated core
    #[command(after_help = "Example:\n  tinyvote bench model.tvm test.csv --device qemu:m4")]
    Bench(bench::Bench),
    #[command(flatten)]
    Vision(vision::Command),
    #[command(flatten)]
    Device(device::Command),
    #[command(flatten)]
    Reproduce(reproduce::Command),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  tinyvote completions bash > ~/.local/share/bash-completion/completions/tinyvote"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    fn run(self) -> Result<()> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0).into())
            .build_global()?;
        match self.command {
            Command::Demo(command) => command.run(),
            Command::Train(command) => command.run(),
            Command::Cv(command) => command.run(),
            Command::Merge(command) => command.run(),
            Command::Eval(command) => command.run(),
            Command::Predict(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Bench(command) => command.run(),
            Command::Vision(command) => command.run(),
            Command::Device(command) => command.run(),
            Command::Reproduce(command) => command.run(),
            Command::Completions { shell } => {
                // The generator panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "tinyvote", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}

/// The parser of the command line, for checking the manual's commands.
#[doc(hidden)]
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command line.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let Err(error) = Cli::parse().run() else {
        return ExitCode::SUCCESS;
    };
    // Only an error straight from writing the output counts: one from a device has a context.
    if error.chain().len() == 1
        && error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let lines: Vec<String> = format!("error: {error:#}").lines().map(printable).collect();
    terminal::note(lines.join("\n"));
    crate::deliver::exit_code(&error).into()
}
