//! What an application calls.

pub mod classifier;
pub mod detector;
pub mod runner;
pub mod self_test;
