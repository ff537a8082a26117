//! The ArduCAM Mega: a sensor and a frame buffer behind SPI.
//!
//! ```text
//! write a register:  address | 0x80, value
//! read a register:   address, dummy, value
//! read the picture:  0x3C, a dummy in a picture's first burst only, bytes ...
//! ```

use super::power;
use super::rows::{MOST_RAW, Rows};
use super::source::{Camera, Error};
use crate::input::frame::{Layout, PixelFormat, Turn};
use embedded_hal::delay::DelayNs;
use embedded_hal::spi::{Operation, SpiDevice};
use tinyvote_format::proved::Proved;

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

/// What the maker's drivers give the camera after a reset, and after it is switched on again.
const RESET_MS: u32 = 1000;
const WAKE_MS: u32 = 300;
/// Bytes after the picture that are ignored. No two modes are this close in length.
const PADDING: u32 = 16;

/// The code of a size, and whether that picture must be halved. The second generation renumbered
/// the sizes: the first's 96x96 is its 1600x1200.
fn resolution(sensor: u8, size: (u16, u16)) -> Result<(u8, bool), Error> {
    let codes = match size {
        (96, 96) => Ok([0x0A, 0x00]),
        (128, 128) => Ok([0x0B, 0x01]),
        (160, 120) => Ok([0x01, 0x02]),
        (320, 240) => Ok([0x01, 0x03]),
        (320, 320) => Ok([0x0C, 0x04]),
        _ => Err(Error::Mode),
    };
    match sensor {
        0x81..=0x84 => Ok((codes?[0], size == (160, 120))),
        0x85..=0x87 => Ok((codes?[1], false)),
        id => Err(Error::UnknownSensor { id }),
    }
}

/// What starts a read of the picture. The `first` of each picture has a dummy byte.
pub(super) fn burst_command(first: bool) -> &'static [u8] {
    &[register::BURST, 0][..if first { 2 } else { 1 }]
}

/// The settings of a [`Mega`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MegaOptions {
    /// The picture's width and height: 96x96, 128x128, 160x120, 320x240 (the default) or 320x320.
    /// Sensors before ID 0x85 lack 160x120, so they send 320x240, and that is halved.
    pub size: (u16, u16),
    /// Whether to ask for YUV or RGB565, and the order in which to read the bytes; `Yuyv` by
    /// default. The camera has no grey mode, and only its maker's Zephyr driver names an order.
    pub format: PixelFormat,
    /// The turn that makes the picture upright.
    pub turn: Turn,
    /// Whether to swap left and right, after the turn.
    pub mirror: bool,
    /// The most that one call waits for the camera, all its waits together; 3,000 by default.
    /// After a reset the camera is left alone for a second, or for a third of this if that is less.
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
    pub(super) spi: S,
    pub(super) delay: D,
    options: MegaOptions,
    state: State,
    sensor: u8,
    halved: bool,
    /// The milliseconds that this call may still wait.
    patience: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unknown,
    Ready,
    PoweredDown,
}

impl<S: SpiDevice, D: DelayNs> Mega<S, D> {
    /// Takes the bus, but does not use it yet.
    pub fn new(spi: S, delay: D, options: MegaOptions) -> Self {
        Self {
            spi,
            delay,
            options,
            state: State::Unknown,
            sensor: 0,
            halved: false,
            patience: 0,
        }
    }

    /// Resets the camera and sets it up now, rather than at the first capture. Returns its sensor's ID.
    pub fn start(&mut self) -> Result<u8, Error> {
        self.state = State::Unknown;
        self.prepare().map(|()| self.sensor)
    }

    /// Begins a call: resets or wakes the camera, if it needs that.
    #[inline(never)]
    pub(super) fn prepare(&mut self) -> Result<(), Error> {
        self.patience = self.options.timeout_ms;
        let format = match self.options.format {
            PixelFormat::Yuyv | PixelFormat::Uyvy => FORMAT_YUV,
            PixelFormat::Rgb565Le | PixelFormat::Rgb565Be => FORMAT_RGB565,
            PixelFormat::Grey | PixelFormat::Rgb888 => return Err(Error::Mode),
        };
        match core::mem::replace(&mut self.state, State::Unknown) {
            State::Ready => return self.ended(Ok(())),
            State::PoweredDown => {
                self.switch(false)?;
                self.leave_alone(WAKE_MS)?;
            }
            State::Unknown => {
                self.write(register::RESET, RESET_ALL)?;
                self.leave_alone(RESET_MS)?;
                self.until_idle()?;
                self.sensor = self.read(register::SENSOR_ID)?;
            }
        }
        let code;
        (code, self.halved) = resolution(self.sensor, self.options.size)?;
        self.set(register::SENSOR_ADDRESS, SENSOR_ADDRESS)?;
        // In this order: a second-generation sensor forgets its size when its format changes.
        self.set(register::FORMAT, format)?;
        let outcome = self.set(register::RESOLUTION, code);
        self.ended(outcome)
    }

