//! What people read: figures as text, rules in their own words, CSV, drawings and HTML pages.
//!
//! The types of [`measure`](crate::measure) and [`train`](crate::train) display as the command prints them.

mod canvas;
mod cost;
mod described;
mod detector;
mod detector_training;
mod draw;
mod events;
mod figures;
mod inspection;
mod labels;
mod layers;
#[cfg(feature = "watch")]
mod live;
mod maps;
#[cfg(feature = "plots")]
pub mod page;
#[cfg(feature = "plots")]
pub(crate) mod plot;
mod streams;
mod warnings;
mod wording;

pub(crate) use described::describe;
pub(crate) use draw::{Drawings, drawing};
#[cfg(feature = "cli")]
pub(crate) use events::worded_trigger;
pub use inspection::Inspection;
pub(crate) use labels::LabelFolder;
#[cfg(feature = "watch")]
pub(crate) use live::LivePage;
pub(crate) use streams::{BoxColumns, Extras, mot_line, outputs, predictions};
