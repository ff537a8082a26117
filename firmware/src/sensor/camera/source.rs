//! What every camera does.

use crate::input::frame::Layout;
use core::fmt;
use serde::{Deserialize, Serialize};

/// A source of upright grey frames, all of one size.
pub trait Camera {
    /// The width and height of a frame.
    fn size(&self) -> (u16, u16);

    /// Takes a new picture into `grey`, which has a byte for each pixel, row after row.
    ///
    /// It must return within a few seconds whatever the hardware does, and may be called again
    /// after an error.
    fn capture(&mut self, grey: &mut [u8]) -> Result<(), Error>;

    /// How a picture in colour lies in its buffer, if the camera gives any.
    fn colour_layout(&self) -> Option<Layout> {
        None
    }

    /// As [`capture`](Self::capture), into a buffer of [`colour_layout`](Self::colour_layout).
    fn capture_colour(&mut self, pixels: &mut [u8]) -> Result<(), Error> {
        let _ = pixels;
        Err(Error::Mode)
    }

    /// Starts on the next grey picture, or goes on with it, and returns at once. The next
    /// [`capture`](Self::capture) gives that picture. By default a camera does nothing ahead.
    fn work_ahead(&mut self) {}

    /// Forgets a picture that was taken ahead, so that the next capture is new.
    fn discard(&mut self) {}

    /// Switches off what it can, until the next capture.
    fn power_down(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// Why a camera gave no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The bus reported an error.
    Bus,
    /// The camera never became ready, as when it is not connected.
    NotReady {
        /// What its status register last read. 0x00 and 0xFF suggest the wiring.
        status: u8,
    },
    /// The camera started a picture and never finished it.
    Timeout,
    /// The driver does not know the sensor.
    UnknownSensor {
        /// The sensor's ID.
        id: u8,
    },
    /// The sensor does not have the size or the format asked for.
    Mode,
    /// The camera's picture is not as long as its mode makes it.
    Length {
        /// The bytes that the camera holds.
        have: u32,
        /// The bytes of a picture in this mode.
        need: u32,
    },
    /// The caller's buffer is not the size of a frame.
    Buffer {
        /// Its size in bytes.
        have: u32,
        /// The pixels of a frame.
        need: u32,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bus => f.write_str("the camera's bus failed"),
            Self::NotReady { status } => write!(
                f,
                "the camera is not ready (status {status:#04x}); check its wiring and power"
            ),
            Self::Timeout => f.write_str("the camera did not finish its picture in time"),
            Self::UnknownSensor { id } => write!(f, "the camera's sensor, {id:#04x}, is unknown"),
            Self::Mode => f.write_str("the camera does not have this size or format"),
            Self::Length { have, need } => {
                write!(
                    f,
                    "the camera holds {have} bytes, but its mode makes {need}"
                )
            }
            Self::Buffer { have, need } => {
                write!(f, "the buffer is {have} bytes, and a frame has {need}")
            }
        }
    }
}

impl core::error::Error for Error {}
