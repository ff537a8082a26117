//! From readings and float weights to the integers of a model file.

pub mod encoding;
pub mod knots;
pub mod network;
pub mod single_shot;
pub mod temporal;
pub mod trunk;
