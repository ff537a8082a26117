//! Trains a detector: a cascade whose every stage learns from the hard negatives of those before it,
//! and a judge that learns from the false boxes of the whole.

mod budget;
pub(crate) mod draft;
mod geometry;
mod grow;
mod harden;
mod job;
mod judge;
mod material;
mod options;
mod photos;
mod render;
mod scenes;
mod site;
mod spool;
pub(crate) mod summary;
mod verifier;
mod views;
pub(crate) mod watched;
mod windows;

pub(crate) use harden::{Hardened, harden};
pub use job::{Outcome, fit};
pub use options::{Options, Sources, Verifier};
pub use summary::Summary;
