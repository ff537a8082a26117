//! A model as files for programmers and for firmware builds.

pub(crate) mod error;
mod firmware;
pub(super) mod image;
mod names;
mod placement;
mod source;
mod write;

pub use placement::Placement;
pub use write::{Caution, Exported, Format, Options, write};
