//! Classifies rows of readings.

use crate::scan::{self, Frame};
use crate::scratch::Arena;
use crate::trace::{Silent, Step};
use crate::vote::Ballot;
use crate::{Error, encode, self_test};
use tinyvote_format::layout::columns::Columns;
use tinyvote_format::layout::self_test::SelfTest;
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::{Decision, Kind, Model, Reading};

/// The bytes of scratch that a [`Classifier`] for `model`, and its self-test, need.
///
/// The answer is the same on a PC and on a device, and holds at any alignment. For a detector it
/// covers the self-test alone: see [`Detector::scratch_size`](scan::Detector::scratch_size).
pub fn scratch_size(model: &Model<'_>) -> usize {
    match model.kind() {
        Kind::Detector { .. } => scan::self_test::scratch_size(model),
        _ => Classifier::scratch_size(model),
    }
}

/// Runs a model on rows of readings, in the caller's scratch.
pub struct Classifier<'a> {
    kind: Kind,
    test: SelfTest<'a>,
    columns: Columns<'a>,
    column_count: usize,
    vote: Vote<'a>,
    ballot: Ballot<'a>,
}

impl<'a> Classifier<'a> {
    /// As [`scratch_size`], for firmware that runs no detector and should not link one.
    pub fn scratch_size(model: &Model<'_>) -> usize {
        let mut arena = Arena::new(&mut []);
        Ballot::new(model.vote(), &mut arena);
        arena.needed()
    }

    /// Prepares to run `model`. `scratch` needs [`scratch_size`] bytes.
    pub fn new(model: &Model<'a>, scratch: &'a mut [u8]) -> Result<Self, Error> {
        if let Kind::Detector { .. } = model.kind() {
            return Err(Error::WrongModel);
        }
        let mut arena = Arena::new(scratch);
        let ballot = Ballot::new(model.vote(), &mut arena);
        arena.check()?;
        let (columns, column_count) = (model.encoding(), model.column_count());
        let mut classifier = Self {
            kind: model.kind(),
            test: model.self_test(),
            columns,
            column_count,
            vote: *model.vote(),
            ballot,
        };
        classifier.forget();
        Ok(classifier)
    }

    /// Classifies one row: a reading for each of the model's columns, in order.
    pub fn classify(&mut self, readings: &[Reading]) -> Result<Decision, Error> {
        self.encode(readings.iter().copied())?;
        Ok(self.decide())
    }

    /// Resizes `frame` and classifies it, if the model was trained on pictures.
    pub fn classify_frame(&mut self, frame: &Frame<'_>) -> Result<Decision, Error> {
        let Kind::Image { width, height } = self.kind else {
            return Err(Error::WrongModel);
        };
        let pixels = frame.resized(width, height);
        self.encode(pixels.map(|grey| Reading::Number(grey.into())))?;
        Ok(self.decide())
    }

    /// As [`self_test`](crate::self_test), for firmware that runs no detector and should not
    /// link one.
    pub fn self_test(&mut self) -> Result<(), Error> {
        let (test, columns) = (self.test, self.columns);
        self_test::compare(test, |draws| self_test::classify(self, columns, draws))
    }

    /// The first half of [`classify`](Self::classify), for readings that are not in a slice.
    pub fn encode(&mut self, readings: impl IntoIterator<Item = Reading>) -> Result<(), Error> {
        self.encode_each(&mut readings.into_iter())
    }

    fn encode_each(&mut self, readings: &mut dyn Iterator<Item = Reading>) -> Result<(), Error> {
        let mut features: &mut [i8] = bytemuck::cast_slice_mut(self.ballot.features);
        let mut slots = &mut *self.ballot.slots;
        let mut count = 0;
        for (column, reading) in self.columns.zip(&mut *readings) {
            let code = encode::code(&column, reading).ok_or(Error::WrongKind {
                column: count as u16,
            })?;
            if let Some(features) = features.split_off_mut(..column.features()) {
                encode::features(&column, code, features);
            }
            if let Some(slots) = slots.split_off_mut(..column.slots()) {
                encode::slots(&column, code, slots);
            }
            count += 1;
        }
        // Counting all of an endless iterator would never return.
        count += readings.take(usize::from(u16::MAX) - count).count();
        if count != self.column_count {
            return Err(Error::Readings {
                have: count as u16,
                need: self.column_count as u16,
            });
        }
        Ok(())
    }

    /// Clears whatever the scratch held, so that a decision before any row is well defined.
    fn forget(&mut self) {
        self.ballot.features.fill(0);
        self.ballot.slots.fill(u8::MAX);
    }

    /// The second half of [`classify`](Self::classify): decides on the row last encoded.
    #[inline(never)]
    pub fn decide(&mut self) -> Decision {
        self.ballot.decide(&self.vote, &mut Silent)
    }

    /// As [`decide`](Self::decide), showing `trace` each intermediate value.
    pub fn decide_traced(&mut self, mut trace: impl FnMut(Step<'_>)) -> Decision {
        let shape = self.vote.shape;
        if let Some(features) = bytemuck::cast_slice(self.ballot.features).get(..shape.features) {
            trace(Step::Features(features));
        }
        if let Some(slots) = self.ballot.slots.get(..shape.slots) {
            trace(Step::Slots(slots));
        }
        self.ballot.decide(&self.vote, &mut trace)
    }
}
