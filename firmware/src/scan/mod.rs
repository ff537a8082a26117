//! Camera frames: finding objects in them, and turning that into a wake signal.
//!
//! ```
//! use tinyvote_firmware::scan::{Detector, Frame, Layout, Options, PixelFormat};
//! use tinyvote_firmware::{Error, Model};
//!
//! fn count(model: &Model, pixels: &[u8], scratch: &mut [u8]) -> Result<usize, Error> {
//!     let frame = Frame::new(pixels, Layout::new(160, 120, PixelFormat::Yuyv))?;
//!     let mut detector = Detector::new(model, frame.size(), &Options::default(), scratch)?;
//!     Ok(detector.detect(&frame)?.len())
//! }
//! ```

mod contrast;
mod detector;
mod frame;
mod gate;
mod kernel;
mod merge;
mod options;
mod plan;
mod presence;
mod pyramid;
pub(crate) mod self_test;
mod stages;
pub(crate) mod trainer;

pub use detector::Detector;
pub use frame::{Frame, Layout, PixelFormat, Turn};
pub use merge::{Detection, Detections};
pub use options::{Options, Rect};
pub use presence::{Presence, PresenceOptions, PresenceState};
