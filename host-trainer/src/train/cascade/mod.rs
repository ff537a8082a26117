//! Trains a detector: a cascade whose every stage learns from the false alarms of those before it.

mod budget;
pub(crate) mod draft;
mod grow;
mod job;
mod material;
mod options;
mod render;
mod scenes;
pub(crate) mod summary;
mod verifier;
pub(crate) mod views;
mod windows;

pub use job::{Outcome, fit};
pub use options::{Options, Sources, Verifier};
pub use summary::Summary;
