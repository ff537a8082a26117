//! A model as files for programmers and for firmware builds.

mod firmware;
mod image;
mod source;

pub use image::{Image, Placement};
pub use source::{c_source, rust_source, terms};
