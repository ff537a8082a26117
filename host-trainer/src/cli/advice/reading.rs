//! Advice on reading tables and pictures.

use crate::base::error::ReadFault;
use crate::data::Note;

/// What to add to the message of `fault`.
pub fn fault(_fault: &ReadFault) -> Option<String> {
    None
}

/// What to add to the text of `note`.
pub fn note(_note: &Note) -> Option<String> {
    None
}
