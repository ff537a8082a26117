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
pub use frames::Detected;
pub use qemu::Core;
pub use session::{Patience, Port};
pub use target::{Options, Target};
pub use tinyvote_format::link::RowCost;

// For the command and the tests.
#[doc(hidden)]
pub use {failure::exit_code, sim::Simulator};

use failure::Unreachable;
pub(crate) use serial::list as serial_ports;
