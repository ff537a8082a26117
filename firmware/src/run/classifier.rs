//! A front end and a head, joined.

use super::map::Map;
use super::self_test;
use crate::error::Error;
use crate::infer::novelty;
use crate::infer::trace::{Silent, Step};
use crate::infer::vote::Ballot;
use crate::input::draws::Draws;
use crate::input::frame::Frame;
use crate::input::front_end::Encoder;
use crate::input::trunk::Input;
use crate::math::scratch::Arena;
use tinyvote_format::layout::head::MAX_DISTANCE;
use tinyvote_format::layout::self_test::SelfTest;
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::{Body, Decision, Model, Reading, Region, Score};

/// Runs a model on rows of readings, frames, tensors or a stream of samples, in the caller's scratch.
pub struct Classifier<'a> {
    test: SelfTest<'a>,
    pub(super) encoder: Encoder<'a>,
    pub(super) vote: Vote<'a>,
    ballot: Ballot<'a>,
}

impl<'a> Classifier<'a> {
    /// As [`scratch_size`](crate::scratch_size), for firmware that runs no detector and should not link one.
    pub fn scratch_size(model: &Model<'_>) -> usize {
        let mut arena = Arena::new(&mut []);
        if let Body::Classifier(front_end) = model.body() {
            Encoder::new(front_end, model.vote(), &mut arena);
        }
        Ballot::new(model.vote(), &mut arena);
        arena.needed()
    }

    /// Prepares to run `model`. `scratch` needs [`scratch_size`](crate::scratch_size) bytes.
    pub fn new(model: &Model<'a>, scratch: &'a mut [u8]) -> Result<Self, Error> {
        Self::lay_out(model, scratch, true)
    }

    /// As [`new`](Self::new), with the samples that the last classifier of `model` left in `scratch`.
    pub(crate) fn resume(model: &Model<'a>, scratch: &'a mut [u8]) -> Result<Self, Error> {
        Self::lay_out(model, scratch, false)
    }

    #[inline(always)]
    fn lay_out(model: &Model<'a>, scratch: &'a mut [u8], is_new: bool) -> Result<Self, Error> {
        let Body::Classifier(front_end) = model.body() else {
            return Err(Error::WrongModel);
        };
        let mut arena = Arena::new(scratch);
        let mut encoder = Encoder::new(front_end, model.vote(), &mut arena);
        let mut ballot = Ballot::new(model.vote(), &mut arena);
        arena.check()?;
        // Whatever the scratch held, a decision before any input is well defined.
        if is_new {
            encoder.clear();
            ballot.ranks(model.vote()).1.fill(0);
        }
        Ok(Self {
            test: model.self_test(),
            encoder,
            vote: *model.vote(),
            ballot,
        })
    }

    /// Classifies one row: a reading for each of the model's columns, in order.
    pub fn classify(&mut self, readings: &[Reading]) -> Result<Decision, Error> {
        self.encode(readings.iter().copied())?;
        Ok(self.decide())
    }

    /// Classifies one row of numbers where they lie, which is quicker than [`classify`](Self::classify).
    ///
    /// NaN is missing, as are a column's [markers](Model::markers). A nominal column's number is the index of its category, and one that no
    /// category has counts as missing.
    pub fn classify_floats(&mut self, values: &[f32]) -> Result<Decision, Error> {
        self.encoder.floats(values)?;
        Ok(self.decide())
    }

    /// Classifies one row of whole numbers, such as an ADC's counts: `u16`, `i16`, `i32` and the like.
    ///
    /// The answer is that of [`classify_floats`](Self::classify_floats) for the same numbers.
    pub fn classify_integers<T: Copy + Into<i32>>(
        &mut self,
        values: &[T],
    ) -> Result<Decision, Error> {
        self.encoder
            .integers(values.iter().map(|&value| value.into()))?;
        Ok(self.decide())
    }

    /// As [`classify_integers`](Self::classify_integers), and faster still for a model of bytes.
    pub fn classify_bytes(&mut self, bytes: &[u8]) -> Result<Decision, Error> {
        self.encoder.bytes(bytes)?;
        Ok(self.decide())
    }

