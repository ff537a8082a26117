//! `import`.

use super::learning::PixelArgs;
use super::terminal::report;
use super::train::wrote;
use crate::base::file::check_destination;
use crate::model::{self, ImportOptions};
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
    /// The name of each output's class, or of two for a single output [default: 0,1,...]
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

impl Import {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, [&self.network])?;
        let options = ImportOptions {
            classes: self
                .classes
                .iter()
                .map(|class| class.trim().into())
                .collect(),
            terms: self.terms,
            ..self.pixels.options()
        };
        let trained = model::import(&self.network, &options)?;
        trained.write(&self.output)?;
        let (json, text) = wrote(&trained, &self.output);
        report(self.json, &json, text)
    }
}
