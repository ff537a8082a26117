//! What the fuzz targets do with an input, and the inputs that they start from.
//!
//! Each target repairs checksums first, or no changed input would get past them.

pub mod link;
pub mod model;
pub mod seeds;
pub mod store;
pub mod tflite;

use serde::{Deserialize, Serialize};
use std::{fs, path::Path};

const _: () = assert!(
    cfg!(debug_assertions),
    "fuzzing needs the firmware's checks on"
);

/// The steps at the start of `bytes`, up to the first that does not parse.
fn steps<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> impl Iterator<Item = T> {
    let next = move || {
        let step;
        (step, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(step)
    };
    // Longer scripts only slow the search.
    std::iter::from_fn(next).take(40)
}

/// The inverse of [`steps`].
fn script(steps: &[impl Serialize]) -> Vec<u8> {
    let steps = steps.iter();
    steps.flat_map(tinyvote_format::write::record).collect()
}

/// Writes a target's seeds into the corpus folder, which libFuzzer reads next.
pub fn plant(target: &str, seeds: impl IntoIterator<Item: AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let folder = corpus.join(target);
    fs::create_dir_all(&folder).unwrap();
    for (index, seed) in seeds.into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), seed).unwrap();
    }
}
