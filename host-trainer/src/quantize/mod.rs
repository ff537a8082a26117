//! From readings and float weights to the integers of a model file.

pub mod encoding;
pub mod file;
pub mod gate;
mod knots;
pub mod network;
