//! How good a model is: numbers only. They display as the command prints them.

pub use crate::task::answers::Moments;
pub use crate::task::confusion::{ClassFigures, Doubtful, Tally};
pub use crate::task::detection::curve::Point;
pub use crate::task::detection::photos::{BoxOptions, ObjectFigures, PhotoFigures, on_photos};
pub use crate::task::detection::recording::{WakeFigures, WakeOptions, on_recording};
pub use crate::task::detection::survey::Remarks;
pub(crate) use crate::task::drift::{clipped_state, drift};
pub use crate::task::evaluation::evaluate;
#[doc(hidden)]
pub use crate::task::evaluation::weigh;
pub use crate::task::events::{AtThreshold, EventFigures, FalseEvents, on_footage, on_streams};
pub(crate) use crate::task::importance::{Importance, importance};
pub use crate::task::metrics::{Evaluation, Metrics};
pub use crate::task::quantization::Comparison;
pub use crate::task::warning::Warning;
