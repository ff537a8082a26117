//! The ArduCAM Mega: a sensor and a frame buffer behind SPI.
//!
//! ```text
//! write a register:  address | 0x80, value
//! read a register:   address, dummy, value
//! read the picture:  0x3C, a dummy in a picture's first burst only, bytes ...
//! ```

use super::source::{Camera, Error};
use crate::input::frame::{Frame, Layout, PixelFormat, Turn};
use embedded_hal::delay::DelayNs;
use embedded_hal::spi::{Operation, SpiDevice};
use tinyvote_format::proved::{Proved, broken};

mod register {
    pub const FIFO_CONTROL: u8 = 0x04;
    pub const RESET: u8 = 0x07;
    pub const SENSOR_ADDRESS: u8 = 0x0A;
    pub const FORMAT: u8 = 0x20;
    pub const RESOLUTION: u8 = 0x21;
    pub const BURST: u8 = 0x3C;
    pub const SENSOR_ID: u8 = 0x40;
    pub const STATUS: u8 = 0x44;
    pub const LENGTH: [u8; 3] = [0x45, 0x46, 0x47];
}

const WRITE: u8 = 0x80;
const RESET_ALL: u8 = 0x40;
const SENSOR_ADDRESS: u8 = 0x78;
const FORMAT_RGB565: u8 = 2;
const FORMAT_YUV: u8 = 3;
const CLEAR_DONE: u8 = 0x01;
const START_CAPTURE: u8 = 0x02;
const STATE_MASK: u8 = 0x03;
const STATE_IDLE: u8 = 0x02;
const DONE: u8 = 0x04;

const WIDEST: usize = 320;
/// Bytes after the picture that are ignored. No two modes are this close in length.
const PADDING: u32 = 16;

/// The code of a size. The second generation renumbered them: the first's 96x96 is its 1600x1200.
fn resolution_code(sensor: u8, size: (u16, u16)) -> Result<u8, Error> {
    let (first, second) = match size {
        (96, 96) => (Some(0x0A), Some(0x00)),
        (128, 128) => (Some(0x0B), Some(0x01)),
        (160, 120) => (None, Some(0x02)),
        (320, 240) => (Some(0x01), Some(0x03)),
        (320, 320) => (Some(0x0C), Some(0x04)),
        _ => (None, None),
    };
    match sensor {
        0x81..=0x84 => first.ok_or(Error::Mode),
        0x85..=0x87 => second.ok_or(Error::Mode),
        id => Err(Error::UnknownSensor { id }),
    }
}

/// The settings of a [`Mega`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MegaOptions {
    /// The sensor's width and height: 96x96, 128x128, 320x240 (the default) or 320x320. Sensors
    /// from ID 0x85 on also have 160x120.
    pub size: (u16, u16),
    /// Whether to ask for YUV or RGB565, and the order in which to read the bytes; `Yuyv` by
    /// default. The camera has no grey mode, and its maker documents neither order.
    pub format: PixelFormat,
    /// The turn that makes the picture upright.
    pub turn: Turn,
    /// Whether to swap left and right, after the turn.
    pub mirror: bool,
    /// The most that one call waits for the camera, all its waits together; 3,000 by default.
    pub timeout_ms: u32,
}

impl Default for MegaOptions {
    fn default() -> Self {
        Self {
            size: (320, 240),
            format: PixelFormat::Yuyv,
            turn: Turn::None,
            mirror: false,
            timeout_ms: 3000,
        }
    }
}

/// An ArduCAM Mega of either generation, on SPI mode 0 at up to 8 MHz.
///
/// The first capture resets it and sets it up, and so does the first after any error. A camera
/// that is plugged in late, or browns out, therefore comes back by itself.
pub struct Mega<S, D> {
    spi: S,
    delay: D,
    options: MegaOptions,
    started: bool,
    /// The milliseconds that this call may still wait.
    patience: u32,
}

impl<S: SpiDevice, D: DelayNs> Mega<S, D> {
    /// Takes the bus, but does not use it yet.
    pub fn new(spi: S, delay: D, options: MegaOptions) -> Self {
        Self {
            spi,
            delay,
            options,
            started: false,
            patience: 0,
        }
    }

    /// Resets the camera and sets it up now, rather than at the first capture. Returns its sensor's ID.
    pub fn start(&mut self) -> Result<u8, Error> {
        (self.started, self.patience) = (false, self.options.timeout_ms);
        let format = match self.options.format {
            PixelFormat::Yuyv | PixelFormat::Uyvy => FORMAT_YUV,
            PixelFormat::Rgb565Le | PixelFormat::Rgb565Be => FORMAT_RGB565,
            PixelFormat::Grey | PixelFormat::Rgb888 => return Err(Error::Mode),
        };
        self.set(register::RESET, RESET_ALL)?;
        let sensor = self.read(register::SENSOR_ID)?;
        let resolution = resolution_code(sensor, self.options.size)?;
        self.set(register::SENSOR_ADDRESS, SENSOR_ADDRESS)?;
        // In this order: a second-generation sensor forgets its size when its format changes.
        self.set(register::FORMAT, format)?;
        self.set(register::RESOLUTION, resolution)?;
        self.started = true;
        Ok(sensor)
    }

    fn layout(&self) -> Layout {
        let (width, height) = self.options.size;
        let mut layout = Layout::new(width, height, self.options.format);
        (layout.turn, layout.mirror) = (self.options.turn, self.options.mirror);
        layout
    }

