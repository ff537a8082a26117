//! A whole application for any [sensor](crate::sensor): take its input, run the model, steady the
//! answer, set the wake pin and sleep, still answering the link. A board supplies the parts and
//! nothing else, and then [runs](App::run) it or [steps](App::step) it.
//!
//! ```
//! use embedded_hal::{delay::DelayNs, digital::OutputPin};
//! use embedded_io::{Read, ReadReady, Write};
//! use tinyvote_firmware::app::{App, Observer, Options};
//! use tinyvote_firmware::store::{MappedFlash, Store};
//! use tinyvote_firmware::{camera::Camera, device::{Board, Link}};
//!
//! struct Doorbell;
//! impl Board for Doorbell {
//!     fn name(&self) -> &str { "doorbell" }
//! }
//! impl Observer for Doorbell {}
//!
//! fn run(
//!     camera: impl Camera,
//!     wake: impl OutputPin,
//!     sleep: impl DelayNs,
//!     port: impl Read + ReadReady + Write,
//!     store: &mut Store<impl MappedFlash>,
//!     work: &mut [u8],
//! ) -> Result<(), tinyvote_firmware::Error> {
//!     let mut app = App::new(camera, wake, sleep, Doorbell, Options::default())?;
//!     app.run(&mut Link::new(port), store, work);
//!     Ok(())
//! }
//! ```
//!
//! The frame, the scratch and the link share one work buffer, so the sensor waits while a PC is
//! using that, and the wake pin keeps its level meanwhile.

mod cycle;
mod frames;
mod observer;
mod options;
mod rows;
mod schedule;
#[doc(hidden)]
pub mod sight;
mod station;
mod watch;

pub use cycle::App;
pub use observer::{Event, LessonState, Observer};
pub use options::Options;
