//! WAV files, on the scale of 16 bits.

use crate::base::error::{ReadFault, SignalFault};
use crate::data::{note::FileNote, table::CELLS};
use audioadapter_buffers::direct::InterleavedSlice;
use std::{fs::File, io::BufReader, path::Path};
use waveadapter::{SampleFormat, WavError, WavReader};

/// What a WAV file holds.
pub(super) struct Sound {
    pub rate: f32,
    pub channels: usize,
    /// Sample after sample.
    pub values: Vec<f32>,
    pub notes: Vec<FileNote>,
}

pub(super) fn read(path: &Path) -> Result<Sound, ReadFault> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let refused = |error| match error {
        WavError::Io(_) => SignalFault::CutHeader,
        error => SignalFault::Wav(error.to_string()),
    };
    let mut reader = WavReader::new(BufReader::new(file)).map_err(refused)?;
    let (header, mut channels) = (reader.params(), reader.channels());
    let there = size.saturating_sub(header.data_offset) / header.frame_bytes().max(1) as u64;
    let count = reader.frames().min(there as usize);
    if count == 0 && there > 0 {
        Err(SignalFault::Unfinished)?;
    } else if count * channels > CELLS {
        Err(SignalFault::TooLong(CELLS))?;
    }
    let mut values = vec![0.0f32; count * channels];
    let buffer = InterleavedSlice::new_mut(&mut values, channels, count);
    reader
        .read_into_float(&mut buffer.expect("it has that size"))
        .map_err(refused)?;
    let notes = [
        (count < reader.frames(), FileNote::CutSound),
        (channels == 2, FileNote::Stereo),
        (
            reader.sample_format() != Some(SampleFormat::I16),
            FileNote::Rescaled,
        ),
        (
            values.iter().any(|value| value.abs() > 1.0),
            FileNote::TooLoud,
        ),
    ];
    if channels == 2 {
        let mixed = |&[left, right]: &[f32; 2]| (left + right) / 2.0;
        (values, channels) = (values.as_chunks().0.iter().map(mixed).collect(), 1);
    }
    for value in &mut values {
        *value = (*value * 32768.0).round().clamp(-32768.0, 32767.0);
    }
    Ok(Sound {
        rate: reader.sample_rate() as f32,
        channels,
        values,
        notes: notes.iter().filter(|it| it.0).map(|it| it.1).collect(),
    })
}
