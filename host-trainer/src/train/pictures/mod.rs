//! Trains a convolutional trunk on pictures.

mod job;
mod pilot;
mod shape;

pub use job::{Learnt, batches, validation_split};
pub use job::{compare, learn_trunk};
pub use {pilot::judge, pilot::wrong, shape::Shape};
