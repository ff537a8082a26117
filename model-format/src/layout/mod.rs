//! Borrowed views of each part of the file, shared with the firmware and the trainer.
//!
//! The bytes are stable; these types are not. Each view has one check, after which its
//! accessors cannot fail.

pub mod cascade;
pub mod columns;
pub mod header;
pub mod names;
pub mod networks;
pub mod provenance;
pub mod rules;
pub mod self_test;
pub mod vote;

use crate::{Error, Part};
use serde::Deserialize;

/// Reads a postcard record that must fill `bytes` exactly.
pub(crate) fn record<'a, T: Deserialize<'a>>(bytes: &'a [u8], part: Part) -> Result<T, Error> {
    match postcard::take_from_bytes(bytes) {
        Ok((record, [])) => Ok(record),
        _ => Err(part.into()),
    }
}
