//! Why a device did not do what was asked.

use crate::base::text::{first_few, printable, shown};
use std::{io, path::PathBuf, process::ExitStatus, time::Duration};
use tinyvote_firmware::{device, store};
use tinyvote_format::link::LINK_VERSION;

/// Why a device did not do what was asked. `device` is the name that it was opened by.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceFault {
    /// A serial port cannot be opened.
    #[error("cannot open the serial port {}: {cause}", printable(port))]
    Port {
        /// Its name.
        port: String,
        /// What the operating system said.
        cause: io::Error,
    },
    /// The serial ports cannot be listed.
    #[error("cannot list the serial ports: {0}")]
    PortList(io::Error),
    /// This name is a file's.
    #[error("{0} is a file, not a serial port; to use it as simulated flash, give sim:{0}")]
    NotAPort(String),
    /// This file would be written as simulated flash, and is not that.
    #[error("cannot use {} as simulated flash: it is not an image of a store", shown(.0))]
    NotAStore(PathBuf),
    /// No reply came in time.
    #[error("no reply from {device} in {waited:?}: {heard}")]
    NoReply {
        /// The device.
        device: String,
        /// The time.
        waited: Duration,
        /// What came in its place.
        heard: Silence,
    },
    /// The line broke.
    #[error("lost the connection to {device}: {cause}")]
    Lost {
        /// The device.
        device: String,
        /// How.
        cause: io::Error,
    },
    /// The device refused a request.
    #[error("{device} refused: {reason}")]
    Refused {
        /// The device.
        device: String,
        /// Its reason.
        reason: device::Error,
    },
    /// The device's store would refuse the model, so nothing was sent.
    #[error("{device} cannot take the model: {reason}")]
    Inadmissible {
        /// The device.
        device: String,
        /// The store's reason.
        reason: store::Error,
    },
    /// There is no model on trial to confirm. This is the ID of the committed one.
    #[error("the device runs the committed model {0:08x}; a reset ends a trial")]
    NothingOnTrial(u32),
    /// The device speaks another version of the link.
    #[error(
        "{device} speaks version {version} of the link, and this tinyvote version {LINK_VERSION}"
    )]
    LinkVersion {
        /// The device.
        device: String,
        /// Its version.
        version: u16,
    },
    /// This device sent a reply that cannot be parsed.
    #[error("{0} sent a reply that this tinyvote does not know; its firmware may be newer")]
    UnknownReply(String),
    /// A reply does not go with its request.
    #[error("the device's reply does not answer the request")]
    WrongReply,
    /// This device changed a result while it was being read.
    #[error("{0} overwrote the result before it was read; was it reset?")]
    Overwritten(String),
    /// This device has no model.
    #[error("{0} holds no model")]
    NoModel(String),
    /// This device's firmware queues no events.
    #[error(
        "{0} gives no events: they come from firmware with `App` or `tv_link_events`, and from a simulated or emulated device that replays frames"
    )]
    NoEvents(String),
    /// This device's stream has stopped.
    #[error("{0} gives no samples; its sensor has stopped")]
    NoSamples(String),
    /// The device does not run the model.
    #[error("{device} holds {}, not model {wanted:08x}", held.map_or("no model".into(), |id| format!("model {id:08x}")))]
    OtherModel {
        /// The device.
        device: String,
        /// The ID of the model that it runs.
        held: Option<u32>,
        /// The ID of the model that it should run.
        wanted: u32,
    },
    /// Instructions were asked of a device that has no counter.
    #[error("this device cannot count instructions; use an emulated core")]
    CannotCount,
    /// A device does not know the requests of a lesson.
    #[error(
        "{0} cannot learn: its firmware is too old, or was built without the feature \"learn\""
    )]
    CannotLearn(String),
    /// An emulated core's image is not installed, and cannot be built.
    #[error("there is no image for qemu:{core}: {cause}")]
    Build {
        /// The core's name.
        core: &'static str,
        /// Its Rust target.
        target: &'static str,
        /// Why.
        cause: String,
    },
    /// This file is not an ELF image for this Rust target.
    #[error("{} is not an ELF image for {}", shown(.0), .1)]
    WrongImage(PathBuf, &'static str),
    /// A program that the device needs cannot be started.
    #[error("cannot start {program}: {cause}; install {package}")]
    Program {
        /// Its name.
        program: String,
        /// What provides it.
        package: &'static str,
        /// What the operating system said.
        cause: io::Error,
    },
    /// The debug probe's program failed.
    #[error("probe-rs failed ({0})")]
    Probe(ExitStatus),
    /// The chip keeps a debug probe out until it is erased.
    #[error(
        "the chip is locked, as a new nRF52840 or one with a key is; only erasing all its flash opens it"
    )]
    Locked,
    /// `auto` found no device.
    #[error("no tinyvote device is attached by USB; one behind a serial adapter must be named")]
    NoneAttached,
    /// `auto` found devices on all these ports.
    #[error("several tinyvote devices are attached, so name one: {}", first_few(.0))]
    SeveralAttached(Vec<String>),
    /// The page of `device watch` cannot be served.
    #[error("cannot serve the page on port {0} of this PC: {1}")]
    Page(u16, io::Error),
}

impl DeviceFault {
    /// Whether the device cannot be opened, does not reply, or has gone.
    pub fn is_unreachable(&self) -> bool {
        matches!(
            self,
            Self::Port { .. }
                | Self::NoReply { .. }
                | Self::Lost { .. }
                | Self::Probe(_)
                | Self::NoneAttached
        )
    }

    /// Whether the device, or its store, said no.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Refused { .. }
                | Self::Inadmissible { .. }
                | Self::NothingOnTrial(_)
                | Self::Locked
        )
    }
}

/// What came in the place of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Silence {
    /// Not a byte.
    #[error("it is silent; check its power, wiring and firmware")]
    Nothing,
    /// Bytes that make no reply.
    #[error("it sent only noise; check that it runs tinyvote's device loop")]
    Noise,
    /// The request itself.
    #[error("it echoes what it is sent; is TX wired to RX, or a console running?")]
    Echo,
}
