//! Every network but the paper's: one matrix product, one optimiser and one training loop.
//!
//! Each sum is added in one order, with no fused operations, so all machines get the same bits.

pub mod augment;
pub mod backbone;
mod block;
pub mod centres;
pub mod convolutional;
pub mod defects;
pub mod dense;
pub mod fit;
pub mod fully_convolutional;
mod loss;
pub mod maps;
mod optimizer;
pub mod patches;
mod product;
pub mod teacher;
pub mod temporal;

pub use block::{Block, Stage};
pub use loss::logistic_gradient;
pub use product::LANES;
