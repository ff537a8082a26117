//! The learners. They know nothing of files, terminals or devices.

pub mod bilinear;
pub mod layer;
pub mod mix;
pub mod nn;
pub mod random;
pub mod rules;
pub mod split;
pub mod states;
pub mod tail;
pub mod vmse;
