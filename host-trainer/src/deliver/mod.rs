//! Gets models to devices, and answers back.
//!
//! ```
//! use tinyvote::deliver::{Device, Options};
//!
//! let mut device = Device::open(&"sim".parse()?, &Options::default())?;
//! assert!(device.info()?.status.active.is_none());
//! # anyhow::Ok(())
//! ```

mod client;
pub(crate) mod export;
mod failure;
mod frames;
pub(crate) mod probe;
mod qemu;
mod rows;
mod serial;
mod session;
mod sim;
mod target;

pub use client::{Device, FlashOptions, Flashed, Info, Snapshot};
pub use failure::exit_code;
pub use frames::Detected;
pub use qemu::Core;
pub use session::{Patience, Port};
pub use sim::Simulator;
pub use target::{Options, Target};
pub use tinyvote_format::link::RowCost;

use failure::Unreachable;
pub(crate) use serial::list as serial_ports;
