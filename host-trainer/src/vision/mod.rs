//! Pictures: training detectors, and running models on photos and frames.

pub(crate) mod boxes;
pub mod cascade;
pub(crate) mod curve;
mod detect;
pub(crate) mod picture;

pub use detect::{Found, detect};
pub use picture::Picture;
