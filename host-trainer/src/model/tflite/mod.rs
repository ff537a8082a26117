//! Imports fully int8 TensorFlow Lite networks.

mod checks;
mod convolutions;
pub(crate) mod error;
mod file;
mod flow;
mod import;
mod operators;
mod options;
mod pointwise;
#[allow(warnings, unsafe_code, missing_docs, clippy::all)]
mod schema;
mod shapes;
mod tables;
mod translate;

pub use import::{ImportOptions, import, import_bytes, import_trunk};
