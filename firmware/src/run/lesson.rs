//! Learning one more state of the ordinary, from what a classifier is given.

use super::classifier::Classifier;
use crate::error::Error;
use crate::infer::least_general::{blend, overshoot, push};
use crate::infer::novelty::anomaly_score;
use crate::infer::tail::{self, Tail};
use crate::math::scratch::Arena;
use core::slice;
use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::head::Grid;
use tinyvote_format::layout::learnt::{STATE_HEADER, state_header};
use tinyvote_format::link::Progress;
use tinyvote_format::proved::Proved;
use tinyvote_format::{Model, limits};

/// The boxes that examples are scored by. With more, few examples make each too small to say much.
const BOXES: usize = 8;
/// The first examples of a state are not counted, since there is next to nothing to score them by.
const UNSCORED: u32 = 8;
/// The fewest examples that a lesson is kept with.
pub const FEWEST_EXAMPLES: u32 = UNSCORED + tail::FEWEST;
/// It wants twice the examples that the rate has one alarm in, but between these counts.
const WANTED: (u32, u32) = (64, 1000);
/// The least threshold, which is half a spread: a sensor that stood still may yet move a little.
const LEAST_THRESHOLD: u32 = 2048;

/// What becomes of what a device knew before a lesson.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Learning {
    /// It stays ordinary, beside the new state. A device adds up to four.
    #[default]
    Add,
    /// Only the new state is ordinary.
    Afresh,
}

/// The places of a lesson's counters.
mod word {
    pub const MODEL_ID: usize = 0;
    pub const IS_AFRESH: usize = 1;
    pub const OPERANDS: usize = 2;
    pub const ONE_IN: usize = 3;
    /// The model's own threshold, and the least for the new state.
    pub const THRESHOLD: usize = 4;
    pub const FLOOR: usize = 5;
    /// The boxes in use. Unless each patch has its own, the last is the latest example.
    pub const BOXES: usize = 6;
    pub const EXAMPLES: usize = 7;
    /// The examples since the last that was quite new.
    pub const CALM: usize = 8;
    pub const COUNT: usize = 9;
}

/// Takes a model's inputs for ordinary, one at a time, in fixed memory and time. A
/// [store](crate::store::Store::keep) then keeps it beside the model.
///
/// ```
/// use tinyvote_firmware::store::{MappedFlash, Store};
/// use tinyvote_firmware::{Classifier, Error, Learning, Lesson};
///
/// fn learn(
///     store: &mut Store<impl MappedFlash>,
///     mut read: impl FnMut() -> [f32; 3],
///     scratch: &mut [u8],
///     memory: &mut [u8],
/// ) -> Result<(), Box<dyn std::error::Error>> {
///     let model = store.model().ok_or(Error::WrongModel)?;
///     let mut classifier = Classifier::new(&model, scratch)?;
///     let mut lesson = Lesson::new(&model, Learning::Add, memory)?;
///     while lesson.progress().wanted > 0 {
///         classifier.classify_floats(&read())?;
///         lesson.learn(&mut classifier)?;
///     }
///     Ok(store.keep(&lesson)?)
/// }
/// ```
pub struct Lesson<'a> {
    words: &'a mut [u32; word::COUNT],
    /// The distances since the examples last doubled but one, and since they last did. Earlier ones
    /// were from boxes that have grown since.
    tails: &'a mut [Tail; 2],
    /// The examples that each box was made of, unless the examples are patches.
    members: &'a mut [u8; MEMBERS],
    bounds: &'a mut [u8],
}

const MEMBERS: usize = (BOXES + 1).next_multiple_of(4);
const HEAD_WORDS: usize = word::COUNT + (2 * size_of::<Tail>() + MEMBERS) / 4;

fn places(grid: Grid) -> usize {
    if grid.is_placed {
        grid.count()
    } else {
        BOXES + 1
    }
}

impl<'a> Lesson<'a> {
    /// The bytes of memory that a lesson for `model` needs, at any alignment.
    pub fn memory_size(model: &Model<'_>) -> usize {
        let vote = model.vote();
        4 * HEAD_WORDS + (places(vote.head.grid()) * vote.shape.operands).next_multiple_of(4) + 3
    }

