//! `bench`.

use super::device::DeviceArgs;
use super::predict::read;
use super::reading::InputArgs;
use super::scan::ScanArgs;
use super::terminal::{Bar, note, notes, report};
use crate::base::{error::OptionFault, file::has_ending};
use crate::data::{pictures::Footage, table::Labels};
use crate::deliver::{Connection, Counts, Target};
use crate::model::{Trained, Watcher};
use anyhow::{Context, Result};
use std::{path::PathBuf, slice};

const NO_CYCLES: &str = "there are no cycles, since a trace needs an image that is not stripped";

#[derive(clap::Args)]
pub struct Bench {
    /// A .tvm file, "face", or "held" for the device's own
    model: PathBuf,
    /// Tables of rows to classify, or pictures, recordings or .npy arrays for a model that takes them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Also give the time at this clock, on qemu:m0 and qemu:m4
    #[arg(long, value_name = "N")]
    mhz: Option<f64>,
    /// Take a video or a folder as frames at this rate, and count only the scans that a detector with lines or zones needs
    #[arg(long, value_name = "N")]
    fps: Option<f64>,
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
        let is_modelled =
            matches!(self.device.target()?, Target::Qemu(core) if core.cpu().is_some());
        OptionFault::refuse(
            [("mhz", self.mhz.is_some() && !is_modelled)],
            "qemu:m0 and qemu:m4, whose cycles are modelled",
        )?;
        let is_clock = self
            .mhz
            .is_none_or(|mhz| (0.001..=100_000.0).contains(&mhz));
        OptionFault::check(is_clock, "mhz", "a clock in MHz, such as 64")?;
        let mut cost = self.device.run_on_device(&self.model, |trained, device| {
            let counts = self.count(trained, device)?;
            Ok(device.cost(trained, &counts)?)
        })?;
        if let Some(mhz) = self.mhz {
            cost.cycles.as_mut().context(NO_CYCLES)?.set_clock(mhz);
        } else if is_modelled && cost.cycles.is_none() {
            note(format!("note: {NO_CYCLES}"));
        }
        report(self.json, &cost, &cost)
    }

    fn count(&self, trained: &Trained, device: &mut Connection) -> Result<Counts> {
        let options = self.input.options();
        if let Some(fps) = self.fps {
            OptionFault::refuse([("fps", !trained.is_detector())], "detectors")?;
            OptionFault::check(self.inputs.len() == 1, "inputs", "one video or folder")?;
            let options = self.scan.options(options.pictures);
            let mut footage = Footage::open(&self.inputs[0], &trained.opening(&options))?;
            let watched = (&mut footage, &mut Watcher::new(trained, fps, &options)?);
            let counts = device.count_watched(trained, watched, &Bar::new())?;
            notes(&footage.notes());
            return Ok(counts);
        }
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
        self.scan.refuse("detectors")?;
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
