//! Trains a convolutional trunk on pictures.

mod job;
mod pilot;
mod shape;

pub use job::{Learnt, batches, compare, learn_trunk, validation_split};
pub use pilot::{judge, wrong};
pub use shape::Shape;
