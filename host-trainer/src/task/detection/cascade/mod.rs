//! Trains a cascade, whose every stage learns from the hard negatives of those before it.

mod budget;
pub(crate) mod draft;
mod geometry;
mod grow;
mod job;
mod material;
mod photos;
mod render;
mod scenes;
mod summary;
mod verifier;
mod veto;
mod views;
pub(crate) mod watched;
mod windows;

pub(super) use job::fit;
pub(super) use veto::vetoed;
