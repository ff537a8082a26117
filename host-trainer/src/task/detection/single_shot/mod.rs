//! Trains a single-shot detector: one fully convolutional network for all classes, on random views of
//! the photos.

mod album;
mod easel;
mod geometry;
mod job;
mod learn;
mod render;
mod shape;
mod validate;
mod veto;
mod views;

pub(super) use job::fit;
pub(super) use veto::vetoed;
