//! Pictures: training detectors, and running models on photos and frames.

pub(crate) mod boxes;
pub mod cascade;
pub(crate) mod curve;
mod detect;
pub(crate) mod draw;
pub(crate) mod folders;
pub(crate) mod picture;

pub(crate) use detect::options_for;
pub use detect::{Found, detect, with_threshold};
pub use picture::Picture;
