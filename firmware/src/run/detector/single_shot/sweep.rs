//! Runs the network down each level of a frame, a row at a time.

use super::candidates::Candidates;
use super::cells::{Cells, Decoded};
use super::decode;
use super::levels::{Level, Levels};
use crate::error::Error;
use crate::input::frame::{Frame, Rect};
use crate::input::trunk::{Bench, Input, Needs, Source, affordable, piece};
use crate::math::scratch::Arena;
use crate::run::detector::boxes::Detections;
use crate::run::detector::options::Options;
use core::ops::Range;
use tinyvote_format::layout::layer::Op;
use tinyvote_format::layout::single_shot::{Decoder, Output, SingleShot};
use tinyvote_format::proved::{Proved, broken};
use tinyvote_format::{Model, Score};

/// What a slice counts, in multiplications, for reading a pixel of the frame, and for comparing two boxes.
const READ_EFFORT: usize = 8;
const COMPARE_EFFORT: usize = 16;
/// The least side of a box, in eighths of a pixel. Less would round to nothing.
const LEAST_SIDE: u16 = 10;

/// Takes each row of an output, after its number.
pub type Rows<'r> = &'r mut dyn FnMut(usize, &[u8]);

/// A network with its memory, and how far it has come in one input.
pub(super) struct Pass<'a> {
    pub shot: SingleShot<'a>,
    bench: Bench<'a>,
    /// The turn that comes next, and the pixels of it that are done.
    place: (usize, usize),
    /// The first layer that is an output.
    first_output: usize,
}

/// Some rows that an output has just made. It is small, since it lies on the stack under every layer.
pub(super) struct Made {
    layer: usize,
    rows: Range<usize>,
}

/// Where [`Pass::advance`] stopped.
pub(super) enum Stop {
    Output(Made),
    Spent,
    End,
}

impl<'a> Pass<'a> {
    /// For inputs of these `sizes`.
    #[inline(never)]
    pub fn new(
        shot: SingleShot<'a>,
        sizes: &mut dyn Iterator<Item = (usize, usize)>,
        arena: &mut Arena<'a>,
    ) -> Self {
        let (mut needs, mut memory) = (Needs::default(), 0);
        for size in sizes {
            needs = shot.layers(size).fold(needs, Needs::with);
            memory = memory.max(shot.memory(size.0));
        }
        Self {
            bench: Bench::new(memory, needs, arena),
            place: (0, 0),
            first_output: shot.outputs().next().map_or(0, |first| first.layer.into()),
            shot,
        }
    }

    /// Goes on with an input of `size` until an output has made rows, or the `budget` is spent.
    /// A pixel of the input counts for `reading`.
    #[inline(never)]
    pub fn advance(
        &mut self,
        source: &mut Source<'_>,
        size: (usize, usize),
        reading: usize,
        budget: &mut usize,
    ) -> Stop {
        let (turn, done) = &mut self.place;
        while let Some((index, rows)) = self.shot.turn(turn, size.1) {
            // Borrowed where it lies, to keep one copy off the stack.
            let Some(layer) = &self.shot.layer(index, size) else {
                break;
            };
            let (width, channels) = (layer.output.size.width, layer.output.size.channels);
            let effort = match layer.op {
                Op::Input => reading,
                _ => channels.saturating_mul(layer.terms()),
            };
            while let at = rows.start * width + *done
                && at < rows.end * width
            {
                if *budget == 0 {
                    return Stop::Spent;
                }
                let left = affordable(layer, *budget).min(rows.end * width - at);
                let count = piece(layer, at, left, source, &mut self.bench);
                *done += count;
                *budget = budget.saturating_sub(count.saturating_mul(effort));
            }
            end_turn(turn, done);
            if index >= self.first_output && output_at(&self.shot, index).is_some() {
                return Stop::Output(Made { layer: index, rows });
            }
        }
        self.place = (0, 0);
        Stop::End
    }

    /// Gives `each` the rows that were `made` of an input of `size`. A grid goes as one, when it is whole.
    #[inline(never)]
    pub fn read(&self, Made { layer, rows }: &Made, size: (usize, usize), each: Rows<'_>) {
        let view = self.shot.view(*layer, size);
        let values =
            |start: usize, count: usize| self.bench.memory.get(start..start + count).proved();
        if !output_at(&self.shot, *layer).is_some_and(|output| output.decoder == Decoder::Grid) {
            (rows.clone()).for_each(|y| each(y, values(view.row(y), view.size.row())));
        } else if rows.end == view.size.height {
            each(0, values(view.offset, view.size.values()));
        }
    }
}

#[inline(never)]
fn output_at(shot: &SingleShot<'_>, layer: usize) -> Option<Output> {
    shot.outputs().find(|it| layer == usize::from(it.layer))
}

/// Out of line, since `bench` counts its calls to tell the layers apart in a trace.
#[inline(never)]
fn end_turn(turn: &mut usize, done: &mut usize) {
    (*turn, *done) = (*turn + 1, 0);
}

/// Turns the rows of outputs into candidates.
struct Finder<'a> {
    levels: Levels,
    candidates: Candidates<'a>,
    /// The least and greatest width of a box, in eighths of a pixel.
    widths: [u32; 2],
    objects: usize,
}

