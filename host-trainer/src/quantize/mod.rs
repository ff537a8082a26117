//! From readings and float weights to the integers of a model file.

pub mod file;
pub mod network;
