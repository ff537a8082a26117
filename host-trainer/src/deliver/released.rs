//! Devices, with untyped errors.

use super::connection::{Connection, FlashOptions, Flashed, Info};
use super::frames::Detected;
use super::session::{Patience, Port};
use super::snapshot::Snapshot;
use super::target::{Options, Target};
use crate::base::error::{Error, untyped};
use anyhow::Result;
use std::str::FromStr;
use tinyvote_firmware::scan::{self, Layout};
use tinyvote_firmware::{device, store};
use tinyvote_format::link::{Job, RowCost};
use tinyvote_format::{Decision, Model, Reading};

/// A [`Connection`] whose errors are untyped.
pub struct Device(Connection);

impl Device {
    /// Opens the port, or starts the simulator or the emulator.
    pub fn open(target: &Target, options: &Options) -> Result<Self> {
        Connection::open(target, options).map(Self).map_err(untyped)
    }

    /// Greets the device at the other end of any stream of bytes. `name` is for error messages.
    pub fn connect(name: &str, port: Box<dyn Port>, patience: Patience) -> Result<Self> {
        Connection::connect(name, port, patience)
            .map(Self)
            .map_err(untyped)
    }

    /// What the device is and holds.
    pub fn info(&mut self) -> Result<Info> {
        self.0.info().map_err(untyped)
    }

    /// How many requests had to be sent again.
    pub fn resent(&self) -> u32 {
        self.0.resent()
    }

    /// Uploads `model`, has the device check and self-test it, and commits it.
    pub fn flash(&mut self, model: &Model) -> Result<Flashed> {
        self.flash_with(model, &FlashOptions::default())
    }

    /// [`flash`](Self::flash), with options.
    pub fn flash_with(&mut self, model: &Model, options: &FlashOptions) -> Result<Flashed> {
        self.0.upload(model, options, &()).map_err(untyped)
    }

    /// Fails unless `model` is the active one.
    pub fn expect(&mut self, model: &Model) -> Result<()> {
        self.0.expect(model).map_err(untyped)
    }

    /// Drops the active model, and goes back to the one before it.
    pub fn rollback(&mut self) -> Result<()> {
        self.0.rollback().map_err(untyped)
    }

    /// The active model's file.
    pub fn held_model(&mut self) -> Result<Vec<u8>> {
        self.0.held_bytes().map_err(untyped)
    }

    /// The grey frame that the device's model would see now.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.0.snapshot().map_err(untyped)
    }

    /// The device's decision on each row. It must hold `model`.
    pub fn classify(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<Decision>> {
        self.0
            .run_rows(model, Job::ClassifyRows, rows, &())
            .map_err(untyped)
    }

    /// The exact instructions that each row takes on the device. It must hold `model`.
    pub fn bench(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<RowCost>> {
        self.0
            .run_rows(model, Job::BenchRows, rows, &())
            .map_err(untyped)
    }

    /// For the tests: the decision and the instructions for each row, given as bytes.
    #[doc(hidden)]
    pub fn bench_bytes(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<(Decision, u32)>> {
        self.0
            .run_rows(model, Job::BenchBytes, rows, &())
            .map_err(untyped)
    }

    /// Scans a frame on the device, which must hold `model`.
    pub fn detect(
        &mut self,
        model: &Model,
        pixels: &[u8],
        layout: Layout,
        options: &scan::Options,
    ) -> Result<Detected> {
        self.0
            .detect(model, pixels, layout, options)
            .map_err(untyped)
    }

    /// Classifies a whole frame on the device, which must hold `model`. Also gives the
    /// instructions from pixels to decision, if the device can count them.
    pub fn classify_frame(
        &mut self,
        model: &Model,
        pixels: &[u8],
        layout: Layout,
    ) -> Result<(Decision, Option<u32>)> {
        self.0
            .classify_frame(model, pixels, layout)
            .map(|answer| (answer.decision, answer.instructions))
            .map_err(untyped)
    }

    /// The instructions that the device takes to see that a frame has not changed, and skip its scan.
    pub fn bench_still(&mut self, model: &Model, pixels: &[u8], layout: Layout) -> Result<u32> {
        self.0.bench_still(model, pixels, layout).map_err(untyped)
    }
}

impl FromStr for Target {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::named(text).map_err(untyped)
    }
}

/// The command's exit code for `error`: 3 if a device was out of reach, 4 if it refused, otherwise 1.
pub fn exit_code(error: &anyhow::Error) -> u8 {
    let mut typed = error.downcast_ref();
    if let Some(Error::Scan { error, .. }) = typed {
        typed = Some(error);
    }
    match typed {
        Some(Error::Device(fault)) if fault.is_unreachable() => 3,
        Some(Error::Device(fault)) if fault.is_refusal() => 4,
        _ if error.is::<device::Error>() || error.is::<store::Error>() => 4,
        _ => 1,
    }
}