impl Finder<'_> {
    /// Takes row `y` of the output that the layer at `index` makes, and returns the effort.
    #[inline(never)]
    fn add_row(
        &mut self,
        shot: &SingleShot<'_>,
        (index, level): (usize, &Level),
        (y, values): (usize, &[u8]),
    ) -> usize {
        let Some(output) = output_at(shot, index) else {
            return broken();
        };
        let cells = Cells {
            values,
            y,
            size: shot.view(index, level.size).size,
            level: level.size,
            stride: shot.stride(index),
            objects: self.objects,
        };
        let mut effort = values.len();
        decode::row(&output.decoder, cells, &mut |found| {
            if let Some(rect) = self.place(&found, level) {
                effort += COMPARE_EFFORT * self.candidates.len();
                let overlap = shot.head.settings.overlap;
                self.candidates.add(rect, found.odds, found.class, overlap);
            }
        });
        effort
    }

    /// The part of a box that lies in the region, in eighths of the frame's pixels, if its size counts.
    fn place(&self, found: &Decoded, level: &Level) -> Option<Rect> {
        let region = self.levels.region;
        let span = |axis: usize, start: u16, whole: u16, side: usize| {
            // In sixteenths of the level's pixels, so that the product fits.
            let edge = |by: i32| {
                let at = (found.centre[axis].saturating_add(by) >> 4).max(0) as u32;
                (at.min(16 * side as u32) * u32::from(whole) / (2 * side as u32).max(1)) as u16
            };
            let half = found.size[axis] / 2;
            let (first, end) = (edge(-half), edge(half));
            (8 * start + first, end.saturating_sub(first))
        };
        let (x, width) = span(0, region.x, region.width, level.size.0);
        let (y, height) = span(1, region.y, region.height, level.size.1);
        let [across, down] = found.size.map(|side| (side >> 8).clamp(0, 0x7FFF) as u32);
        let [least, most] = level.sizes.map(|size| size * size);
        ((least..=most).contains(&(across * down))
            && (self.widths[0]..=self.widths[1]).contains(&u32::from(width))
            && width.min(height) >= LEAST_SIDE)
            .then_some(Rect {
                x,
                y,
                width,
                height,
            })
    }
}

/// A scan of frames of one size.
pub struct Sweep<'a> {
    pass: Pass<'a>,
    finder: Finder<'a>,
    size: (u16, u16),
    threshold: Score,
    level: usize,
}

impl<'a> Sweep<'a> {
    #[inline(always)]
    pub(crate) fn new(
        model: &Model<'a>,
        size: (u16, u16),
        options: &Options,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        let shot = model.single_shot().ok_or(Error::WrongModel)?;
        let levels = Levels::new(&shot.head.settings, size, options)?;
        let usual = Score::from_bits(shot.head.settings.threshold);
        Ok(Self {
            pass: Pass::new(shot, &mut levels.iter().map(|level| level.size), arena),
            finder: Finder {
                levels,
                candidates: Candidates::new(options.max_boxes, arena),
                // Give or take an eighth.
                widths: [
                    7 * u32::from(options.min_width),
                    9 * u32::from(options.max_width),
                ],
                objects: model.classes().count().saturating_sub(1),
            },
            size,
            threshold: options.threshold.unwrap_or(usual),
            level: 0,
        })
    }

    pub(crate) fn restart(&mut self) {
        (self.level, self.pass.place) = (0, (0, 0));
        self.finder.candidates.clear();
    }

    pub(crate) fn detect(&mut self, frame: &Frame<'_>) -> Result<Detections<'_>, Error> {
        self.restart();
        while !self.slice(frame, u32::MAX)? {}
        Ok(self.boxes(frame))
    }

    pub(crate) fn advance(
        &mut self,
        frame: &Frame<'_>,
        effort: u32,
    ) -> Result<Option<Detections<'_>>, Error> {
        Ok(self.slice(frame, effort)?.then(|| self.boxes(frame)))
    }

    /// Returns whether the scan is over.
    #[inline(never)]
    fn slice(&mut self, frame: &Frame<'_>, effort: u32) -> Result<bool, Error> {
        if frame.size() != self.size {
            let (width, height) = self.size;
            return Err(Error::FrameSize { width, height });
        }
        if (self.level, self.pass.place) == (0, (0, 0)) {
            self.restart();
        }
        let mut budget = effort.max(1) as usize;
        while let Some(level) = &self.finder.levels.get(self.level) {
            let part = self.finder.levels.source(frame, level);
            let pixels = usize::from(part.size().0) * usize::from(part.size().1);
            let reading = READ_EFFORT * (pixels / (level.size.0 * level.size.1).max(1)).max(1);
            let source = &mut Source::Input(Input::Frame(&part));
            match &self.pass.advance(source, level.size, reading, &mut budget) {
                Stop::Spent => return Ok(false),
                Stop::End => self.level += 1,
                Stop::Output(made) => self.pass.read(made, level.size, &mut |y, row| {
                    let effort =
                        (self.finder).add_row(&self.pass.shot, (made.layer, level), (y, row));
                    budget = budget.saturating_sub(effort);
                }),
            }
        }
        Ok(true)
    }

    fn boxes(&mut self, frame: &Frame<'_>) -> Detections<'_> {
        self.level = 0;
        let head = &self.pass.shot.head;
        let (verdicts, dropped) = self.finder.candidates.finish(head, frame, self.threshold);
        Detections::of(verdicts, dropped)
    }

    /// As [`detect`](Self::detect), but `network` stands in for the trunk, which has one output. It
    /// is given each level's source and size.
    pub(crate) fn detect_with(
        &mut self,
        frame: &Frame<'_>,
        mut network: impl FnMut(&Frame<'_>, (usize, usize), Rows<'_>),
    ) -> Detections<'_> {
        self.restart();
        let (levels, shot) = (self.finder.levels, &self.pass.shot);
        for (level, output) in levels
            .iter()
            .filter_map(|it| Some((it, shot.outputs().next()?)))
        {
            network(&levels.source(frame, &level), level.size, &mut |y, row| {
                self.finder
                    .add_row(shot, (output.layer.into(), &level), (y, row));
            });
        }
        self.boxes(frame)
    }
}
