//! `inspect`.

use super::device::DeviceArgs;
use super::terminal::report;
use crate::report::inspection::Inspection;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Inspect {
    /// A .tvm file, "face", or "held" for the device's own
    model: PathBuf,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let inspection = Inspection::new(&self.device.ready(&self.model)?.0.model());
        report(self.json, &inspection, &inspection)
    }
}
