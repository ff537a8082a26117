//! Streams measured as streams: the events that a model's trigger gives, against those that labels mark.

mod figures;
mod footage;
mod recordings;

pub use figures::{AtThreshold, EventFigures, FalseEvents};
pub use footage::on_footage;
pub use recordings::on_streams;
pub(crate) use recordings::{lead_of, led_by, of_answers, starts};
