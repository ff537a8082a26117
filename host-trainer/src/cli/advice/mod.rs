//! What the command adds to the library's messages: the flags and commands that would help.

mod faults;
mod reading;

pub use faults::{caution, explained, warning};
pub use reading::note;
