//! `--device`, and the flags that go with it.

use super::{size::size, terminal::note};
use crate::deliver::{self, Connection, Core, Options, Target};
use crate::model::{Pc, Runner, Trained};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tinyvote_format::Task;

/// `--device` and the options that go with it.
#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// A serial port, auto (the one device on USB), sim, sim:FILE, qemu:m0, qemu:m4, qemu:m33, qemu:m55 or qemu:rv32
    #[arg(long, value_name = "D", value_parser = target)]
    pub device: Option<Target>,
    /// The image for an emulated core: a file, or a ready-made program's name [default: the core's own]
    #[arg(long, value_name = "ELF", requires = "device")]
    pub firmware: Option<PathBuf>,
    /// An emulated core's RAM, or the simulator's work buffer, such as 16K [default: 64K on qemu:m0, or 256K with --replay; 4M on the other cores]
    #[arg(long, value_name = "BYTES", requires = "device", value_parser = size)]
    ram: Option<u32>,
    /// A serial port's speed [default: 115200]
    #[arg(long, value_name = "N", requires = "device", value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// How long to wait for one reply [default: 10 on a serial port, 120 under QEMU]
    #[arg(long, value_name = "SECONDS", requires = "device", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Give the simulator this key, so that it takes only models signed with its secret half, and is locked
    #[arg(long, value_name = "KEY.pub", requires = "device")]
    public_key: Option<PathBuf>,
    /// The secret key of a device that has its public half; it unlocks frames, readings and the model
    #[arg(long, value_name = "KEY", requires = "device")]
    key: Option<PathBuf>,
    /// What sim or an emulated core sees: a picture, a folder of them or a Y4M video; for sim, also a table. For `device learn`, what any device is shown, a recording too
    #[arg(long, value_name = "PATH", requires = "device")]
    pub replay: Option<PathBuf>,
    /// As in [`Options`].
    #[arg(skip)]
    pub timed: Option<Option<f64>>,
}

impl DeviceArgs {
    /// Opens the device, which must have been named.
    pub fn open(&self) -> Result<Connection> {
        Ok(Connection::open(self.target()?, &self.options())?)
    }

    /// Reads MODEL, and does `job` with it on the device if one was named, or else on the PC.
    pub fn run<T>(
        &self,
        model: &Path,
        job: impl FnOnce(&Trained, &mut dyn Runner) -> Result<T>,
    ) -> Result<T> {
        if self.device.is_none() && model != "held" {
            return job(&Trained::load(model)?, &mut Pc);
        }
        self.run_on_device(model, |trained, device| job(trained, device))
    }

    /// As [`run`](Self::run), for a command that needs a device.
    pub fn run_on_device<T>(
        &self,
        model: &Path,
        job: impl FnOnce(&Trained, &mut Connection) -> Result<T>,
    ) -> Result<T> {
        if model == "held" {
            let mut device = self.open()?;
            return job(&device.held()?, &mut device);
        }
        let trained = Trained::load(model)?;
        deliver::with_model(self.target()?, &self.options(), &trained, |device| {
            if trained.model().task() == Task::Novelty && device.learnt_bytes()? > 0 {
                note(
                    "note: the device has learnt beside this model, and answers by that too; `held` names both",
                );
            }
            job(&trained, device)
        })
    }

    /// The files and folders that it reads, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let store = match &self.device {
            Some(Target::Sim(file)) => file.as_ref(),
            _ => None,
        };
        self.firmware.iter().chain(&self.replay).chain(store)
    }

    pub fn target(&self) -> Result<&Target> {
        let choices = || {
            format!(
                "this needs `--device`: a serial port, auto, sim, sim:FILE, {}",
                Core::choices()
            )
        };
        self.device.as_ref().with_context(choices)
    }

    pub fn options(&self) -> Options {
        Options {
            firmware: self.firmware.clone(),
            ram: self.ram,
            baud: self.baud,
            timeout: self.timeout,
            public_key: self.public_key.clone(),
            key: self.key.clone(),
            replay: self.replay.clone(),
            timed: self.timed,
        }
    }
}

fn target(text: &str) -> Result<Target, String> {
    Target::named(text).map_err(|error| super::advice::explained(&error))
}

pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
