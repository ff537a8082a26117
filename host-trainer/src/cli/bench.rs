//! `bench`.

use super::device::DeviceArgs;
use super::predict::read;
use super::reading::InputArgs;
use super::scan::ScanArgs;
use super::terminal::{Bar, notes, report};
use crate::base::{error::OptionFault, file::has_ending};
use crate::data::table::Labels;
use crate::deliver::Connection;
use crate::deliver::Counts;
use crate::model::Trained;
use anyhow::Result;
use std::{path::PathBuf, slice};

#[derive(clap::Args)]
pub struct Bench {
    /// A .tvm file, "face", or "held" for the device's own
    model: PathBuf,
    /// Tables of rows to classify, or pictures, recordings or .npy arrays for a model that takes them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let counts = self
            .device
            .run_on_device(&self.model, |trained, device| self.count(trained, device));
        let cost = counts?.cost();
        report(self.json, &cost, &cost)
    }

    fn count(&self, trained: &Trained, device: &mut Connection) -> Result<Counts> {
        let options = self.input.options();
        if trained.is_detector() {
            let (paths, said) = options.pictures.list(&self.inputs)?;
            notes(&said);
            return Ok(device.count_scans(
                trained,
                &paths,
                &self.scan.options(options.pictures),
                &Bar::new(),
            )?);
        }
        self.scan.refuse()?;
        let is_array = |input: &PathBuf| has_ending(input, &["npy"]);
        let alike = self
            .inputs
            .iter()
            .all(|input| is_array(input) == is_array(&self.inputs[0]));
        OptionFault::check(
            alike,
            "inputs",
            "all arrays or none, as their counts differ",
        )?;
        let mut counts = Counts::default();
        for input in &self.inputs {
            let examples = read(trained, slice::from_ref(input), &options, Labels::Ignored)?;
            counts.extend(device.count(trained, &examples, &Bar::new())?);
        }
        Ok(counts)
    }
}
