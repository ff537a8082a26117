//! Runs a tinyvote model on a microcontroller: integers only, no allocator, and no panic once
//! the model has loaded. The PC trainer scores with this same crate, so both get the same answers.
//!
//! ```
//! use tinyvote_firmware::{Classifier, Model, Reading, self_test};
//!
//! let file = include_bytes!("../example.tvm");
//! let model = Model::load(file)?;
//! let mut scratch = [0; 512];
//! self_test(&model, &mut scratch)?;
//!
//! let mut classifier = Classifier::new(&model, &mut scratch)?;
//! let decision = classifier.classify(&[Reading::Number(31.0), Reading::Category(1)])?;
//! assert_eq!(model.class_name(decision.class), Some("on"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![no_std]

pub mod app;
pub mod camera;
mod classifier;
mod curves;
pub mod device;
mod encode;
mod error;
mod kernel;
mod network;
mod rules;
pub mod scan;
mod scratch;
mod self_test;
pub mod store;
mod trace;
mod vote;

pub use classifier::{Classifier, scratch_size};
pub use curves::probability;
pub use error::Error;
pub use self_test::self_test;
pub use tinyvote_format::{ClassId, Decision, Kind, Model, Reading, Score};
pub use trace::Step;

/// What the trainer borrows so that it encodes as a device does. Not a stable API.
#[doc(hidden)]
pub mod trainer {
    pub use crate::encode::{code, features, slots};
    pub use crate::scan::trainer::*;
    pub use crate::self_test::{Draws, answer as self_test_answer};
}
