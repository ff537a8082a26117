//! What an [`App`](crate::app::App) listens to: frames, readings or samples.
//!
//! Every [`Camera`](camera::Camera) is a [`Sensor`]. Any other says which kind it is:
//!
//! ```
//! use tinyvote_firmware::sensor::{Meter, Sensor, Source};
//!
//! struct Weather([(&'static str, f32); 2]);
//!
//! impl Meter for Weather {
//!     fn read(&mut self) -> &[(&str, f32)] {
//!         self.0 = [("celsius", 21.5), ("humidity", 40.0)];
//!         &self.0
//!     }
//! }
//!
//! impl Sensor for Weather {
//!     fn source(&mut self) -> Source<'_> {
//!         Source::Readings(self)
//!     }
//! }
//! ```

pub mod camera;
mod kinds;

pub use kinds::{Meter, Sample, Sensor, Source, Stream};
