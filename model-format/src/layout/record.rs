//! The postcard records within sections.

use crate::error::{Error, Part};
use serde::Deserialize;

/// Reads a postcard record that must fill `bytes` exactly.
pub(crate) fn record<'a, T: Deserialize<'a>>(bytes: &'a [u8], part: Part) -> Result<T, Error> {
    match postcard::take_from_bytes(bytes) {
        Ok((record, [])) => Ok(record),
        _ => Err(part.into()),
    }
}
