//! Convolutional and imported networks.

mod frames;
mod import;
mod parity;
mod training;

use std::path::PathBuf;
use tinyvote::{Trained, model};

/// Networks that Keras made. With these, every supported operator is used.
const SAMPLES: [&str; 5] = ["classic", "mobile", "branches", "keyword", "dense"];

pub fn tflite(name: &str) -> PathBuf {
    tinyvote_tests::root()
        .join("tests/frozen/tflite")
        .join(name)
}

pub fn imported(name: &str) -> Trained {
    model::import(&tflite(&format!("{name}.tflite")), &Default::default()).unwrap()
}
