//! From a stream of answers to events: a class starts or ends, an object crosses a line, or it
//! enters or leaves a zone. The settings are the model's, and `tinyvote configure` stores them.
//!
//! ```
//! use tinyvote_firmware::events::{EventKind, Events};
//! use tinyvote_firmware::scan::{Frame, Options};
//! use tinyvote_firmware::{Error, Model};
//!
//! /// The people who come in, in frames that are a tenth of a second apart.
//! fn visitors(model: &Model, frames: &[Frame], scratch: &mut [u8]) -> Result<u32, Error> {
//!     let (mut events, mut visitors) = (Events::new(model)?, 0);
//!     for frame in frames {
//!         events.watch(model, frame, &Options::default(), scratch, 100, &mut |event| {
//!             visitors += u32::from(event.kind == EventKind::Forward);
//!         })?;
//!     }
//!     Ok(visitors)
//! }
//! ```

mod counter;
mod debounce;
mod event;
mod focus;
mod frame_check;
mod motion;
pub(crate) mod presence;
mod queue;
mod smoothing;
mod stage;
mod tracker;
mod trigger;

pub use counter::Count;
pub use event::Event;
pub use focus::Plan;
pub use queue::Queue;
pub use stage::Events;
pub use tinyvote_format::link::{EventKind, Record, Time};
pub use tracker::{MAX_TRACKS, Track, Tracker};
