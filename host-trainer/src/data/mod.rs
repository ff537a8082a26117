//! Files to labelled examples.
//!
//! [`for_training`] and [`for_model`] read whatever a front end takes. [`table`] and [`pictures`]
//! hold the options and the readers of each.

mod cell;
pub(crate) mod dataset;
mod examples;
mod names;
mod note;
pub mod pictures;
mod reading;
pub(crate) mod released;
#[doc(hidden)]
pub mod samples;
pub mod table;
pub(crate) mod tensors;
mod trunk;

pub use dataset::{Column, Dataset, Schema};
pub(crate) use examples::Raw;
pub use examples::{Examples, FrontEnd, Inputs, Origins};
pub use note::{FileNote, Note};
pub use reading::{Options, for_model, for_model_in_memory, for_training, for_training_in_memory};
pub use trunk::Trunk;
pub(crate) use {cell::is_missing, reading::CAPTURED};
