//! Deeper networks, trained on cross-entropy in minibatches.

pub mod augment;
pub mod convolutions;
pub mod locator;
pub mod muon;
mod product;
pub mod relu;
