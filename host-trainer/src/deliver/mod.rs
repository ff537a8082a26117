//! Gets models to devices, and answers back.
//!
//! ```
//! use tinyvote::deliver::{Connection, Target};
//! use tinyvote::model::Trained;
//!
//! let face = Trained::load("face")?;
//! let mut device = Connection::open(&Target::named("sim")?, &Default::default())?;
//! device.flash(&face, &Default::default(), &())?;
//! assert_eq!(device.held()?, face);
//! # Ok::<(), tinyvote::Error>(())
//! ```

mod capture;
mod connection;
mod cost;
mod cycles;
pub(crate) mod error;
mod events;
pub mod export;
mod frames;
mod lessons;
mod pricing;
mod probe;
#[doc(hidden)]
pub mod programs;
mod qemu;
mod recording;
mod replay;
mod rows;
mod runner;
mod samples;
#[cfg(feature = "serial")]
mod serial;
mod session;
mod sim;
mod sim_board;
mod sitting;
mod snapshot;
mod target;

pub use connection::{Connection, FlashOptions, Flashed, Info, Lock};
pub use cost::{Cost, Counts, Cycles, Share, Time};
pub use events::{Bookmark, Heard};
pub use probe::{ProbeOptions, flash_by_probe};
pub use qemu::Core;
pub(crate) use runner::with_model;
#[cfg(feature = "serial")]
pub(crate) use serial::serial_ports;
pub use session::{Patience, Port};
pub(crate) use sim::stored_model;
pub use target::{Options, Target};
pub use tinyvote_format::link::Access;

// For the command and the tests.
#[doc(hidden)]
pub use {
    capture::CaptureOptions, capture::Captured, cost::Priced, cost::Step, cycles::Call,
    cycles::Tracer, frames::Detected, recording::Recorded, sim::Simulator, snapshot::Look,
    snapshot::Snapshot, tinyvote_firmware::app::sight::Seen,
};
