//! How long work says that it is moving.

/// Hears of the steps of long work. `()` ignores them.
pub trait Progress: Sync {
    /// A stage of `steps` steps begins; 0 if their number is not known.
    fn begin(&self, _stage: &str, _steps: usize) {}

    /// One step of the stage is done.
    fn step(&self) {}

    /// A long step goes on, as a network's does after each epoch.
    ///
    /// To abandon training or an upload, unwind from here and from `step` with
    /// [`std::panic::resume_unwind`], and catch that around the call.
    fn pulse(&self) {}
}

impl Progress for () {}
