//! The one place that tells front ends apart.

use super::codes::Codes;
use super::columns::Filler;
use super::draws::{self, Draws};
use super::frame::Frame;
use crate::error::Error;
use crate::math::scratch::Arena;
use tinyvote_format::Reading;
use tinyvote_format::layout::front_end::FrontEnd;
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::link::unpack;

/// Whether `front_end` takes frames.
pub fn takes_frames(front_end: &FrontEnd<'_>) -> bool {
    match front_end {
        FrontEnd::Row(_) => false,
        FrontEnd::Picture { .. } => true,
    }
}

/// A front end with its memory. Each method turns one form of raw input into codes, or fails with
/// [`Error::WrongModel`] if the front end does not take that form.
pub struct Encoder<'a> {
    front_end: FrontEnd<'a>,
    /// The input last encoded.
    pub codes: Codes<'a>,
}

impl<'a> Encoder<'a> {
    /// Takes from `arena` what `front_end` needs in order to feed `vote`.
    pub fn new(front_end: &FrontEnd<'a>, vote: &Vote<'_>, arena: &mut Arena<'a>) -> Self {
        Self {
            front_end: *front_end,
            codes: Codes::new(vote, arena),
        }
    }

    /// Encodes a row by `fill`.
    #[inline(always)]
    fn row<T>(&mut self, fill: impl FnOnce(&mut Filler<'_>) -> T) -> T {
        let outcome = fill(&mut Filler::new(&self.front_end.row(), &mut self.codes));
        self.codes.seal();
        outcome
    }

    /// Encodes a row of readings.
    #[inline(always)]
    pub fn readings(&mut self, readings: impl Iterator<Item = Reading>) -> Result<(), Error> {
        self.row(|row| row.readings(readings))
    }

    /// One copy of [`readings`](Self::readings) for all the callers that are in no hurry.
    #[inline(never)]
    fn any_readings(&mut self, readings: &mut dyn Iterator<Item = Reading>) -> Result<(), Error> {
        self.readings(readings)
    }

    /// Encodes a row of `f32`.
    #[inline(always)]
    pub fn floats(&mut self, values: &[f32]) -> Result<(), Error> {
        self.row(|row| row.floats(values))
    }

    /// Encodes a row as the link packs it. On a word, that takes the path of [`floats`](Self::floats).
    #[inline(always)]
    pub fn packed(&mut self, cells: &[[u8; 4]]) -> Result<(), Error> {
        match bytemuck::try_cast_slice(cells) {
            Ok(words) if cfg!(target_endian = "little") => {
                self.row(|row| row.all_words(words, |word, _| unpack(word.to_le_bytes())))
            }
            _ => self.any_readings(&mut cells.iter().copied().map(unpack)),
        }
    }

    /// Encodes a row of whole numbers. That of a nominal column is its category.
    #[inline(always)]
    pub fn integers(&mut self, values: impl Iterator<Item = i32>) -> Result<(), Error> {
        self.row(|row| row.integers(values))
    }

    /// As [`integers`](Self::integers), for bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.row(|row| match row.bytes(bytes) {
            Some(()) => Ok(()),
            None => row.integers(bytes.iter().map(|&byte| byte.into())),
        })
    }

    /// Encodes a frame.
    pub fn frame(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        match self.front_end {
            FrontEnd::Row(_) => Err(Error::WrongModel),
            FrontEnd::Picture { width, height, .. } => {
                self.integers(frame.resized(width, height).map(i32::from))
            }
        }
    }

    /// Encodes the next input of a self-test.
    pub fn drawn(&mut self, draws: &mut Draws) -> Result<(), Error> {
        match self.front_end {
            FrontEnd::Row(row) | FrontEnd::Picture { pixels: row, .. } => {
                let reading = |column| draws::reading(&column, draws.draw());
                self.any_readings(&mut row.columns.map(reading))
            }
        }
    }
}