    /// Resizes `frame` and classifies it, if the model was trained on pictures. A model with
    /// regions refuses a whole frame: see [`classify_region`](Self::classify_region).
    pub fn classify_frame(&mut self, frame: &Frame<'_>) -> Result<Decision, Error> {
        self.encoder.advance(Input::Frame(frame), None, None)?;
        Ok(self.decide())
    }

    /// Classifies one of the model's [regions](Model::regions) of `frame`. To do so in slices, give
    /// [`advance`](Self::advance) what [`Frame::region`] returns.
    ///
    /// ```
    /// use tinyvote_firmware::{Classifier, Error, Model, scan::Frame};
    ///
    /// fn read_meter(model: &Model, frame: &Frame, scratch: &mut [u8]) -> Result<u32, Error> {
    ///     let mut classifier = Classifier::new(model, scratch)?;
    ///     model.regions().try_fold(0, |reading, region| {
    ///         let digit = classifier.classify_region(frame, &region)?.class.0;
    ///         Ok(10 * reading + u32::from(digit))
    ///     })
    /// }
    /// ```
    pub fn classify_region(
        &mut self,
        frame: &Frame<'_>,
        region: &Region<'_>,
    ) -> Result<Decision, Error> {
        self.classify_frame(&frame.region(region)?)
    }

    /// Classifies the input tensor of a model that has a trunk: row by row, pixel by pixel, and
    /// channel by channel. An imported network takes it in its own order.
    pub fn classify_tensor(&mut self, values: &[i8]) -> Result<Decision, Error> {
        self.encoder.advance(Input::Tensor(values), None, None)?;
        Ok(self.decide())
    }

    /// Takes the next sample of a signal: a whole number for each channel, in order.
    ///
    /// Gives a decision when the first window is full, and then after each hop. That call does all
    /// the work of its window, and the others only keep their sample. A wake word's work is spread
    /// out: every 40 ms, one call does what is new.
    #[inline]
    pub fn push<T: Copy + Into<i32>>(&mut self, sample: &[T]) -> Result<Option<Decision>, Error> {
        let is_full = self.encode_sample(sample.iter().map(|&value| value.into()))?;
        Ok(is_full.then(|| self.decide()))
    }

    /// The first half of [`push`](Self::push). Returns whether there is a window to decide on.
    #[inline(always)]
    pub(crate) fn encode_sample(
        &mut self,
        sample: impl ExactSizeIterator<Item = i32>,
    ) -> Result<bool, Error> {
        match self.encoder.sample(sample)? {
            true => self.encoder.window(None).map(|made| made.is_some()),
            false => Ok(false),
        }
    }

    /// Forgets the samples that [`push`](Self::push) holds, as after a gap in the stream.
    pub fn restart(&mut self) {
        self.encoder.restart();
    }

    /// For a model that finds novelty: how far each column of the input last classified, or of its worst
    /// patch, lies outside the nearest box of ordinary examples. It is zero for a column that is in range.
    pub fn outside(&mut self) -> impl Iterator<Item = Score> {
        self.score_patches();
        let (columns, operands) = (self.encoder.columns(), &*self.encoder.codes.operands);
        let each = |boxes| {
            let bounds = self.ballot.nearest(&self.vote, operands).bounds;
            let mut parts = novelty::parts(&boxes, bounds, operands);
            columns.map(move |column| {
                let sum = (parts.by_ref().take(column.operands())).fold(0, u32::saturating_add);
                Score::from_bits(sum.min(MAX_DISTANCE) as i32)
            })
        };
        self.vote.boxes().map(each).into_iter().flatten()
    }

