//! Recordings of sound, motion or vibration, and the windows that a model sees of them.

mod channels;
mod clock;
pub(crate) mod error;
pub(crate) mod folders;
mod recording;
mod signal;
mod stereo;
mod take;
mod wav;
mod wording;

pub use recording::{Recording, Window};
pub use signal::Signal;
pub use take::Samples;
