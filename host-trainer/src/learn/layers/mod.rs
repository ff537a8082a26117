//! Deeper networks, trained on cross-entropy in minibatches.

pub mod relu;
