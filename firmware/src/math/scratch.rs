//! Cuts the caller's scratch into buffers.
//!
//! The code that takes the buffers also measures them, by running on an empty arena, so the
//! size that is reported and the size that is used cannot differ.

use crate::error::Error;
use bytemuck::Pod;

/// Hands out word-aligned buffers and counts what was asked for.
pub(crate) struct Arena<'s> {
    rest: &'s mut [u32],
    given: usize,
    asked_words: usize,
}

impl<'s> Arena<'s> {
    /// An arena over `scratch`, which may have any alignment and any contents.
    pub fn new(scratch: &'s mut [u8]) -> Self {
        Self {
            given: scratch.len(),
            rest: bytemuck::pod_align_to_mut(scratch).1,
            asked_words: 0,
        }
    }

    /// An arena over words that another has handed out.
    pub fn within(words: &'s mut [u32]) -> Self {
        Self {
            given: 4 * words.len(),
            rest: words,
            asked_words: 0,
        }
    }

    /// A buffer of `count` items. It is empty if the arena has run out, which
    /// [`check`](Self::check) then reports.
    pub fn take<T: Pod>(&mut self, count: usize) -> &'s mut [T] {
        let words = self.take_words((count * size_of::<T>()).div_ceil(4));
        match bytemuck::try_cast_slice_mut(words).map(|all| all.get_mut(..count)) {
            Ok(Some(items)) => items,
            _ => &mut [],
        }
    }

    fn take_words(&mut self, count: usize) -> &'s mut [u32] {
        self.asked_words += count;
        self.rest.split_off_mut(..count).unwrap_or(&mut [])
    }

    /// The words that everything taken so far needs.
    pub fn words(&self) -> usize {
        self.asked_words
    }

    /// The scratch that everything taken so far needs, at the worst alignment.
    pub fn needed(&self) -> usize {
        4 * self.asked_words + 3
    }

    /// Fails if the scratch is smaller than [`needed`](Self::needed), however it is aligned.
    pub fn check(&self) -> Result<(), Error> {
        if self.given < self.needed() {
            return Err(Error::Scratch {
                have: self.given as u32,
                need: self.needed() as u32,
            });
        }
        Ok(())
    }
}
