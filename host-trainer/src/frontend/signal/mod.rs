//! The front end for a signal: its window, and its features or its trunk.

mod features;
mod job;
mod spectrogram;
mod windows;

pub use features::mel_bands;
pub use job::fit;
