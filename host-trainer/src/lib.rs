//! Trains a small classifier on a PC, as a file that `tinyvote-firmware` runs on a
//! microcontroller with the same integers. The `tinyvote` command is a thin layer over this crate.
//!
//! ```
//! use tinyvote::error::TrainFault;
//! use tinyvote::{Error, data, measure, model::Pc, train};
//!
//! let wine = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/wine.csv");
//! let examples = data::for_training(wine.as_ref(), &Default::default(), None)?;
//!
//! let mut options = train::Options::default();
//! options.max_bytes = Some(4096);
//! let model = train::fit(&examples, &options, &())?.model;
//! assert!(model.bytes().len() <= 4096);
//! assert!(measure::evaluate(&model, &examples, &mut Pc, &())?.error_pct < 5.0);
//!
//! options.max_bytes = Some(100);
//! let refusal = train::fit(&examples, &options, &());
//! assert!(matches!(refusal, Err(Error::Train(TrainFault::TooSmall { .. }))));
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | Call |
//! |---|---|
//! | Read examples | [`train::read`] for any [task](train::Task), [`data::for_training`], [`data::for_model`], [`data::for_training_in_memory`], [`data::for_training_of_recordings`] |
//! | Train | [`train::fit`], [`train::shard`], [`train::cascade::fit`] for a detector |
//! | Import a network | [`model::import()`], [`model::import_trunk`] for a new head |
//! | Cross-validate | [`train::cross_validate`] |
//! | Classify or detect | [`model::Runner::classify`], [`model::detect()`] |
//! | Get tracks and events | [`model::Watcher`], [`Trained::events`], [`deliver::Connection::listen`] |
//! | Evaluate | [`measure::evaluate`], [`measure::on_photos`], [`measure::on_recording`]; events by [`data::for_streams`] and [`measure::on_streams`], or [`measure::on_footage`] |
//! | Look into a model | [`report::Inspection`] |
//! | Count instructions and cycles | [`deliver::Connection::count`] or [`deliver::Connection::count_scans`], and then [`deliver::Connection::cost`] |
//! | Export or flash | [`deliver::export::write()`], [`deliver::Connection::flash`], [`deliver::flash_by_probe`] |
//!
//! # Cargo features
//!
//! | Feature | Adds |
//! |---|---|
//! | `cli`, the default | The command, and all the features below |
//! | `serial` | Devices on serial ports |
//! | `workbooks` | Tables in `.xlsx` files |
//! | `plots` | HTML pages, in `report::page` |
//! | `reproduce` | The papers' experiments, in `reproduce` |

// What only the command calls is left unused without it.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
#![warn(unnameable_types)]

mod base;
#[cfg(feature = "cli")]
mod cli;
pub mod data;
pub mod deliver;
mod frontend;
mod learn;
pub mod measure;
pub mod model;
pub mod report;
#[cfg(feature = "reproduce")]
pub mod reproduce;
mod task;
pub mod train;

pub use base::error::{self, Error, Result};
pub use base::progress::Progress;
#[cfg(feature = "cli")]
pub use cli::{command, main, run};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::{learning::Learning, training::Flags, training::Method, training::TaskName};
pub use model::Trained;

// For the workspace's own tests and Python package. None of these is a stable API.
#[doc(hidden)]
pub use base::file::check_destination;
#[doc(hidden)]
pub use data::samples;

#[doc(hidden)]
pub mod testing {
    pub use crate::learn::random::Random;
    pub use crate::model::runner::scan_frame;
    pub use crate::model::sections::Sections;
    pub use crate::model::trunk::graph;
}
