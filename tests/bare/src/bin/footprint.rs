//! Loads any model and classifies any row, so its size is that of loading, encoding, networks
//! and rules. It links only if none of that code can panic.
#![no_std]
#![no_main]

#[path = "../no_panic.rs"]
mod no_panic;

use core::hint::black_box;
use tinyvote_firmware::{Classifier, Model};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        if let Ok(model) = Model::load(black_box(&[]))
            && let Ok(mut classifier) = Classifier::new(&model, black_box(&mut []))
        {
            black_box(classifier.classify(black_box(&[])).ok());
        }
    }
}