    /// Takes a picture into the camera's own buffer.
    fn expose(&mut self, need: u32) -> Result<(), Error> {
        self.write(register::FIFO_CONTROL, CLEAR_DONE)?;
        self.write(register::FIFO_CONTROL, START_CAPTURE)?;
        while self.read(register::STATUS)? & DONE == 0 {
            self.wait(Error::Timeout)?;
        }
        let mut have = 0;
        for address in register::LENGTH.into_iter().rev() {
            have = have << 8 | u32::from(self.read(address)?);
        }
        if !(need..=need + PADDING).contains(&have) {
            return Err(Error::Length { have, need });
        }
        Ok(())
    }

    /// Reads the picture a row at a time, so that only its grey is ever held whole.
    #[inline(never)]
    fn fetch(&mut self, grey: &mut [u8]) -> Result<(), Error> {
        let (width, height) = self.options.size;
        let (mut colour, mut row) = ([0; 2 * WIDEST], [0; WIDEST]);
        let colour = colour.get_mut(..2 * usize::from(width)).proved();
        let row = row.get_mut(..usize::from(width)).proved();
        for y in 0..height {
            self.burst(colour, y == 0)?;
            Frame::new(colour, Layout::new(width, 1, self.options.format))
                .map_err(|_| Error::Mode)?
                .read_row(0, 0, row);
            let first = self.place(0, y);
            let step = self.place(1, y).wrapping_sub(first);
            let mut at = first;
            for &pixel in &*row {
                match grey.get_mut(at) {
                    Some(place) => *place = pixel,
                    None => broken(),
                }
                at = at.wrapping_add(step);
            }
        }
        Ok(())
    }

    /// Reads on in the picture. The `first` burst of each has a dummy byte.
    fn burst(&mut self, bytes: &mut [u8], first: bool) -> Result<(), Error> {
        let command = &[register::BURST, 0][..if first { 2 } else { 1 }];
        let burst = &mut [Operation::Write(command), Operation::Read(bytes)];
        self.spi.transaction(burst).map_err(|_| Error::Bus)
    }

    /// Takes a picture, which `fetch` reads into a `buffer` of so many bytes a pixel.
    #[inline(always)]
    fn take(
        &mut self,
        (buffer, bytes): (&mut [u8], u32),
        fetch: impl FnOnce(&mut Self, &mut [u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (width, height) = self.options.size;
        let pixels = u32::from(width) * u32::from(height);
        let (have, need) = (buffer.len() as u32, pixels.saturating_mul(bytes));
        if buffer.len() != need as usize {
            return Err(Error::Buffer { have, need });
        }
        self.patience = self.options.timeout_ms;
        if !self.started {
            self.start()?;
        }
        let outcome = self.expose(2 * pixels).and_then(|()| fetch(self, buffer));
        self.started = outcome.is_ok();
        outcome
    }

    /// Where the sensor's pixel `x`, `y` lies in the upright frame.
    fn place(&self, x: u16, y: u16) -> usize {
        let (right, bottom) = (self.options.size.0 - 1, self.options.size.1 - 1);
        let (x, y) = match self.options.turn {
            Turn::None => (x, y),
            Turn::Quarter => (bottom - y, x),
            Turn::Half => (right - x, bottom - y),
            Turn::ThreeQuarters => (y, right - x),
        };
        let (width, _) = self.size();
        let x = if self.options.mirror {
            width - 1 - x
        } else {
            x
        };
        usize::from(y) * usize::from(width) + usize::from(x)
    }

    /// Writes a setting, and waits until the camera has passed it on to its sensor.
    fn set(&mut self, address: u8, value: u8) -> Result<(), Error> {
        self.write(address, value)?;
        loop {
            let status = self.read(register::STATUS)?;
            if status & STATE_MASK == STATE_IDLE {
                return Ok(());
            }
            self.wait(Error::NotReady { status })?;
        }
    }

    /// Waits a millisecond, or fails with `otherwise` if this call has none left.
    fn wait(&mut self, otherwise: Error) -> Result<(), Error> {
        self.patience = self.patience.checked_sub(1).ok_or(otherwise)?;
        self.delay.delay_ms(1);
        Ok(())
    }

    fn write(&mut self, address: u8, value: u8) -> Result<(), Error> {
        let written = self.spi.write(&[address | WRITE, value]);
        written.map_err(|_| Error::Bus)?;
        // The maker's library pauses here too. Sooner, the status may not yet say "busy".
        self.wait(Error::Timeout)
    }

    fn read(&mut self, address: u8) -> Result<u8, Error> {
        let mut bytes = [address, 0, 0];
        let read = self.spi.transfer_in_place(&mut bytes);
        read.map(|()| bytes[2]).map_err(|_| Error::Bus)
    }
}

impl<S: SpiDevice, D: DelayNs> Camera for Mega<S, D> {
    fn size(&self) -> (u16, u16) {
        self.layout().size()
    }

    fn capture(&mut self, grey: &mut [u8]) -> Result<(), Error> {
        self.take((grey, 1), Self::fetch)
    }

    fn colour_layout(&self) -> Option<Layout> {
        Some(self.layout())
    }

    fn capture_colour(&mut self, pixels: &mut [u8]) -> Result<(), Error> {
        self.take((pixels, 2), |camera, pixels| {
            let mut rows = pixels.chunks_mut(2 * WIDEST).enumerate();
            rows.try_for_each(|(index, row)| camera.burst(row, index == 0))
        })
    }
}