    /// For a model that scores [patches](Model::patches): where the frame last classified is novel.
    pub fn map(&mut self) -> Option<Map<'_>> {
        let grid = self.vote.head.grid();
        Map::new((grid.across, grid.down), self.ballot.ranks(&self.vote).1)
    }

    /// Scores each patch, if the model has any, and leaves the worst encoded for the vote.
    #[inline(always)]
    fn score_patches(&mut self) {
        if self.vote.head.grid().across > 0 {
            self.find_worst_patch();
        }
    }

    #[inline(never)]
    fn find_worst_patch(&mut self) {
        let (ranks, scores) = self.ballot.ranks(&self.vote);
        self.encoder
            .patches(0..scores.len(), &mut |patch, operands| {
                if let Some(score) = scores.get_mut(patch) {
                    *score = novelty::nearest(&self.vote, patch, operands, ranks).excess;
                }
            });
        let worst = novelty::worst(scores);
        self.encoder.patches(worst..worst + 1, &mut |_, _| {});
    }

    /// Gives `each` the operands of the input last classified, or the place and operands of each patch.
    pub(super) fn each_example(&mut self, each: &mut dyn FnMut(usize, &[u8])) {
        match self.vote.head.grid().count() {
            0 => each(0, self.encoder.codes.operands),
            count => self.encoder.patches(0..count, each),
        }
    }

    /// Classifies `input` in slices, so that a watchdog can be fed between them. Call it with the same
    /// input until it gives the decision; the call after that starts anew.
    ///
    /// A slice is about `budget` multiplications. It overshoots by at most four pixels of a
    /// convolution, or one row of another layer. A model without a trunk takes one slice, and the
    /// last slice also scores any patches.
    pub fn advance(&mut self, input: Input<'_>, budget: u32) -> Result<Option<Decision>, Error> {
        Ok(self
            .encoder
            .advance(input, Some(budget), None)?
            .then(|| self.decide()))
    }

    /// Classifies `input`, showing `trace` each row of each layer, and then what
    /// [`decide_traced`](Self::decide_traced) shows.
    pub fn classify_traced(
        &mut self,
        input: Input<'_>,
        mut trace: impl FnMut(Step<'_>),
    ) -> Result<Decision, Error> {
        let listener = &mut |layer, row, values: &[i8]| trace(Step::Layer { layer, row, values });
        self.encoder.advance(input, None, Some(listener))?;
        Ok(self.decide_traced(trace))
    }

    /// The outputs of the model's trunk for the input last classified; none without a trunk. Those
    /// of an imported network are what TensorFlow Lite gives.
    pub fn outputs(&mut self) -> &[i8] {
        self.encoder.outputs()
    }

    #[doc(hidden)]
    pub fn encode_outputs(&mut self, outputs: &[i8]) -> Result<(), Error> {
        self.encoder.made(outputs)
    }

    #[doc(hidden)]
    pub fn encode_features(&mut self, values: &[f32]) -> Result<(), Error> {
        self.encoder.measured(values)
    }

    /// As [`self_test`](crate::self_test), for firmware that runs no detector and should not
    /// link one. It forgets any samples that are held.
    pub fn self_test(&mut self) -> Result<(), Error> {
        self_test::compare(self.test, |draws| self.answer(draws))
    }

    /// The class and the bits of the score for the next input of a self-test. That is a test of the
    /// model as it was shipped, whatever a device has learnt since.
    pub(crate) fn answer(&mut self, draws: &mut Draws) -> Result<(u16, i32), Error> {
        let hash = self.encoder.drawn(draws)?;
        let learnt = core::mem::take(&mut self.vote.learnt);
        let decision = self.decide();
        self.vote.learnt = learnt;
        Ok((decision.class.0, decision.score.to_bits() ^ hash))
    }

    /// The first half of [`classify`](Self::classify), for readings that are not in a slice.
    pub fn encode(&mut self, readings: impl IntoIterator<Item = Reading>) -> Result<(), Error> {
        self.encoder.readings(readings.into_iter())
    }

    /// The same for a row as the link packs it.
    pub(crate) fn encode_packed(&mut self, cells: &[[u8; 4]]) -> Result<(), Error> {
        self.encoder.packed(cells)
    }

    /// The second half of [`classify`](Self::classify): decides on the row last encoded.
    #[inline(never)]
    pub fn decide(&mut self) -> Decision {
        self.score_patches();
        self.ballot
            .decide(&self.vote, &self.encoder.codes, &mut Silent)
    }

    /// As [`decide`](Self::decide), showing `trace` each intermediate value.
    pub fn decide_traced(&mut self, mut trace: impl FnMut(Step<'_>)) -> Decision {
        self.score_patches();
        let (shape, codes) = (self.vote.shape, &self.encoder.codes);
        // A form that the vote does not read is empty, and is not shown.
        if let Some(features) = bytemuck::cast_slice(codes.features).get(..shape.features) {
            trace(Step::Features(features));
        }
        if let Some(operands) = codes.operands.get(..shape.operands) {
            trace(Step::Slots(operands));
        }
        self.ballot
            .decide(&self.vote, &self.encoder.codes, &mut trace)
    }
}
