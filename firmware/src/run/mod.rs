//! What an application calls.

pub mod classifier;
pub mod detector;
pub mod lesson;
pub mod map;
pub mod runner;
pub mod self_test;
