//! Records a device's stream of samples, as WAV files.

use super::{connection::Connection, session::unexpected, sitting::Files};
use crate::base::error::{DeviceFault, OptionFault, Result};
use crate::base::progress::Progress;
use std::io::Cursor;
use std::path::Path;
use std::time::{Duration, Instant};
use tinyvote_firmware::device;
use tinyvote_format::link::{MAX_DATA, Reply, Request};
use waveadapter::{SampleFormat, WavSpec, WavWriter};

/// A recording is held in memory until it ends.
const LONGEST: Duration = Duration::from_secs(3600);
/// The most replies that are dropped as old at the start. A link that is slower than the stream never catches up.
const MOST_STALE: usize = 512;

/// What was recorded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recorded {
    /// The samples a second.
    pub rate: u32,
    /// How many were saved.
    pub samples: usize,
    /// How often the device lost some. Each gap starts another file.
    pub gaps: usize,
}

/// Samples that follow each other.
struct Run {
    rate: u32,
    /// The bytes of one, or zero while there is none.
    width: usize,
    bytes: Vec<u8>,
    ends_in_gap: bool,
}

impl Run {
    fn wav(&self) -> Vec<u8> {
        let spec = WavSpec::new(self.width / 2, self.rate as usize, SampleFormat::I16);
        let write = || {
            let mut writer = WavWriter::new(Cursor::new(Vec::new()), spec)?;
            writer.write_raw_interleaved(&self.bytes)?;
            writer.finalize()
        };
        write().expect("memory takes any write").into_inner()
    }
}

impl Connection {
    /// Saves what the device's stream takes from now on, for so `long`, in `folder`. What has come
    /// is saved even if the device then fails.
    pub(super) fn record(
        &mut self,
        folder: &Path,
        long: Duration,
        progress: &dyn Progress,
    ) -> Result<Recorded> {
        let expected = "more than 0 and at most 3600";
        OptionFault::check(!long.is_zero() && long <= LONGEST, "seconds", expected)?;
        let mut run = self.samples()?;
        for _ in 0..MOST_STALE {
            if run.bytes.len() + run.width <= MAX_DATA {
                break;
            }
            run = self.samples()?;
        }
        run.bytes.clear();
        let wanted = (long.as_secs_f64() * f64::from(run.rate)).ceil() as usize;
        let mut recorded = Recorded {
            rate: run.rate,
            samples: 0,
            gaps: 0,
        };
        let mut files = Files::new(folder, "wav");
        progress.begin("recording", wanted.div_ceil(run.rate as usize));
        while recorded.samples < wanted {
            let outcome = self.fill(&mut run, &mut recorded.samples, wanted, progress);
            if !run.bytes.is_empty() {
                files.add(&run.wav())?;
            }
            outcome?;
            recorded.gaps += usize::from(recorded.samples < wanted);
            run.bytes.clear();
        }
        Ok(recorded)
    }

    /// Adds to `run` and `count`, up to a gap or to the count that is `wanted`.
    fn fill(
        &mut self,
        run: &mut Run,
        count: &mut usize,
        wanted: usize,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (rate, mut heard) = (run.rate as usize, Instant::now());
        while *count < wanted {
            let next = self.samples()?;
            if let Some(arrived) = next.bytes.len().checked_div(next.width) {
                if next.rate != run.rate || ![0, next.width].contains(&run.width) {
                    return Err(unexpected());
                }
                let taken = arrived.min(wanted - *count);
                run.bytes.extend(&next.bytes[..taken * next.width]);
                (*count / rate..(*count + taken) / rate).for_each(|_| progress.step());
                (run.width, *count, heard) = (next.width, *count + taken, Instant::now());
            }
            if next.ends_in_gap && !run.bytes.is_empty() {
                break;
            } else if heard.elapsed() > self.session.patience.give_up {
                Err(DeviceFault::NoSamples(self.name().into()))?;
            }
        }
        Ok(())
    }

    /// The oldest samples that the device holds.
    fn samples(&mut self) -> Result<Run> {
        match self.session.ask(&Request::Samples) {
            Ok(Reply::Samples {
                rate: rate @ 1..,
                channels,
                gap,
                values,
            }) if values.len().is_multiple_of(2 * usize::from(channels)) => Ok(Run {
                rate,
                width: if values.is_empty() {
                    0
                } else {
                    2 * usize::from(channels)
                },
                bytes: values.into(),
                ends_in_gap: gap,
            }),
            Ok(_) => Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => {
                Err(self.session.refusal(device::Error::NoSensors))
            }
            Err(error) => Err(error),
        }
    }
}