    /// Starts a lesson for `model`, which must find novelty. It needs the cargo feature `learn`.
    #[inline(never)]
    pub fn new(model: &Model<'_>, learning: Learning, memory: &'a mut [u8]) -> Result<Self, Error> {
        let (vote, grid) = (model.vote(), model.vote().head.grid());
        let own = vote.boxes().filter(|_| cfg!(feature = "learn"));
        let own = own.ok_or(Error::NotNovelty)?;
        if learning == Learning::Add && model.learnt_states() >= limits::STATES {
            return Err(Error::ManyStates);
        }
        let (have, need) = (memory.len() as u32, Self::memory_size(model) as u32);
        let lesson = Self::resume(memory).filter(|_| have >= need);
        let lesson = lesson.ok_or(Error::Scratch { have, need })?;
        (*lesson.words, *lesson.tails, *lesson.members) = ([0; _], [[0; _]; _], [0; _]);
        lesson.bounds.fill(MISSING);
        lesson.words[word::MODEL_ID] = model.id();
        lesson.words[word::IS_AFRESH] = (learning == Learning::Afresh).into();
        lesson.words[word::OPERANDS] = vote.shape.operands as u32;
        lesson.words[word::ONE_IN] = model.examples_an_alarm();
        lesson.words[word::THRESHOLD] = own.threshold;
        lesson.words[word::FLOOR] = LEAST_THRESHOLD;
        if grid.count() > 0 {
            // A short lesson shows one light and one batch, and training has allowed for others.
            lesson.words[word::FLOOR] = own.threshold;
        }
        if grid.is_placed {
            lesson.words[word::BOXES] = grid.count() as u32;
        }
        Ok(lesson)
    }

    /// The lesson that lies in `memory`, where it was started.
    #[inline(never)]
    pub(crate) fn resume(memory: &'a mut [u8]) -> Option<Self> {
        let size = memory.len().checked_sub(4 * HEAD_WORDS + 3)? & !3;
        let mut arena = Arena::new(memory);
        Some(Self {
            words: arena.take(word::COUNT).first_chunk_mut()?,
            tails: arena.take(2).first_chunk_mut()?,
            members: arena.take(MEMBERS).first_chunk_mut()?,
            bounds: arena.take(size),
        })
    }

    /// Takes the input that `classifier` last decided on. It must be for the lesson's model.
    #[inline(never)]
    pub fn learn(&mut self, classifier: &mut Classifier<'_>) -> Result<(), Error> {
        let (vote, used) = (&classifier.vote, self.words[word::BOXES] as usize);
        let (own, grid) = (vote.boxes().ok_or(Error::NotNovelty)?, vote.head.grid());
        let (size, most) = (vote.shape.operands, places(grid));
        let is_same = self.words[word::OPERANDS] as usize == size
            && self.words[word::THRESHOLD] == own.threshold
            && (used == most || used < most && !grid.is_placed);
        let all = self.bounds.get_mut(..most * size).filter(|_| is_same);
        let all = all.ok_or(Error::WrongModel)?;

        // The latest example is left out, since it shares samples or a moment with this one.
        let scored = used.saturating_sub((!grid.is_placed).into());
        let (boxes, mut distance) = (own.with(0, all.get(..scored * size).proved()), 0);
        classifier.each_example(&mut |patch, operands| {
            distance = anomaly_score(&boxes.at(grid, patch), operands, &mut [0]).max(distance);
        });
        let (mut used, seen) = (used, self.words[word::EXAMPLES].min(254) as u8);
        let members = self
            .members
            .get_mut(..if grid.count() > 0 { 0 } else { most });
        let members = members.proved();
        classifier.each_example(&mut |patch, operands| {
            let operands = operands.get(..size).proved();
            if !grid.is_placed {
                used = push(&own, (all, members), used, operands);
            }
            let at = if grid.is_placed { patch } else { used - 1 };
            let bounds = all.get_mut(at * size..(at + 1) * size).proved();
            // A patch's first column is its odds of a defect. Those count from what is usual, as in
            // training: a box around the highest would hide every faint defect.
            match (bounds, operands, own.each().next()) {
                ([low, high, filters @ ..], [_, odds, rest @ ..], _) if grid.is_placed => {
                    *low = 0;
                    blend(slice::from_mut(high), &[*odds], [seen, 1]);
                    overshoot(filters, rest);
                }
                ([low, high, ..], _, Some(&[_, usual, ..])) if grid.count() > 0 => {
                    (*low, *high) = (0, usual);
                }
                _ => {}
            }
        });
        // Categories have no order, so a box only says which it rules out.
        let mut latest = all.get_mut((used - 1) * size..used * size).proved();
        for column in classifier.encoder.columns() {
            let bounds = latest.split_off_mut(..column.operands()).proved();
            for bound in bounds.iter_mut().filter(|_| column.categories() > 0) {
                *bound = if *bound == MISSING {
                    MISSING
                } else {
                    1.min(*bound)
                };
            }
        }
        self.words[word::BOXES] = used as u32;
        self.count(distance);
        Ok(())
    }

