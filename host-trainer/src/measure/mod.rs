//! How good a model is, and what it costs: numbers only. [`report`](crate::report) words them.

pub(crate) mod answers;
mod cost;
pub(crate) mod curve;
mod detector;
mod drift;
pub(crate) mod estimate;
pub(crate) mod evaluation;
pub(crate) mod quantization;
pub(crate) mod warning;
pub(crate) mod worth;

pub use cost::{Cost, Counts};
pub use curve::Point;
pub use detector::{PhotoFigures, Remarks, WakeFigures, WakeOptions, on_photos, on_recording};
pub use drift::drift;
pub use evaluation::{ClassFigures, Doubtful, Evaluation, evaluate};
pub use quantization::Comparison;
pub use warning::Warning;
pub use worth::{Worth, worth};
