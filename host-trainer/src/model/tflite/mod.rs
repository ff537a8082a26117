//! Imports fully int8 TensorFlow Lite networks.

mod convolutions;
pub(crate) mod error;
mod file;
mod flow;
mod import;
mod operators;
mod pointwise;
mod shapes;
mod tables;
mod translate;

pub use import::{ImportOptions, import, import_bytes, import_trunk};
