//! Trains models.
pub mod dataset;
pub mod deliver;
pub mod output;
pub mod read;
pub mod samples;

/// Runs the command line.
pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
