//! A Mega that reads its next picture while the core scans the last.

use super::mega::{Mega, burst_command};
use super::rows::MOST_RAW;
use super::source::{Camera, Error};
use crate::input::frame::Layout;
use embedded_hal::{delay::DelayNs, spi::SpiDevice};
use tinyvote_format::proved::Proved;

/// The sleep between looks at a read that is waited for.
const NAP_US: u32 = 50;

/// An SPI device that reads by itself, into two buffers of its own in turn.
pub trait Dma: SpiDevice {
    /// The size of each buffer: 1,280 bytes or more.
    const SIZE: usize;

    /// Selects the device, sends `command`, and starts to read `length` bytes.
    fn start(&mut self, command: &[u8], length: usize);

    /// Whether the read has ended. If so, it lets go of the device.
    fn finish(&mut self) -> bool;

    /// The buffer of the last read that was finished. The next read leaves it alone.
    fn finished(&mut self) -> &mut [u8];
}

/// A [`Mega`] that can [work ahead](Camera::work_ahead) on grey pictures.
pub struct Ahead<'a, S, D> {
    mega: Mega<S, D>,
    grey: &'a mut [u8],
    step: Step,
}

#[derive(Clone, Copy)]
enum Step {
    Idle,
    Exposing,
    /// The bus is reading from this row on.
    Reading(u16),
    Ended(Result<(), Error>),
}

impl<'a, S: Dma, D: DelayNs> Ahead<'a, S, D> {
    /// `grey` holds the next picture, so it has a byte for each pixel.
    pub fn new(mega: Mega<S, D>, grey: &'a mut [u8]) -> Self {
        const { assert!(S::SIZE >= MOST_RAW) };
        let step = Step::Idle;
        Self { mega, grey, step }
    }

    /// Starts to read as many rows from `y` on as a buffer holds, if any are left.
    fn read_from(&mut self, y: u16) -> Step {
        let size = self.mega.rows().raw_size();
        match self.piece_end(y).saturating_sub(y) {
            0 => Step::Ended(Ok(())),
            rows => {
                let command = burst_command(y == 0);
                self.mega.spi.start(command, usize::from(rows) * size);
                Step::Reading(y)
            }
        }
    }

    fn piece_end(&self, y: u16) -> u16 {
        let rows = self.mega.rows();
        let fit = S::SIZE / rows.raw_size().max(1);
        (usize::from(y) + fit).min(rows.layout.height.into()) as u16
    }

    #[inline(never)]
    fn next_step(&mut self) -> Result<Step, Error> {
        Ok(match self.step {
            Step::Idle => {
                self.mega.check_buffer(self.grey.len(), 1)?;
                self.mega.prepare()?;
                self.mega.trigger()?;
                Step::Exposing
            }
            Step::Exposing if self.mega.has_picture()? => self.read_from(0),
            Step::Reading(first) if self.mega.spi.finish() => {
                // The bus goes on while these rows are converted.
                let (end, rows) = (self.piece_end(first), self.mega.rows());
                let next = self.read_from(end);
                let raw = self.mega.spi.finished().chunks_mut(rows.raw_size().max(1));
                (first..end)
                    .zip(raw)
                    .for_each(|(y, raw)| rows.put(y, raw, self.grey));
                next
            }
            step => step,
        })
    }

    fn advance(&mut self) {
        self.step = self
            .next_step()
            .unwrap_or_else(|error| Step::Ended(Err(error)));
    }
}

impl<S: Dma, D: DelayNs> Camera for Ahead<'_, S, D> {
    fn size(&self) -> (u16, u16) {
        self.mega.size()
    }

    fn capture(&mut self, grey: &mut [u8]) -> Result<(), Error> {
        self.mega.check_buffer(grey.len(), 1)?;
        let outcome = loop {
            self.advance();
            match self.step {
                Step::Ended(outcome) => break outcome,
                Step::Exposing if self.mega.wait(Error::Timeout).is_err() => {
                    break Err(Error::Timeout);
                }
                Step::Reading(_) => self.mega.delay.delay_us(NAP_US),
                _ => {}
            }
        };
        self.step = Step::Idle;
        self.mega.ended(outcome)?;
        let same = Some(&*self.grey).filter(|own| own.len() == grey.len());
        same.map(|own| grey.copy_from_slice(own)).proved();
        Ok(())
    }

    fn colour_layout(&self) -> Option<Layout> {
        self.mega.colour_layout()
    }

    fn capture_colour(&mut self, pixels: &mut [u8]) -> Result<(), Error> {
        self.discard();
        self.mega.capture_colour(pixels)
    }

    fn work_ahead(&mut self) {
        // A reset takes too long to be done on the side.
        if self.mega.is_ready() {
            self.advance();
        }
    }

    fn discard(&mut self) {
        match core::mem::replace(&mut self.step, Step::Idle) {
            Step::Reading(_) => while !self.mega.spi.finish() {},
            Step::Ended(outcome) => _ = self.mega.ended(outcome),
            _ => {}
        }
    }

    fn power_down(&mut self) -> Result<(), Error> {
        self.discard();
        self.mega.power_down()
    }
}
