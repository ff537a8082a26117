//! Reports as HTML pages that need nothing else.

mod anomaly;
mod classification;
mod confusion;
mod detection;
mod examples;
mod html;
mod regression;
mod shared;

pub use detection::of_photos;
pub use examples::{of_evaluation, of_training, of_validation};
