//! Wake words: one word among all other sound, heard by a streaming network.

mod job;
mod learn;
mod scenes;
mod sounds;
mod task;
mod threshold;

pub use task::Options;
