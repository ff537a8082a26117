//! What the device loop asks of the application.

use super::error::{Error, Secret};
use crate::events::Queue;
use crate::sensor::Stream;
use tinyvote_format::Model;

/// What the device loop asks of the application. Only the name is required.
pub trait Board {
    /// What `tinyvote device info` shows: a product name, perhaps with a version and serial number.
    /// The first 64 bytes are sent.
    fn name(&self) -> &str;

    /// Whether an upload may be put on trial. `staged` is the whole file, of which only the signature
    /// has been checked, if the store has a key. `signature` is what `tinyvote flash --signature` sent, or empty. The error, such
    /// as [`Error::Vetoed`], goes to the PC.
    ///
    /// Unless the store has a [`Trust`](crate::store::Trust), whoever reaches the port may replace
    /// the model.
    fn approve(&mut self, staged: &[u8], signature: &[u8]) -> Result<(), Error> {
        let _ = (staged, signature);
        Ok(())
    }

    /// Captures the grey frame that the model would see into the start of `work`, row after row
    /// without padding, and returns its width and height.
    fn snapshot(&mut self, work: &mut [u8]) -> Result<(u16, u16), Error> {
        let _ = work;
        Err(Error::NoCamera)
    }

    /// Gives `put` the name and the present reading of each sensor, in the order of the model's
    /// columns, for `tinyvote capture`. NaN is a missing reading.
    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), Error> {
        let _ = put;
        Err(Error::NoSensors)
    }

    /// The sensor whose samples `tinyvote capture` records, if there is one.
    fn stream(&mut self) -> Option<&mut dyn Stream> {
        None
    }

    /// The events that wait for a host, if the application has any.
    fn events(&mut self) -> Option<&mut Queue> {
        None
    }

    /// The work buffer that `model` needs for the application's own sensor, if that feeds a lesson.
    #[doc(hidden)]
    fn sensing_bytes(&mut self, model: &Model<'_>) -> Result<usize, Error> {
        let _ = model;
        Err(Error::NoSensors)
    }

    /// The camera application's answer to `Look`.
    #[doc(hidden)]
    fn sight(&mut self) -> Result<&[u8], Error> {
        Err(Error::UnknownRequest)
    }

    /// Whether to keep `secret` from everyone, the owner of the store's key too; by default not.
    fn withholds(&self, secret: Secret) -> bool {
        let _ = secret;
        false
    }

    /// Whether to give `secret` to whoever reaches the port, though the store has a key. By default
    /// a PC must first answer a challenge with that key.
    fn shares(&self, secret: Secret) -> bool {
        let _ = secret;
        false
    }

    /// Fills `bytes` for such a challenge, and returns whether it could. They must be beyond
    /// guessing, also just after a reset, so take them from a hardware generator. Without this a
    /// device with a key stays locked.
    fn random(&mut self, bytes: &mut [u8]) -> bool {
        let _ = bytes;
        false
    }

    /// Runs `task` once and returns how many instructions it took, if the board can count them.
    fn count_instructions(&mut self, task: &mut dyn FnMut()) -> Option<u32> {
        let _ = task;
        None
    }

    /// The deepest that the stack has been since reset, if the board measures it.
    fn peak_stack_bytes(&self) -> Option<u32> {
        None
    }
}

/// Runs `task` once, whether or not `board` can count it.
pub(super) fn counted<T>(
    board: &mut dyn Board,
    task: impl FnOnce() -> T,
) -> (Option<T>, Option<u32>) {
    let (mut task, mut result) = (Some(task), None);
    let mut once = || {
        if let Some(task) = task.take() {
            result = Some(task());
        }
    };
    let count = board.count_instructions(&mut once);
    once();
    (result, count)
}
