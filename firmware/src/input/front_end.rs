//! The one place that tells front ends apart.

use super::codes::Codes;
use super::columns::Filler;
use super::draws::{self, Draws};
use super::trunk::{Input, Listener, Machine, Source};
use crate::error::Error;
use crate::math::scratch::Arena;
use tinyvote_format::Reading;
use tinyvote_format::layout::front_end::FrontEnd;
use tinyvote_format::layout::trunk::Trunk;
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::link::unpack;

/// Whether `front_end` takes frames.
pub fn takes_frames(front_end: &FrontEnd<'_>) -> bool {
    match front_end {
        FrontEnd::Row(_) => false,
        FrontEnd::Picture { .. } => true,
        FrontEnd::Trunk { .. } => trunk(front_end).is_some_and(|trunk| trunk.takes_frames()),
    }
}

/// Whether `front_end` reads the colours of a frame.
pub fn takes_colour(front_end: &FrontEnd<'_>) -> bool {
    trunk(front_end).is_some_and(|trunk| trunk.takes_frames() && trunk.input().channels == 3)
}

/// Every way to a trunk's code leads through here, so that a build without trunks links none.
#[inline(always)]
fn trunk<'a>(front_end: &FrontEnd<'a>) -> Option<Trunk<'a>> {
    cfg!(feature = "conv").then(|| front_end.trunk()).flatten()
}

/// A front end with its memory. Each method turns one form of raw input into codes, or fails with
/// [`Error::WrongModel`] if the front end does not take that form.
pub struct Encoder<'a> {
    front_end: FrontEnd<'a>,
    /// The input last encoded.
    pub codes: Codes<'a>,
    /// The memory of the trunk, if there is one.
    memory: &'a mut [u32],
}

impl<'a> Encoder<'a> {
    /// Takes from `arena` what `front_end` needs in order to feed `vote`.
    pub fn new(front_end: &FrontEnd<'a>, vote: &Vote<'_>, arena: &mut Arena<'a>) -> Self {
        let mut encoder = Self {
            front_end: *front_end,
            codes: Codes::new(vote, arena),
            memory: &mut [],
        };
        if let Some(trunk) = trunk(front_end) {
            let measure = &mut Arena::within(&mut []);
            Machine::new(trunk, measure);
            encoder.memory = arena.take(measure.words());
            #[cfg(feature = "conv")]
            if trunk.is_headless() {
                encoder.codes.evidence = arena.take(vote.shape.classes);
            }
        }
        encoder
    }

    /// Whatever the scratch held, every input is then missing, and none is half done.
    pub fn clear(&mut self) {
        self.codes.clear();
        if cfg!(feature = "conv") {
            self.memory.fill(0);
        }
    }

    /// Encodes a row by `fill`.
    #[inline(always)]
    fn row(
        &mut self,
        fill: impl FnOnce(&mut Filler<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if cfg!(feature = "conv") && matches!(self.front_end, FrontEnd::Trunk { .. }) {
            return Err(Error::WrongModel);
        }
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

    /// Goes on encoding `input` for about `budget` multiplications, or without one encodes it all
    /// afresh. Returns whether it is done.
    #[inline(always)]
    pub fn advance(
        &mut self,
        input: Input<'_>,
        budget: Option<u32>,
        listener: Listener<'_>,
    ) -> Result<bool, Error> {
        match (self.front_end, input) {
            (FrontEnd::Row(_), _) | (FrontEnd::Picture { .. }, Input::Tensor(_)) => {
                Err(Error::WrongModel)
            }
            (FrontEnd::Picture { width, height, .. }, Input::Frame(frame)) => self
                .integers(frame.resized(width, height).map(i32::from))
                .map(|()| true),
            (FrontEnd::Trunk { .. }, _) => {
                self.through_trunk(Source::Input(input), budget, listener)
            }
        }
    }

    /// Encodes the next input of a self-test. Returns a hash of all that a trunk made of it, or 0.
    pub fn drawn(&mut self, draws: &mut Draws) -> Result<i32, Error> {
        match self.front_end {
            FrontEnd::Row(row) | FrontEnd::Picture { pixels: row, .. } => {
                let reading = |column| draws::reading(&column, draws.draw());
                self.any_readings(&mut row.columns.map(reading)).map(|()| 0)
            }
            FrontEnd::Trunk { .. } => {
                let mut hash = 0i32;
                let add = |hash: i32, &value: &i8| hash.wrapping_mul(31).wrapping_add(value.into());
                let listener = &mut |_, _, row: &[i8]| hash = row.iter().fold(hash, add);
                self.through_trunk(Source::Draws(draws), None, Some(listener))?;
                Ok(hash)
            }
        }
    }

    #[cfg_attr(feature = "conv", inline(never))]
    #[cfg_attr(not(feature = "conv"), inline(always))]
    fn through_trunk(
        &mut self,
        source: Source<'_>,
        budget: Option<u32>,
        listener: Listener<'_>,
    ) -> Result<bool, Error> {
        let trunk = trunk(&self.front_end).ok_or(Error::WrongModel)?;
        let mut machine = Machine::new(trunk, &mut Arena::within(self.memory));
        if budget.is_none() {
            machine.restart();
        }
        if !machine.advance(source, budget, listener)? {
            return Ok(false);
        }
        encode_outputs(&self.front_end, machine.outputs(), &mut self.codes).map(|()| true)
    }

    /// What its trunk last made.
    pub fn outputs(&mut self) -> &[i8] {
        match trunk(&self.front_end) {
            Some(trunk) => Machine::new(trunk, &mut Arena::within(self.memory)).outputs(),
            None => &[],
        }
    }

    /// Encodes what its trunk has made elsewhere.
    pub fn made(&mut self, outputs: &[i8]) -> Result<(), Error> {
        encode_outputs(&self.front_end, outputs, &mut self.codes)
    }
}

#[cfg_attr(feature = "conv", inline(never))]
fn encode_outputs(
    front_end: &FrontEnd<'_>,
    outputs: &[i8],
    codes: &mut Codes<'_>,
) -> Result<(), Error> {
    Filler::new(&front_end.row(), codes).integers(outputs.iter().map(|&value| value.into()))?;
    codes.seal();
    #[cfg(feature = "conv")]
    Machine::weigh(
        trunk(front_end).ok_or(Error::WrongModel)?.ending,
        outputs,
        codes.evidence,
    );
    Ok(())
}
