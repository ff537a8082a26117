//! Trains a convolutional trunk on pictures.

mod job;
mod pilot;
mod shape;

pub use job::{compare, learn_trunk};
