//! Sigmoid networks trained on the VMSE cost, alone or bagged. `descent` has the paper's cost.

pub mod bagging;
mod descent;
mod network;

pub use descent::{Examples, Settings, Variance, train};
pub use network::{Network, Update};
