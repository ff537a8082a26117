//! Trains a small classifier on a PC, as a file that `tinyvote-firmware` runs on a
//! microcontroller with the same integers. The `tinyvote` command is a thin layer over this crate.
//!
//! ```
//! use tinyvote::{read, train};
//!
//! let wine = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/wine.csv");
//! let data = read::training(wine.as_ref(), &Default::default(), &Default::default(), None)?.dataset;
//!
//! let mut options = train::Options::default();
//! options.max_bytes = Some(4096);
//! let model = train::train(&data, &options, &())?.model;
//!
//! assert!(model.bytes().len() <= 4096);
//! assert_eq!(model.classify(&data)?[0].class.0, data.labels[0]);
//! # anyhow::Ok(())
//! ```

mod cli;
pub mod dataset;
pub mod deliver;
mod learn;
mod output;
mod progress;
mod quantize;
pub mod read;
mod report;
mod reproduce;
#[doc(hidden)]
pub mod samples;
mod size;
pub mod train;
mod trained;
#[doc(hidden)]
pub mod vision;

pub use cli::{command, main};
pub use progress::Progress;
pub use trained::Trained;

/// For the workspace's own tests, which build odd models. Not a stable API.
#[doc(hidden)]
pub mod testing {
    pub use crate::learn::random::Random;
    pub use crate::quantize::file::Sections;
}
