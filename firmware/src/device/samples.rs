//! A stream's samples, on their way to a PC that records them.

use super::{error::Error, work::split};
use crate::sensor::{Sample, Stream};
use tinyvote_format::limits::CHANNELS;
use tinyvote_format::link::{MAX_DATA, Reply};
use tinyvote_format::proved::Proved;

// A sample is taken before its width is known, so the first must always fit.
const _: () = assert!(2 * CHANNELS <= MAX_DATA);

/// As many of the samples that wait as one reply holds, clipped to 16 bits.
pub(super) fn take<'a>(stream: &mut dyn Stream, work: &'a mut [u8]) -> Result<Reply<'a>, Error> {
    let rate = stream.rate().ok_or(Error::NoSensors)?;
    let cells = split(work, MAX_DATA)?.0.as_chunks_mut::<2>().0;
    let (mut filled, mut channels, mut gap) = (0, 0, false);
    while filled + channels <= cells.len() {
        let sample = match stream.take() {
            Sample::Next(sample) => sample,
            other => {
                gap = matches!(other, Sample::Gap);
                break;
            }
        };
        if !(1..=CHANNELS).contains(&sample.len()) || filled > 0 && sample.len() != channels {
            return Err(Error::InputShape);
        }
        channels = sample.len();
        for (cell, &value) in cells.iter_mut().skip(filled).zip(sample) {
            *cell = (value.clamp(i16::MIN.into(), i16::MAX.into()) as i16).to_le_bytes();
        }
        filled += channels;
    }
    Ok(Reply::Samples {
        rate,
        channels: channels as u8,
        gap,
        values: cells.get(..filled).proved().as_flattened(),
    })
}
