//! Writes the parts of a model file. Nothing here checks: [`Model::load`](crate::Model::load) does.

mod align;
mod index;
mod parts;
pub mod trunk;

pub use index::{strikes, with_index};
pub use parts::*;
