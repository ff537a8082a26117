//! WAV files, on the scale of 16 bits.

use crate::base::error::{ReadFault, SignalFault};
use crate::data::{note::FileNote, table::CELLS};
use audioadapter_sample::readwrite::ReadSamples;
use audioadapter_sample::sample::{self, BytesSample, RawSample};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::{fs::File, iter, path::Path};
use waveadapter::{FmtChunk, WavError, header::read_wav_header};

/// The codes of the formats that are read.
const PCM: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const FULL_SCALE: f32 = 32768.0;
/// One float in this many may pass full scale, as after resampling. More are in another scale.
const OVERSHOOTS: usize = 100;

/// What a WAV file holds.
pub(super) struct Sound {
    pub rate: f32,
    pub channels: usize,
    /// Sample after sample.
    pub values: Vec<f32>,
    pub notes: Vec<FileNote>,
}

pub(super) fn read(path: &Path) -> Result<Sound, ReadFault> {
    let mut file = BufReader::new(File::open(path)?);
    let header = read_wav_header(&mut file).map_err(|error| match error {
        WavError::Io(_) => SignalFault::CutHeader,
        error => SignalFault::Wav(error.to_string()),
    })?;
    let (channels, frame) = (header.channels(), header.frame_bytes().max(1));
    let there = file
        .get_ref()
        .metadata()?
        .len()
        .saturating_sub(header.data_offset);
    if (there / frame as u64).saturating_mul(channels as u64) > CELLS as u64 {
        Err(SignalFault::TooLong(CELLS))?;
    }
    let (mut bytes, mut notes) = (Vec::new(), Vec::new());
    file.seek(SeekFrom::Start(header.data_offset))?;
    file.read_to_end(&mut bytes)?;
    let stated = header.data_length as usize;
    match bytes.get(stated..) {
        None => notes.push(FileNote::CutSound),
        Some(rest) if are_samples(rest, stated % 2) => notes.push(FileNote::Unclosed),
        Some(_) => bytes.truncate(stated),
    }
    bytes.truncate(bytes.len() / frame * frame);
    let mut values = decoded(&header.fmt, &bytes)?;
    let gain = gain(&values)?;
    notes.extend((gain > 1.0 && frame != 2 * channels).then_some(FileNote::Rescaled));
    for value in &mut values {
        *value = (*value * gain).round().clamp(-FULL_SCALE, FULL_SCALE - 1.0);
    }
    Ok(Sound {
        rate: header.sample_rate() as f32,
        channels,
        values,
        notes,
    })
}

/// Whether the `rest` of a file, after the samples that its header counts and perhaps a byte of
/// `padding`, is more samples: not a chunk, a tag, or space that was never written.
fn are_samples(rest: &[u8], padding: usize) -> bool {
    let is_chunk = |start: usize| match rest.get(start..).unwrap_or_default() {
        [b'I', b'D', b'3', ..] | [b'T', b'A', b'G', ..] => true,
        &[a, b, c, d, w, x, y, z, ..] => {
            [a, b, c, d].iter().all(|byte| (b' '..=b'~').contains(byte))
                && u32::from_le_bytes([w, x, y, z]) as usize <= rest.len()
        }
        _ => true,
    };
    !is_chunk(0) && !is_chunk(padding) && rest.iter().any(|&byte| byte != 0)
}

/// The samples, with full scale at one. Bits that do not fill their bytes are the top ones.
fn decoded(format: &FmtChunk, bytes: &[u8]) -> Result<Vec<f32>, SignalFault> {
    fn all<S: RawSample + BytesSample>(mut bytes: &[u8]) -> Vec<f32> {
        iter::from_fn(|| bytes.read_converted::<S, f32>().ok()).collect()
    }
    let extended = format
        .sub_format()
        .map(|guid| u16::from_le_bytes([guid[0], guid[1]]));
    let code = extended.unwrap_or(format.format_code);
    // `arecord` alone puts 24 bits in the low three of four bytes.
    let is_low = |word: &[u8]| word[3] == 0 || word[3] == 0xFF && word[2] >= 0x80;
    Ok(
        match (
            code,
            format.block_align.checked_div(format.channels).unwrap_or(0),
        ) {
            (PCM, 1) => all::<sample::U8>(bytes),
            (PCM, 2) => all::<sample::I16_LE>(bytes),
            (PCM, 3) => all::<sample::I24_LE>(bytes),
            (PCM, 4) if format.bits_per_sample == 24 && bytes.chunks_exact(4).all(is_low) => {
                all::<sample::I24_4RJ_LE>(bytes)
            }
            (PCM, 4) => all::<sample::I32_LE>(bytes),
            (FLOAT, 4) => all::<sample::F32_LE>(bytes),
            (FLOAT, 8) => all::<sample::F64_LE>(bytes),
            (A_LAW, 1) => all::<sample::ALAW>(bytes),
            (MU_LAW, 1) => all::<sample::MULAW>(bytes),
            (_, size) => Err(SignalFault::Wav(format!(
                "its samples are in format {code}, of {size} bytes"
            )))?,
        },
    )
}

/// What brings `values` to 16 bits. Floats may be 16-bit counts that were never scaled.
fn gain(values: &[f32]) -> Result<f32, SignalFault> {
    let peak = values.iter().fold(0.0, |peak, value| value.abs().max(peak));
    let overshoots = values.iter().filter(|value| value.abs() > 1.0).count();
    if overshoots > 0 && peak <= FULL_SCALE && values.iter().all(|value| value.fract() == 0.0) {
        Ok(1.0)
    } else if OVERSHOOTS * overshoots > values.len() || peak > 0.0 && peak * FULL_SCALE <= 0.5 {
        Err(SignalFault::Scale(peak))
    } else {
        Ok(FULL_SCALE)
    }
}
