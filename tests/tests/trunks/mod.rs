//! Convolutional and imported networks.

mod frames;
mod import;
mod meanings;
mod parity;
mod training;

use std::path::PathBuf;
use tinyvote::{Trained, model};

/// Networks that Keras made.
const SAMPLES: [&str; 5] = ["classic", "mobile", "branches", "keyword", "dense"];
/// Networks as other tools lay them out. With these too, every supported operator is used.
const GRAPHS: [&str; 4] = ["planes", "grid", "anchors", "line"];

pub fn tflite(name: &str) -> PathBuf {
    tinyvote_tests::root()
        .join("tests/frozen/tflite")
        .join(name)
}

pub fn imported(name: &str) -> Trained {
    model::import(&tflite(&format!("{name}.tflite")), &Default::default()).unwrap()
}