    /// After an error, nothing is known of the camera.
    pub(super) fn ended<T>(&mut self, outcome: Result<T, Error>) -> Result<T, Error> {
        self.state = match outcome {
            Ok(_) => State::Ready,
            Err(_) => State::Unknown,
        };
        outcome
    }

    pub(super) fn is_ready(&self) -> bool {
        self.state == State::Ready
    }

    pub(super) fn rows(&self) -> Rows {
        let (width, height) = self.options.size;
        let mut layout = Layout::new(width, height, self.options.format);
        (layout.turn, layout.mirror) = (self.options.turn, self.options.mirror);
        let halved = self.halved;
        Rows { layout, halved }
    }

    /// Whether a buffer of `size` holds a picture of so many `bytes` a pixel.
    pub(super) fn check_buffer(&self, size: usize, bytes: u32) -> Result<(), Error> {
        let (width, height) = self.options.size;
        let need = (u32::from(width) * u32::from(height)).saturating_mul(bytes);
        let have = size as u32;
        (size == need as usize)
            .then_some(())
            .ok_or(Error::Buffer { have, need })
    }

    /// Has the camera take a picture into its own buffer.
    pub(super) fn trigger(&mut self) -> Result<(), Error> {
        self.write(register::FIFO_CONTROL, CLEAR_DONE)?;
        self.write(register::FIFO_CONTROL, START_CAPTURE)
    }

    /// Whether the picture is there to be read.
    pub(super) fn has_picture(&mut self) -> Result<bool, Error> {
        if self.read(register::STATUS)? & DONE == 0 {
            return Ok(false);
        }
        let mut have = 0;
        for address in register::LENGTH.into_iter().rev() {
            have = have << 8 | u32::from(self.read(address)?);
        }
        let need = self.rows().raw_size() as u32 * u32::from(self.options.size.1);
        if !(need..=need + PADDING).contains(&have) {
            return Err(Error::Length { have, need });
        }
        Ok(true)
    }

    /// Takes a picture, and reads it a row at a time into `buffer`, in grey or in `colour`.
    #[inline(never)]
    fn take(&mut self, buffer: &mut [u8], colour: bool) -> Result<(), Error> {
        self.check_buffer(buffer.len(), 1 + u32::from(colour))?;
        self.prepare()?;
        self.state = State::Unknown;
        self.trigger()?;
        while !self.has_picture()? {
            self.wait(Error::Timeout)?;
        }
        let (rows, mut raw) = (self.rows(), [0; MOST_RAW]);
        let raw = raw.get_mut(..rows.raw_size()).proved();
        for y in 0..rows.layout.height {
            let burst = &mut [
                Operation::Write(burst_command(y == 0)),
                Operation::Read(raw),
            ];
            self.spi.transaction(burst).map_err(|_| Error::Bus)?;
            if colour {
                let row = rows.colour(raw);
                let place = buffer.get_mut(usize::from(y) * row.len()..).proved();
                place.iter_mut().zip(row).for_each(|(to, byte)| *to = *byte);
            } else {
                rows.put(y, raw, buffer);
            }
        }
        self.ended(Ok(()))
    }

    fn switch(&mut self, down: bool) -> Result<(), Error> {
        power::switch(self.sensor, down, |address, value| self.set(address, value))
    }

    fn leave_alone(&mut self, ms: u32) -> Result<(), Error> {
        (0..ms.min(self.options.timeout_ms / 3)).try_for_each(|_| self.wait(Error::Timeout))
    }

    /// Writes a setting, and waits until the camera has passed it on to its sensor.
    fn set(&mut self, address: u8, value: u8) -> Result<(), Error> {
        self.write(address, value)?;
        self.until_idle()
    }

    fn until_idle(&mut self) -> Result<(), Error> {
        loop {
            let status = self.read(register::STATUS)?;
            if status & STATE_MASK == STATE_IDLE {
                return Ok(());
            }
            self.wait(Error::NotReady { status })?;
        }
    }

    /// Waits a millisecond, or fails with `otherwise` if this call has none left.
    pub(super) fn wait(&mut self, otherwise: Error) -> Result<(), Error> {
        self.patience = self.patience.checked_sub(1).ok_or(otherwise)?;
        self.delay.delay_ms(1);
        Ok(())
    }

    fn write(&mut self, address: u8, value: u8) -> Result<(), Error> {
        let written = self.spi.write(&[address | WRITE, value]);
        written.map_err(|_| Error::Bus)?;
        // Without a pause, the status may not yet say "busy".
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
        self.rows().layout.size()
    }

    fn capture(&mut self, grey: &mut [u8]) -> Result<(), Error> {
        self.take(grey, false)
    }

    fn colour_layout(&self) -> Option<Layout> {
        Some(self.rows().layout)
    }

    fn capture_colour(&mut self, pixels: &mut [u8]) -> Result<(), Error> {
        self.take(pixels, true)
    }

    fn power_down(&mut self) -> Result<(), Error> {
        if self.is_ready() {
            (self.state, self.patience) = (State::Unknown, self.options.timeout_ms);
            self.switch(true)?;
            self.state = State::PoweredDown;
        }
        Ok(())
    }
}
