//! The simulator's board: its replayed sensors, or the camera application on replayed frames.

use super::replay::Film;
use crate::data::{Dataset, SITTING, pictures::FrameClock};
use embedded_hal::{delay::DelayNs, digital};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tinyvote_firmware::app::{App, Observer, Options};
use tinyvote_firmware::device::{Board, Error, Secret};

const NAME: &str = "sim";

/// Gives the next row of a table, if it has one, whenever it is asked for readings.
pub(super) struct Sensors {
    pub table: Option<Dataset>,
    pub shown: usize,
}

impl Board for Sensors {
    fn name(&self) -> &str {
        NAME
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        getrandom::fill(bytes).is_ok()
    }

    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), Error> {
        let table = self.table.as_ref().ok_or(Error::NoSensors)?;
        let row = self
            .shown
            .checked_rem(table.row_count())
            .ok_or(Error::NoSensors)?;
        for (column, &reading) in table.schema.columns.iter().zip(table.row(row)) {
            if column.name != SITTING {
                put(&column.name, reading);
            }
        }
        self.shown += 1;
        Ok(())
    }
}

/// The application's pin, sleep and board. Time stands still: a nap ends the run, so frames are
/// taken only when the PC asks for one.
#[derive(Clone, Default)]
pub(super) struct Still {
    napped: Arc<AtomicBool>,
    /// A timed replay's clock, and the frames that it has timed.
    clock: Option<FrameClock>,
    frames: usize,
}

pub(super) type Watcher = App<Film, Still, Still, Still>;

pub(super) fn watcher(film: Film) -> Watcher {
    let still = Still {
        clock: film.clock,
        ..Still::default()
    };
    let mut options = Options::default();
    // A recording may well repeat a frame exactly.
    options.presence.frozen_after = 0;
    if film.clock.is_some() {
        options.presence.settle = 0;
    }
    let app = App::new(film, still.clone(), still.clone(), still, options);
    app.expect("the default options are in range")
}

impl Board for Still {
    /// The PC plays a timed replay by asking for each of its own frames.
    fn shares(&self, secret: Secret) -> bool {
        self.clock.is_some() && secret == Secret::Snapshots
    }

    fn name(&self) -> &str {
        NAME
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        getrandom::fill(bytes).is_ok()
    }
}

impl Observer for Still {
    fn uptime(&mut self) -> Option<Duration> {
        self.frames += 1;
        Some(self.clock?.time(self.frames - 1))
    }

    fn keep_running(&mut self) -> bool {
        !self.napped.swap(false, Relaxed)
    }
}

impl DelayNs for Still {
    fn delay_ns(&mut self, _: u32) {
        self.napped.store(true, Relaxed);
    }
}

impl digital::ErrorType for Still {
    type Error = Infallible;
}

/// The PC reads the pin's level from each frame's state.
impl digital::OutputPin for Still {
    fn set_low(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
