//! Files to labelled examples.
//!
//! [`for_training`] and [`for_model`] read whatever a front end takes. [`table`], [`pictures`]
//! and [`signals`] hold the options and the readers of each.

mod cell;
mod classes;
pub(crate) mod dataset;
pub(crate) mod error;
mod examples;
mod logs;
mod memory;
mod names;
mod note;
mod order;
mod parts;
pub mod pictures;
mod reading;
#[doc(hidden)]
pub mod samples;
mod serial;
pub mod signals;
pub mod table;
mod targets;
pub(crate) mod tensors;
mod ties;
mod trunk;
mod windows;

pub use dataset::{Column, Dataset, Schema};
pub(crate) use examples::Raw;
pub use examples::{Examples, FrontEnd, Inputs, Origins};
pub use logs::Streams;
pub(crate) use logs::{OTHER, classes_of};
pub use memory::{
    for_model_in_memory, for_model_of_recordings, for_training_in_memory,
    for_training_of_recordings, for_training_with_markers,
};
pub(crate) use names::{Names, tidy};
pub use note::{FileNote, Note};
pub use reading::{Options, for_model, for_streams, for_training};
pub use targets::{LabelKind, Targets};
pub use trunk::Trunk;
pub(crate) use {cell::is_missing, names::CAPTURED, names::SITTING};
pub(crate) use {order::Order, parts::Part, targets::pick, ties::MOSTLY, ties::runs};
