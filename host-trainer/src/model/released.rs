//! The calls of [`Trained`] that return untyped errors.

use super::trained::Trained;
use crate::base::error::untyped;
use crate::data::Dataset;
use anyhow::Result;
use std::path::Path;
use tinyvote_format::Decision;

/// The same calls, with untyped errors.
impl Trained {
    /// As [`from_bytes`](Self::from_bytes).
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        Self::from_bytes(bytes).map_err(untyped)
    }

    /// As [`load`](Self::load).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(path).map_err(untyped)
    }

    /// As [`write`](Self::write).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(path).map_err(untyped)
    }

    /// As [`decide`](Self::decide).
    pub fn classify(&self, data: &Dataset) -> Result<Vec<Decision>> {
        self.decide(data).map_err(untyped)
    }
}
