//! `capture`.

use super::device::{DeviceArgs, seconds};
use super::terminal::{Bar, report};
use crate::base::text::{counted, shown};
use crate::deliver::{CaptureOptions, Captured, Target};
use anyhow::Result;
use serde_json::json;
use std::{path::PathBuf, time::Duration};

/// Between the examples of a real sensor, which would otherwise be all but the same.
const INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Capture {
    /// The class of what the device sees now
    #[arg(long, value_name = "NAME")]
    label: String,
    /// The folder to add to: frames go to FOLDER/NAME, and readings to FOLDER/readings.csv
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// How many frames or rows; each is saved as it comes
    #[arg(long, value_name = "N", default_value_t = CaptureOptions::default().count as u32, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// The least time from one to the next [default: 0.5 on a board, 0 in a replay]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    interval: Option<Duration>,
    /// Save frames in colour, for a model that will be trained with --colour
    #[arg(long, conflicts_with = "readings")]
    colour: bool,
    /// Save readings, though the device has a camera too
    #[arg(long)]
    readings: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Capture {
    pub fn run(self) -> Result<()> {
        let replayed = matches!(self.device.target()?, Target::Sim(_) | Target::Qemu(_));
        let options = CaptureOptions {
            count: self.count as usize,
            interval: self
                .interval
                .unwrap_or(if replayed { Duration::ZERO } else { INTERVAL }),
            colour: self.colour,
            readings: self.readings,
        };
        let (noun, path) =
            match self
                .device
                .open()?
                .capture(&self.output, &self.label, &options, &Bar::new())?
            {
                Captured::Frames(folder) => ("frame", folder),
                Captured::Readings(table) => ("row", table),
            };
        let text = format!(
            "added {} of {} to {}",
            counted(options.count, noun),
            self.label,
            shown(&path)
        );
        let value =
            json!({ "label": self.label, format!("{noun}s"): options.count, "path": shown(&path) });
        report(self.json, &value, text)
    }
}
