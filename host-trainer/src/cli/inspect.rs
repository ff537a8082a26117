//! `inspect`.

use super::device::DeviceArgs;
use super::terminal::{note, report};
use crate::base::error::{Error, FileKind, ModelFault};
use crate::deliver::stored_model;
use crate::report::Inspection;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Inspect {
    /// A .tvm file, the bin image of a store, "face", or "held" for the device's own
    model: PathBuf,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let of_model = self
            .device
            .run(&self.model, |trained, _| Ok(Inspection::new(trained)));
        let inspection = match of_model.as_ref().map_err(anyhow::Error::downcast_ref) {
            Err(Some(Error::Load {
                fault: ModelFault::OtherFile(FileKind::Store),
                ..
            })) => {
                note("note: this is an image of a store; a device would boot this model from it");
                Inspection::new(&stored_model(&self.model)?)
            }
            _ => of_model?,
        };
        report(self.json, &inspection, &inspection)
    }
}
