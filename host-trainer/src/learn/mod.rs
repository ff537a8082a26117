//! The learners. They know nothing of files, terminals or devices.

pub mod network;
pub mod random;
pub mod split;
pub mod vmse;
