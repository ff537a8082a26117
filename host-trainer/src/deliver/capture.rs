//! Saves what a device sees, under a label, in the layout that training reads.

use super::connection::Connection;
use super::recording::Recorded;
use super::sitting::{Files, Rows};
use crate::base::error::{Error, OptionFault, Result};
use crate::base::progress::Progress;
use crate::data::{CAPTURED, is_missing, pictures::Picture};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};
use tinyvote_firmware::device;

/// How long a stream is recorded for, unless that is said.
const RECORDING: Duration = Duration::from_secs(10);

/// What to capture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaptureOptions {
    /// How many frames or rows; 20 by default.
    pub count: usize,
    /// The least time from one to the next; none by default.
    pub interval: Duration,
    /// Frames in colour.
    pub colour: bool,
    /// Readings, also from a device that has a camera.
    pub readings: bool,
    /// Its stream of samples, for this long. A device that has nothing else is recorded for 10 s.
    pub seconds: Option<Duration>,
}

impl Default for CaptureOptions {
    fn default() -> Self {
        Self {
            count: 20,
            interval: Duration::ZERO,
            colour: false,
            readings: false,
            seconds: None,
        }
    }
}

/// Where the examples went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Captured {
    /// Into this folder, a PNG file each.
    Frames(PathBuf),
    /// Onto the end of this table, a row each.
    Readings(PathBuf),
    /// Into this folder, as a WAV file.
    Samples(PathBuf, Recorded),
}

#[doc(hidden)]
impl Connection {
    /// Adds examples of the class `label` to `folder`: frames as `LABEL/sitting-0001-000001.png`
    /// and so on, a stream as a WAV file of such a name, or readings as rows of `readings.csv`.
    /// None is replaced. Each call is a sitting with a number of its own, whose examples no split separates.
    pub fn capture(
        &mut self,
        folder: &Path,
        label: &str,
        options: &CaptureOptions,
        progress: &dyn Progress,
    ) -> Result<Captured> {
        let expected = "a name that a folder can have, of letters, digits, spaces and -_.+, that starts with a letter or digit, and that does not mean a missing value, as NA does";
        OptionFault::check(is_plain(label), "label", expected)?;
        if options.colour && options.readings {
            Err(OptionFault::Conflict("colour", "readings"))?;
        }
        let (class, table) = (folder.join(label), folder.join(CAPTURED.0));
        let record = |device: &mut Self, long| {
            Ok(Captured::Samples(
                class.clone(),
                device.record(&class, long, progress)?,
            ))
        };
        if let Some(long) = options.seconds {
            return record(self, long);
        }
        let (mut pictures, mut rows) = (Files::new(&class, "png"), Rows::new(&table, label));
        let mut frames = !options.readings;
        progress.begin("capturing", options.count);
        let mut last: Option<Instant> = None;
        for _ in 0..options.count {
            let first = last.is_none();
            let waited = last.map_or(Duration::MAX, |last| last.elapsed());
            thread::sleep(options.interval.saturating_sub(waited));
            last = Some(Instant::now());
            match frames.then(|| self.frame(options.colour)) {
                Some(Err(error))
                    if first && !options.colour && error.is_refusal(device::Error::NoCamera) =>
                {
                    frames = false;
                    let neither = |fault: Error| match fault.is_refusal(device::Error::NoSensors) {
                        true => error,
                        false => fault,
                    };
                    match self.readings() {
                        Err(fault) if fault.is_refusal(device::Error::NoSensors) => {
                            return record(self, RECORDING).map_err(neither);
                        }
                        readings => rows.add(&readings?)?,
                    }
                }
                Some(frame) => pictures.add(&frame?.png())?,
                None => rows.add(&self.readings()?)?,
            }
            progress.step();
        }
        Ok(match frames {
            true => Captured::Frames(class),
            false => Captured::Readings(table),
        })
    }

    /// Without colour there is no need to wait for a scan.
    fn frame(&mut self, colour: bool) -> Result<Picture> {
        match colour {
            true => Ok(self.look(true)?.picture),
            false => self.snapshot()?.into_picture(),
        }
    }
}

/// Whether `label` is the same text as a folder on any system and as a cell of any spreadsheet.
fn is_plain(label: &str) -> bool {
    label.starts_with(char::is_alphanumeric)
        && !label.ends_with([' ', '.'])
        && !is_missing(label)
        && label.len() <= 100
        && !label
            .contains(|c: char| c.is_control() || c.is_ascii_punctuation() && !"-_.+".contains(c))
}
