//! `--device` and its options, and the commands that deliver a model: `flash`, `device` and `export`.

mod ask;
mod export;
mod flash;
mod placement;

use crate::deliver::{Device, Options, Target};
use crate::size::size;
use crate::trained::Trained;
use anyhow::{Context, Result};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The commands that deliver a model.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Upload a model to a device, which verifies, self-tests and commits it
    #[command(after_help = "Examples:
  tinyvote flash model.tvm --device /dev/ttyUSB0
  tinyvote flash model.tvm --probe RP2040 --board pico --join firmware.elf

Exit code: 0 the device runs the model, 3 it is out of reach, 4 it refused the model.")]
    Flash(flash::Flash),
    /// Ask or tell a device
    #[command(
        subcommand,
        after_help = "Example:\n  tinyvote device info --device sim"
    )]
    Device(ask::Ask),
    /// Write a model as an image for a programmer, or as source for a firmware build
    #[command(after_help = "Examples:
  tinyvote export model.tvm --format uf2 --board pico -o model.uf2
  tinyvote export model.tvm --format hex --board nrf52840-dk --join firmware.elf -o factory.hex
  tinyvote export model.tvm --format c -o model.h")]
    Export(export::Export),
}

impl Command {
    /// Runs the command.
    pub fn run(self) -> Result<()> {
        match self {
            Self::Flash(flash) => flash.run(),
            Self::Device(ask) => ask.run(),
            Self::Export(export) => export.run(),
        }
    }
}

/// `--device` and the options that go with it.
#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// A serial port, sim, sim:FILE, qemu:m0, qemu:m4 or qemu:rv32
    #[arg(long, value_name = "D")]
    pub device: Option<Target>,
    /// The image for an emulated core [default: built from the checkout]
    #[arg(long, value_name = "ELF", requires = "device")]
    firmware: Option<PathBuf>,
    /// An emulated core's RAM, or the simulator's work buffer, such as 16K [default: 64K on qemu:m0, 4M on the other cores]
    #[arg(long, value_name = "BYTES", requires = "device", value_parser = size)]
    ram: Option<u32>,
    /// A serial port's speed [default: 115200]
    #[arg(long, value_name = "N", requires = "device", value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// How long to wait for one reply [default: 10 on a serial port, 120 under QEMU]
    #[arg(long, value_name = "SECONDS", requires = "device", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl DeviceArgs {
    /// Opens the device, which must have been named.
    pub fn open(&self) -> Result<Device> {
        let options = Options {
            firmware: self.firmware.clone(),
            ram: self.ram,
            baud: self.baud,
            timeout: self.timeout,
        };
        Device::open(self.target()?, &options)
    }

    /// Reads MODEL and, if `--device` was given, opens that device ready to run it.
    pub fn ready(&self, model: &Path) -> Result<(Trained, Option<Device>)> {
        if self.device.is_none() && model != "held" {
            return Ok((Trained::open(model)?, None));
        }
        let (trained, device) = self.ready_device(model)?;
        Ok((trained, Some(device)))
    }

    /// As [`ready`](Self::ready), for a command that needs a device.
    ///
    /// A simulated or emulated device is given the model; one on a serial port must hold it already.
    pub fn ready_device(&self, model: &Path) -> Result<(Trained, Device)> {
        if model == "held" {
            let mut device = self.open()?;
            let trained = Trained::new(device.held_model()?);
            return Ok((trained.context("the device's model is unreadable")?, device));
        }
        let trained = Trained::open(model)?;
        let mut device = self.open()?;
        match self.target()? {
            Target::Serial(_) => device.expect(&trained.model())?,
            _ => drop(device.flash(&trained.model())?),
        }
        Ok((trained, device))
    }

    fn target(&self) -> Result<&Target> {
        self.device.as_ref().context(
            "this needs `--device`: a serial port, sim, sim:FILE, qemu:m0, qemu:m4 or qemu:rv32",
        )
    }
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// Writes a command's report to standard output, as one line of JSON or as `text`.
fn report(json: bool, value: &serde_json::Value, text: &str) -> Result<()> {
    match json {
        true => writeln!(io::stdout(), "{value}")?,
        false => writeln!(io::stdout(), "{text}")?,
    }
    Ok(())
}

/// How IDs and fingerprints are shown.
fn hex(id: u32) -> String {
    format!("{id:08x}")
}
