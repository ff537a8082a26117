//! Where frames come from: a small trait, and a driver for the ArduCAM Mega.
//!
//! ```
//! use embedded_hal::{delay::DelayNs, spi::SpiDevice};
//! use tinyvote_firmware::camera::{Camera, Error, Mega, MegaOptions};
//!
//! fn picture(spi: impl SpiDevice, delay: impl DelayNs) -> Result<[u8; 96 * 96], Error> {
//!     let mut options = MegaOptions::default();
//!     options.size = (96, 96);
//!     let mut grey = [0; 96 * 96];
//!     Mega::new(spi, delay, options).capture(&mut grey)?;
//!     Ok(grey)
//! }
//! ```

mod ahead;
mod mega;
mod power;
mod rows;
mod source;

pub use ahead::{Ahead, Dma};
pub use mega::{Mega, MegaOptions};
pub use source::{Camera, Error};
