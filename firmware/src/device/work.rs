//! The work buffer, which holds the input, the scratch and the output of a job.

use super::error::Error;
use serde::Serialize;
use tinyvote_format::link::Writer;

/// The first `needed` bytes of `work`, and the rest.
pub(super) fn split(work: &mut [u8], needed: usize) -> Result<(&mut [u8], &mut [u8]), Error> {
    let error = Error::Ram {
        needed: needed.try_into().unwrap_or(u32::MAX),
        available: work.len() as u32,
    };
    work.split_at_mut_checked(needed).ok_or(error)
}

/// A job's results so far.
pub(super) struct Output<'a>(Writer<'a>);

impl<'a> Output<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self(Writer::new(buffer))
    }

    /// Returns the length so far.
    #[inline(never)]
    pub fn push<T: Serialize>(&mut self, value: &T) -> Result<usize, Error> {
        self.0.push(value).ok_or(Error::InputShape)
    }
}
