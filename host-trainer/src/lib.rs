//! Trains models.
pub mod dataset;
pub mod deliver;
pub mod learn;
pub mod output;
pub mod progress;
pub mod quantize;
pub mod read;
pub mod samples;
pub mod trained;

/// Runs the command line.
pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
