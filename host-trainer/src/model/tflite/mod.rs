//! Imports fully int8 TensorFlow Lite networks.

mod answer;
mod boxes;
mod checks;
mod convolutions;
pub(crate) mod error;
mod file;
mod flow;
mod import;
mod moves;
mod operators;
mod options;
mod pointwise;
#[allow(warnings, unsafe_code, missing_docs, clippy::all)]
mod schema;
mod settings;
mod shapes;
mod tables;
mod translate;

pub use import::{import, import_bytes, import_trunk};
pub use settings::{ImportOptions, ImportTask};
