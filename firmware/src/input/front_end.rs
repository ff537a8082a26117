//! The one place that tells front ends apart.

use super::codes::Codes;
use super::columns;
use super::draws::{self, Draws};
use super::frame::Frame;
use crate::error::Error;
use crate::math::scratch::Arena;
use tinyvote_format::Reading;
use tinyvote_format::layout::front_end::FrontEnd;
use tinyvote_format::layout::vote::Vote;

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

    /// Encodes a row of readings.
    pub fn readings(&mut self, readings: &mut dyn Iterator<Item = Reading>) -> Result<(), Error> {
        columns::encode(&self.front_end.row(), readings, &mut self.codes)
    }

    /// Encodes a frame.
    pub fn frame(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        match self.front_end {
            FrontEnd::Row(_) => Err(Error::WrongModel),
            FrontEnd::Picture { width, height, .. } => {
                let pixels = frame.resized(width, height);
                self.readings(&mut pixels.map(|grey| Reading::Number(grey.into())))
            }
        }
    }

    /// Encodes the next input of a self-test.
    pub fn drawn(&mut self, draws: &mut Draws) -> Result<(), Error> {
        match self.front_end {
            FrontEnd::Row(row) | FrontEnd::Picture { pixels: row, .. } => {
                let reading = |column| draws::reading(&column, draws.draw());
                self.readings(&mut row.columns.map(reading))
            }
        }
    }
}
