//! What a tinyvote model is: the `.tvm` file, checked once and then borrowed in place.
//!
//! ```
//! use tinyvote_format::{Error, Model};
//!
//! // On a device these bytes are a slot in flash, at any alignment.
//! let flash = [0xFF; 64];
//! assert_eq!(Model::load(&flash).err(), Some(Error::NotAModel));
//! ```
//!
//! `tinyvote-firmware` runs a loaded [`Model`]; `docs/format.md` gives the file byte by byte.
#![no_std]

#[cfg(feature = "write")]
extern crate alloc;

mod error;
#[doc(hidden)]
pub mod layout;
pub mod limits;
pub mod link;
mod model;
#[doc(hidden)]
pub mod proved;
mod values;
#[cfg(feature = "write")]
#[doc(hidden)]
pub mod write;

pub use error::{Error, Part};
pub use layout::header::FORMAT_VERSION;
pub use layout::names::{ColumnInfo, Names};
pub use layout::places::{Outline, Place, Places};
pub use layout::provenance::Provenance;
pub use layout::regions::{Region, Regions};
pub use layout::trigger::Trigger;
#[doc(hidden)]
pub use model::Body;
pub use model::{Kind, Model, Task};
pub use values::{ClassId, Decision, Reading, Score};
