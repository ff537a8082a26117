//! `capture`.

use super::device::{DeviceArgs, seconds};
use super::terminal::{Bar, report};
use crate::base::text::{counted, shown};
use crate::deliver::{CaptureOptions, Captured, Recorded, Target};
use anyhow::Result;
use serde_json::json;
use std::{path::Path, path::PathBuf, time::Duration};

/// Between the examples of a real sensor, which would otherwise be all but the same.
const INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Capture {
    /// The class of what the device sees now
    #[arg(long, value_name = "NAME")]
    label: String,
    /// The folder to add to: frames and recordings go to FOLDER/NAME, and readings to FOLDER/readings.csv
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
    /// Record a microphone or another stream for this long [default: 10, if the device has nothing else]
    #[arg(long, value_name = "N", value_parser = seconds, conflicts_with_all = ["count", "interval", "colour", "readings"])]
    seconds: Option<Duration>,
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
            seconds: self.seconds,
        };
        let (noun, path) =
            match self
                .device
                .open()?
                .capture(&self.output, &self.label, &options, &Bar::new())?
            {
                Captured::Frames(folder) => ("frame", folder),
                Captured::Readings(table) => ("row", table),
                Captured::Samples(folder, recorded) => return self.recorded(&folder, recorded),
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

    fn recorded(&self, folder: &Path, recorded: Recorded) -> Result<()> {
        let Recorded {
            rate,
            samples,
            gaps,
        } = recorded;
        let (label, path, seconds) = (&self.label, shown(folder), samples as f64 / f64::from(rate));
        let losses = match gaps {
            0 => "no sample was lost".into(),
            _ => format!(
                "samples were lost {}, and each gap starts another file; a UART is too slow for sound, so use USB",
                counted(gaps, "time")
            ),
        };
        let text = format!("added {seconds:.1} s of {label} at {rate} Hz to {path}; {losses}");
        let value =
            json!({ "label": label, "seconds": seconds, "rate": rate, "gaps": gaps, "path": path });
        report(self.json, &value, text)
    }
}
