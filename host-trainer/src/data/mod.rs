//! Files to labelled examples.
//!
//! [`for_training`] and [`for_model`] read whatever a front end takes. [`table`], [`pictures`]
//! and [`signals`] hold the options and the readers of each.

mod cell;
mod classes;
pub(crate) mod dataset;
pub(crate) mod error;
mod examples;
mod memory;
mod names;
mod note;
pub mod pictures;
mod reading;
#[doc(hidden)]
pub mod samples;
pub mod signals;
pub mod table;
mod task;
pub(crate) mod tensors;
mod trunk;
mod windows;

pub use dataset::{Column, Dataset, Schema, Task};
pub(crate) use examples::Raw;
pub use examples::{Examples, FrontEnd, Inputs, Origins};
pub use memory::{
    for_model_in_memory, for_model_of_recordings, for_training_in_memory,
    for_training_of_recordings,
};
pub(crate) use names::tidy;
pub use note::{FileNote, Note};
pub use reading::{Options, for_model, for_training};
pub use trunk::Trunk;
pub(crate) use {cell::is_missing, names::SITTING, reading::CAPTURED};
