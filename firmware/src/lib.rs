//! Runs a tinyvote model on a microcontroller: integers only, no allocator, and no panic once
//! the model has loaded. The PC trainer scores with this same crate, so both get the same answers.
//!
//! ```
//! use tinyvote_firmware::{Classifier, Model, Reading, self_test};
//!
//! let file = tinyvote_firmware::include_model!("../example.tvm");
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

// Each folder imports only those above it.
mod error;

mod math;

mod input;

mod infer;

mod run;

pub mod events;

pub mod store;

pub mod sensor;

pub mod device;

pub mod app;

pub mod scan;

pub use error::Error;
pub use infer::trace::Step;
pub use input::trunk::Input;
pub use math::curves::probability;
pub use run::classifier::Classifier;
pub use run::lesson::{Learning, Lesson};
pub use run::map::Map;
pub use run::runner::{scratch_size, self_test};
pub use sensor::camera;
pub use tinyvote_format::link::Progress;
pub use tinyvote_format::{ClassId, Decision, Kind, Model, Reading, Region, Score, Task};

/// As `include_bytes!`, but the bytes start on a word, where a model's rules run fastest.
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {{
        #[repr(C, align(4))]
        struct Aligned<T: ?Sized>(T);
        static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!($path));
        &FILE.0
    }};
}

/// What the trainer borrows so that it encodes as a device does. Not a stable API.
#[doc(hidden)]
pub mod trainer {
    pub use crate::infer::least_general;
    pub use crate::infer::novelty::anomaly_score;
    pub use crate::infer::stages::score_feature;
    pub use crate::input::columns::{code, features, operands};
    pub use crate::input::draws::Draws;
    pub use crate::input::patch::{Patch, Pose, Scene};
    pub use crate::input::resize::{grey as resized, rgb, row as resize_row};
    pub use crate::input::signal::{
        features as window_features, spectrogram, work_words as window_words,
    };
    pub use crate::input::trunk::{run as run_trunk, stream as stream_trunk};
    pub use crate::math::contrast::{Contrast, GAIN_BITS};
    pub use crate::math::fft;
    pub use crate::math::rescale::{halved, product, twice};
    pub use crate::run::detector::merge::{box_score, weight as hit_weight};
    pub use crate::run::detector::scanner::Visit;
    pub use crate::run::detector::single_shot::Rows;
    pub use crate::run::detector::single_shot::levels::{Level, Levels};
    pub use crate::run::detector::single_shot::look_alikes::{is_like, look};
    pub use crate::run::detector::trainer::*;
    pub use crate::run::runner::answer as self_test_answer;
    pub use crate::run::runner::{camera_bytes, frame_scratch_size};
}
