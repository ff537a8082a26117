//! Detection: boxes around objects. `cascade/` trains, and the other files measure.

pub mod cascade;
pub mod curve;
pub mod matching;
pub mod photos;
pub mod recording;
pub mod survey;
