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

pub use crate::events::presence::{Presence, PresenceOptions, PresenceState};
pub use crate::input::frame::{Frame, Layout, PixelFormat, Rect, Turn};
pub use crate::run::detector::any::Detector;
pub use crate::run::detector::boxes::{Detection, Detections};
pub use crate::run::detector::options::Options;
