//! Detection: boxes around objects. `single_shot/` and `cascade/` each train one kind of detector.
//! The files beside them are what both are trained from, and what measures any.

pub mod cascade;
pub mod curve;
pub mod fit;
pub mod harden;
mod likeness;
pub mod matching;
pub mod options;
pub mod outcome;
pub mod photos;
pub mod recording;
pub mod single_shot;
mod site;
pub mod sources;
mod spool;
pub mod survey;
