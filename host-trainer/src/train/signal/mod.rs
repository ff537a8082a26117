//! Trains a model of a signal: its window, its features or its trunk, and then a head.

mod features;
mod job;
mod sound;
mod windows;

pub use job::fit;
