//! The devices that can be opened, and how.

use super::Core;
use crate::base::error::{OptionFault, Result};
use std::{fmt, path::PathBuf, time::Duration};

/// A device to open.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// `sim` or `sim:FILE`: the device loop in this process, its flash in memory or in a file.
    Sim(Option<PathBuf>),
    /// `qemu:CORE`: a firmware image on an emulated core.
    Qemu(Core),
    /// Anything else: the name of a serial port.
    Serial(String),
    /// `auto`: the one tinyvote device on this PC's USB.
    Auto,
}

impl Target {
    /// The device called `text`: `sim`, `sim:FILE`, `qemu:CORE`, `auto`, or else a serial port.
    pub fn named(text: &str) -> Result<Self> {
        let invalid = |expected| OptionFault::Invalid {
            option: "device",
            expected,
        };
        Ok(match text.split_once(':').unwrap_or((text, "")) {
            ("", _) => Err(invalid(format!(
                "a serial port, auto, sim, sim:FILE, {}",
                Core::choices()
            )))?,
            ("auto", "") => Self::Auto,
            ("sim", "") => Self::Sim(None),
            ("sim", file) => Self::Sim(Some(file.into())),
            ("qemu", name) => match Core::ALL.iter().find(|core| core.name() == name) {
                Some(&core) => Self::Qemu(core),
                None => Err(invalid(format!(
                    "one of the emulated cores, {}",
                    Core::choices()
                )))?,
            },
            _ => Self::Serial(text.into()),
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sim(None) => f.write_str("sim"),
            Self::Sim(Some(file)) => write!(f, "sim:{}", file.display()),
            Self::Qemu(core) => write!(f, "qemu:{}", core.name()),
            Self::Auto => f.write_str("auto"),
            Self::Serial(port) => f.write_str(port),
        }
    }
}

/// How to open a [`Target`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The image for an emulated core, or the name of a ready-made one; by default the core's own.
    pub firmware: Option<PathBuf>,
    /// Bytes of RAM for an emulated core, or of work buffer for the simulator.
    pub ram: Option<u32>,
    /// A serial port's speed; 115,200 by default.
    pub baud: Option<u32>,
    /// How long to wait for one reply: by default 10 s on a serial port and 120 s under QEMU.
    pub timeout: Option<Duration>,
    /// The file of a public key, for a simulator that takes only models signed with it.
    pub public_key: Option<PathBuf>,
    /// The file of a secret key, with which to [unlock](super::Connection::unlock) the device.
    pub key: Option<PathBuf>,
    /// What a simulated or emulated device sees, round and round: a picture, a folder of them or
    /// a Y4M video. The simulator also takes a table of readings.
    pub replay: Option<PathBuf>,
    /// Whether the device's clock follows the replay, and at what rate if not a video's own. No
    /// frame is then left out for the exposure to settle.
    pub(crate) timed: Option<Option<f64>>,
}
