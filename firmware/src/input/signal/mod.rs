//! A stream of samples to the features of its windows, in integers.

mod bands;
mod statistics;
mod stream;
mod window;

pub use stream::Stream;
pub use window::{features, spectrogram, work_words};