    /// Counts an example that was at this `distance` before it was learnt.
    fn count(&mut self, distance: u32) {
        // What is quite new is another state, whose next examples will be near. Some of those always
        // count, so that a threshold which is far too low can rise.
        let calm = self.words[word::CALM];
        let is_new =
            calm >= FEWEST_EXAMPLES && self.threshold().is_some_and(|it| distance > 2 * it);
        let examples = self.words[word::EXAMPLES].saturating_add(1);
        if calm >= UNSCORED && !is_new {
            (self.tails.iter_mut()).for_each(|tail| tail::add(tail, distance));
        }
        if examples.is_power_of_two() && self.tails[1][0] >= tail::FEWEST {
            *self.tails = [self.tails[1], [0; _]];
        }
        self.words[word::EXAMPLES] = examples;
        self.words[word::CALM] = u32::from(!is_new) * calm.saturating_add(1);
    }

    fn threshold(&self) -> Option<u32> {
        let own = tail::threshold(&self.tails[0], self.words[word::ONE_IN])?;
        Some(own.max(self.words[word::FLOOR].min(1 << 24)))
    }

    /// How far it has come, and whether it has seen enough.
    pub fn progress(&self) -> Progress {
        let wanted = self.words[word::ONE_IN].saturating_mul(2);
        Progress {
            examples: self.words[word::EXAMPLES],
            wanted: (wanted.clamp(WANTED.0, WANTED.1)).saturating_sub(self.words[word::CALM]),
        }
    }

    /// The ID of its model.
    pub(crate) fn model_id(&self) -> u32 {
        self.words[word::MODEL_ID]
    }

    pub(crate) fn is_afresh(&self) -> bool {
        self.words[word::IS_AFRESH] != 0
    }

    /// The most bytes of a state that is learnt for `model`.
    pub(crate) fn state_size(model: &Model<'_>) -> usize {
        STATE_HEADER + places(model.vote().head.grid()) * model.vote().shape.operands
    }

    /// The header and the boxes of its state, unless it has too few examples. A bound that is
    /// [`MISSING`] has never had a reading, and stands for none.
    pub(crate) fn state(&self) -> Option<([u8; STATE_HEADER], &[u8])> {
        let above = self.threshold()?.wrapping_sub(self.words[word::THRESHOLD]);
        let boxes = self.words[word::BOXES];
        let size = boxes.checked_mul(self.words[word::OPERANDS])? as usize;
        let header = state_header(above.cast_signed(), boxes as u16);
        Some((header, self.bounds.get(..size)?))
    }
}

/// Gives the input that `classifier` last decided on to the lesson in `memory`, if that holds one.
#[cfg_attr(feature = "learn", inline(never))]
pub(crate) fn teach(memory: &mut [u8], classifier: &mut Classifier<'_>) -> Result<(), Error> {
    let lesson = cfg!(feature = "learn").then(|| Lesson::resume(memory));
    (lesson.flatten()).map_or(Ok(()), |mut lesson| lesson.learn(classifier))
}
