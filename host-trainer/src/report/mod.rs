//! What people read: figures as text, rules in their own words, CSV, drawings and HTML pages.
//!
//! The types of [`measure`](crate::measure) and [`train`](crate::train) display as the command prints them.

mod canvas;
mod cascade;
mod draw;
mod figures;
#[cfg(feature = "plots")]
mod gallery;
#[cfg(feature = "plots")]
mod html;
mod inspection;
mod layers;
#[cfg(feature = "watch")]
mod live;
#[cfg(feature = "plots")]
mod numbers;
#[cfg(feature = "plots")]
pub mod page;
#[cfg(feature = "plots")]
pub(crate) mod plot;
#[cfg(feature = "plots")]
mod sections;
mod streams;
mod warnings;
mod wording;

pub use draw::{Drawings, drawing};
pub use inspection::{Inspection, describe};
#[cfg(feature = "watch")]
pub use live::LivePage;
pub use streams::{BoxColumns, Extras, outputs, predictions};
