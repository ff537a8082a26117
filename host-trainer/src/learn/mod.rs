//! The learners. They know nothing of files, terminals or devices.

pub mod layer;
pub mod layers;
pub mod mix;
pub mod random;
pub mod rules;
pub mod split;
pub mod vmse;
