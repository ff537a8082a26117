//! The commands for detectors, and what the others need for pictures.

mod detect;
pub mod measure;
pub mod pictures;
pub mod scan;
mod train;

use anyhow::Result;

/// The commands for detectors.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Learn a detector from pictures of an object and photos without it
    #[command(after_help = "Examples:
  tinyvote train-detector --crops faces --backgrounds rooms --name face -o detector.tvm
  tinyvote train-detector --boxes signs.csv --backgrounds roads --window 20x20 --no-mirror -o signs.tvm")]
    TrainDetector(train::TrainDetector),
    /// Find objects in pictures, printing CSV
    #[command(after_help = "Examples:
  tinyvote detect face photo.jpg --draw boxes
  tinyvote detect face frame.bin --raw rgb565be --size 160x120 --device sim")]
    Detect(detect::Detect),
    /// Store another default threshold in a detector
    #[command(after_help = "Example:\n  tinyvote threshold face 3.5 -o strict.tvm")]
    Threshold(train::Threshold),
}

impl Command {
    /// Runs the command.
    pub fn run(self) -> Result<()> {
        match self {
            Self::TrainDetector(command) => command.run(),
            Self::Detect(command) => command.run(),
            Self::Threshold(command) => command.run(),
        }
    }
}
