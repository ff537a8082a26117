//! Recordings of sound, motion or vibration, and the windows that a model sees of them.

mod channels;
mod clock;
pub(crate) mod error;
pub(crate) mod folders;
pub(crate) mod labels;
mod recording;
pub(super) mod rhythm;
mod signal;
mod stereo;
pub(super) mod take;
mod wav;
mod wording;

pub use recording::{Recording, Window};
pub use signal::Signal;
pub use take::Samples;
