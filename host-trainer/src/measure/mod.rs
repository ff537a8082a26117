//! How good a model is, and what it costs: numbers only. [`report`](crate::report) words them.

pub(crate) mod answers;
mod cost;
pub(crate) mod curve;
mod drift;
pub(crate) mod estimate;
pub(crate) mod evaluation;
pub(crate) mod matching;
pub(crate) mod number;
pub(crate) mod photos;
pub(crate) mod quantization;
mod recording;
mod survey;
pub(crate) mod warning;
pub(crate) mod worth;

pub use answers::weigh;
pub use cost::{Cost, Counts};
pub use curve::Point;
pub use drift::drift;
pub use evaluation::{ClassFigures, Doubtful, Evaluation, evaluate};
pub use number::NumberFigures;
pub use photos::{BoxOptions, ObjectFigures, PhotoFigures, on_photos};
pub use quantization::Comparison;
pub use recording::{WakeFigures, WakeOptions, on_recording};
pub use survey::Remarks;
pub use warning::Warning;
pub use worth::{Worth, worth};
