//! The one place that tells front ends apart.

use super::codes::Codes;
use super::columns::{self, Filler, Meaning};
use super::draws::{self, Draws};
use super::signal::Stream;
use super::trunk::{Input, Listener, Machine, Source};
use crate::error::Error;
use crate::math::scratch::Arena;
use core::ops::Range;
use tinyvote_format::Reading;
use tinyvote_format::layout::columns::Columns;
use tinyvote_format::layout::front_end::FrontEnd;
use tinyvote_format::layout::signal::{Channel, Signal};
use tinyvote_format::layout::trunk::Trunk;
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::link::unpack;
use tinyvote_format::proved::{Proved, broken};

/// Whether `front_end` takes frames.
pub fn takes_frames(front_end: &FrontEnd<'_>) -> bool {
    match front_end {
        FrontEnd::Row(_) | FrontEnd::MarkedRow(..) | FrontEnd::Signal { .. } => false,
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

/// As [`trunk`], for a signal.
#[inline(always)]
fn signal<'a>(front_end: &FrontEnd<'a>) -> Option<Signal<'a>> {
    cfg!(feature = "signal")
        .then(|| front_end.signal())
        .flatten()
}

/// A front end with its memory. Each method turns one form of raw input into codes, or fails with
/// [`Error::WrongModel`] if the front end does not take that form.
pub struct Encoder<'a> {
    front_end: FrontEnd<'a>,
    /// The input last encoded.
    pub codes: Codes<'a>,
    /// The memory of the signal and then that of the trunk, as far as it has them.
    memory: &'a mut [u32],
}

impl<'a> Encoder<'a> {
    /// Takes from `arena` what `front_end` needs in order to feed `vote`.
    pub fn new(front_end: &FrontEnd<'a>, vote: &Vote<'_>, arena: &mut Arena<'a>) -> Self {
        let codes = Codes::new(vote, arena);
        let measure = &mut Arena::within(&mut []);
        if let Some(trunk) = trunk(front_end) {
            Machine::new(trunk, measure);
        }
        let memory = match stream_words(front_end) + measure.words() {
            0 => &mut [],
            words => arena.take(words),
        };
        #[cfg(feature = "conv")]
        let codes = match trunk(front_end).is_some_and(|trunk| trunk.is_headless()) {
            true => Codes {
                evidence: arena.take(vote.shape.classes),
                ..codes
            },
            false => codes,
        };
        Self {
            front_end: *front_end,
            codes,
            memory,
        }
    }

    /// Whatever the scratch held, every input is then missing, and none is half done.
    pub fn clear(&mut self) {
        self.codes.clear();
        if cfg!(any(feature = "conv", feature = "signal")) {
            self.memory.fill(0);
        }
    }

    /// Forgets the samples that are held.
    #[inline(always)]
    pub fn restart(&mut self) {
        match (signal(&self.front_end), &mut *self.memory) {
            (Some(signal), all) if signal.slices.is_some() => all.fill(0),
            (Some(_), [held, ..]) => *held = 0,
            _ => {}
        }
    }

    /// Keeps one `sample`. Returns whether a window or a slice is full, which [`window`](Self::window) must then encode.
    #[inline(always)]
    pub fn sample(&mut self, sample: impl ExactSizeIterator<Item = i32>) -> Result<bool, Error> {
        let (FrontEnd::Signal { section, .. }, true) = (&self.front_end, cfg!(feature = "signal"))
        else {
            return Err(Error::WrongModel);
        };
        let Some(signal) = Signal::inlet(section) else {
            return Ok(broken());
        };
        let memory = &mut *self.memory;
        Stream { signal, memory }.push(sample)
    }

    /// Encodes a full window, and shows `listener` the rows of any trunk. Returns a hash of its
    /// features, if they are the columns; or nothing for a slice that completes no window.
    ///
    /// It is inlined and its parts are not, since a trunk needs most of a small core's stack.
    #[inline(always)]
    pub fn window(&mut self, listener: Listener<'_>) -> Result<Option<i32>, Error> {
        let (front_end, codes) = (&self.front_end, &mut self.codes);
        let (stream, rest) = divided(front_end, self.memory);
        let FrontEnd::Signal { trunk: [_, ..], .. } = front_end else {
            return encode_features(front_end, stream, codes).map(Some);
        };
        let source = Source::Input(Input::Tensor(spectrogram(front_end, stream)));
        run_trunk(
            Parts {
                front_end,
                memory: rest,
                codes,
            },
            source,
            None,
            listener,
        )?;
        Ok(self.slide().then_some(0))
    }

    /// Makes a streaming trunk ready for the next slice. Returns whether a window is complete.
    #[cfg_attr(all(feature = "signal", feature = "conv"), inline(never))]
    fn slide(&mut self) -> bool {
        let signal = signal(&self.front_end).filter(|it| it.slices.is_some());
        let (Some(signal), Some(trunk)) = (signal, trunk(&self.front_end)) else {
            return true;
        };
        let (memory, rest) = divided(&self.front_end, self.memory);
        Machine::new(trunk, &mut Arena::within(rest)).slide();
        Stream { signal, memory }.count_slice()
    }

    /// Fills a window with noise whose loudness changes. `count` is of the samples so far.
    #[inline(never)]
    fn noise(&mut self, draws: &mut Draws, count: &mut u32) -> Result<(), Error> {
        let signal = signal(&self.front_end).ok_or(Error::WrongModel)?;
        loop {
            let quiet = 28 - *count / 32 % 13;
            *count += 1;
            let noise = |channel: Channel| {
                let kept = draws.draw() as i32 >> quiet;
                channel
                    .offset
                    .wrapping_add(kept.wrapping_shl(channel.shift.into()))
            };
            if self.sample(signal.channels().map(noise))? {
                return Ok(());
            }
        }
    }

    /// Encodes a row of `values` by `fill`, unless it has markers. Then each is made a `word`,
    /// which has this `meaning`.
    #[inline(always)]
    fn row<V: IntoIterator>(
        &mut self,
        values: V,
        fill: impl FnOnce(&mut Filler<'_>, V) -> Result<(), Error>,
        word: impl Fn(V::Item) -> u32,
        meaning: Meaning,
    ) -> Result<(), Error> {
        let (FrontEnd::Row(row) | FrontEnd::Picture { pixels: row, .. }) = &self.front_end else {
            return self.marked_row(&mut values.into_iter().map(word), meaning);
        };
        let outcome = fill(&mut Filler::new(row, &mut self.codes), values);
        self.codes.seal();
        outcome
    }

    /// Turns each marker among `words` into NaN, which every kernel takes as missing.
    #[cold]
    #[inline(never)]
    fn marked_row(
        &mut self,
        words: &mut dyn Iterator<Item = u32>,
        meaning: Meaning,
    ) -> Result<(), Error> {
        let FrontEnd::MarkedRow(row, markers) = &self.front_end else {
            return Err(Error::WrongModel);
        };
        let unmarked = |(column, word)| match markers.hold(column, word) {
            true => f32::NAN.to_bits(),
            false => word,
        };
        let words = words.enumerate().map(unmarked);
        let outcome = Filler::new(row, &mut self.codes).gathered(words, meaning);
        self.codes.seal();
        outcome
    }

    /// Encodes a row of readings.
    #[inline(always)]
    pub fn readings(&mut self, readings: impl Iterator<Item = Reading>) -> Result<(), Error> {
        self.row(
            readings,
            |row, readings| row.gathered(readings.map(columns::word), columns::reading),
            columns::word,
            columns::reading,
        )
    }

    /// One copy of [`readings`](Self::readings) for all the callers that are in no hurry.
    #[inline(never)]
    fn any_readings(&mut self, readings: &mut dyn Iterator<Item = Reading>) -> Result<(), Error> {
        self.readings(readings)
    }

    /// Encodes a row of `f32`.
    #[inline(always)]
    pub fn floats(&mut self, values: &[f32]) -> Result<(), Error> {
        self.row(
            values,
            |row, values| row.floats(values),
            |value| value.to_bits(),
            columns::float,
        )
    }

    /// Encodes a row as the link packs it. On a word, that takes the path of [`floats`](Self::floats).
    #[inline(always)]
    pub fn packed(&mut self, cells: &[[u8; 4]]) -> Result<(), Error> {
        match bytemuck::try_cast_slice(cells) {
            Ok(words) if cfg!(target_endian = "little") => {
                let meaning: Meaning = |word, _| unpack(word.to_le_bytes());
                self.row(
                    words,
                    |row, words| row.all_words(words, meaning),
                    |&word| word,
                    meaning,
                )
            }
            _ => self.any_readings(&mut cells.iter().copied().map(unpack)),
        }
    }

    /// Encodes a row of whole numbers. That of a nominal column is its category.
    #[inline(always)]
    pub fn integers(&mut self, values: impl Iterator<Item = i32>) -> Result<(), Error> {
        self.row(
            values,
            |row, values| row.integers(values),
            columns::whole,
            columns::float,
        )
    }

    /// As [`integers`](Self::integers), for bytes.
    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if let FrontEnd::Row(row) | FrontEnd::Picture { pixels: row, .. } = &self.front_end
            && columns::bytes(row, bytes, &mut self.codes).is_some()
        {
            return Ok(());
        }
        self.any_bytes(bytes)
    }

    #[inline(never)]
    fn any_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.integers(bytes.iter().map(|&byte| byte.into()))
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
            (FrontEnd::Row(_) | FrontEnd::MarkedRow(..) | FrontEnd::Signal { .. }, _)
            | (FrontEnd::Picture { .. }, Input::Tensor(_)) => Err(Error::WrongModel),
            (
                FrontEnd::Picture {
                    has_regions: true, ..
                }
                | FrontEnd::Trunk {
                    has_regions: true, ..
                },
                Input::Frame(frame),
            ) if cfg!(feature = "regions") && !frame.is_region => Err(Error::WholeFrame),
            (FrontEnd::Picture { width, height, .. }, Input::Frame(frame)) => self
                .integers(super::resize::grey(frame, width, height).map(i32::from))
                .map(|()| true),
            (FrontEnd::Trunk { .. }, _) => {
                self.through_trunk(Source::Input(input), budget, listener)
            }
        }
    }

    /// Encodes the next input of a self-test. Returns a hash of what a trunk or a signal made of it, or 0.
    pub fn drawn(&mut self, draws: &mut Draws) -> Result<i32, Error> {
        match self.front_end {
            FrontEnd::Row(row)
            | FrontEnd::MarkedRow(row, _)
            | FrontEnd::Picture { pixels: row, .. } => {
                let reading = |column| draws::reading(&column, draws.draw());
                self.any_readings(&mut row.columns.map(reading)).map(|()| 0)
            }
            FrontEnd::Trunk { .. } | FrontEnd::Signal { .. } => {
                let (mut hash, mut features, mut count) = (0, 0, 0);
                let add = |hash: i32, &value: &i8| hashed(hash, value.into());
                let listener = &mut |_, _, row: &[i8]| hash = row.iter().fold(hash, add);
                if !cfg!(feature = "signal") || matches!(self.front_end, FrontEnd::Trunk { .. }) {
                    self.through_trunk(Source::Draws(draws), None, Some(listener))?;
                    return Ok(hash);
                }
                // The second window is partly the first.
                self.restart();
                let mut windows = 0;
                while windows < 2 {
                    self.noise(draws, &mut count)?;
                    if let Some(own) = self.window(Some(listener))? {
                        (features, windows) = (hashed(features, own), windows + 1);
                    }
                }
                self.restart();
                Ok(hash ^ features)
            }
        }
    }

    #[inline(always)]
    fn through_trunk(
        &mut self,
        source: Source<'_>,
        budget: Option<u32>,
        listener: Listener<'_>,
    ) -> Result<bool, Error> {
        run_trunk(
            Parts {
                front_end: &self.front_end,
                memory: self.memory,
                codes: &mut self.codes,
            },
            source,
            budget,
            listener,
        )
    }

    /// What its trunk last made.
    pub fn outputs(&mut self) -> &[i8] {
        let (_, memory) = divided(&self.front_end, self.memory);
        match trunk(&self.front_end) {
            Some(trunk) => Machine::new(trunk, &mut Arena::within(memory)).outputs(),
            None => &[],
        }
    }

    /// Encodes each of these `patches` of its trunk's outputs, and gives `each` its place and operands.
    #[inline(never)]
    pub fn patches(&mut self, patches: Range<usize>, each: &mut dyn FnMut(usize, &[u8])) {
        let Some(trunk) = trunk(&self.front_end) else {
            return broken();
        };
        let outputs = Machine::new(trunk, &mut Arena::within(self.memory)).outputs();
        let size = usize::from(self.front_end.row().count);
        for patch in patches {
            let own = outputs.get(patch * size..(patch + 1) * size).proved();
            encode_outputs(&self.front_end, own, &mut self.codes)
                .ok()
                .proved();
            each(patch, self.codes.operands);
        }
    }

    /// Encodes the features that its signal has made elsewhere.
    pub fn measured(&mut self, values: &[f32]) -> Result<(), Error> {
        Filler::new(&self.front_end.row(), &mut self.codes).floats(values)?;
        self.codes.seal();
        Ok(())
    }

    /// The encoding of its columns.
    pub fn columns(&self) -> Columns<'a> {
        self.front_end.row().columns
    }

    /// Encodes what its trunk has made elsewhere.
    pub fn made(&mut self, outputs: &[i8]) -> Result<(), Error> {
        let trunk = trunk(&self.front_end).ok_or(Error::WrongModel)?;
        let (_, memory) = divided(&self.front_end, self.memory);
        Machine::new(trunk, &mut Arena::within(memory)).set_outputs(outputs)?;
        encode_outputs(&self.front_end, outputs, &mut self.codes)
    }
}

#[cfg_attr(feature = "signal", inline(never))]
fn stream_words(front_end: &FrontEnd<'_>) -> usize {
    signal(front_end).map_or(0, |signal| {
        Stream::words(&signal, trunk(front_end).is_some())
    })
}

/// An encoder's `memory` as that of its signal and that of its trunk.
#[inline(always)]
fn divided<'m>(front_end: &FrontEnd<'_>, memory: &'m mut [u32]) -> (&'m mut [u32], &'m mut [u32]) {
    memory
        .split_at_mut_checked(stream_words(front_end))
        .proved()
}

#[cfg_attr(feature = "signal", inline(never))]
fn encode_features(
    front_end: &FrontEnd<'_>,
    memory: &mut [u32],
    codes: &mut Codes<'_>,
) -> Result<i32, Error> {
    let signal = signal(front_end).ok_or(Error::WrongModel)?;
    let values = Stream { signal, memory }.features().iter().copied();
    Filler::new(&front_end.row(), codes).integers(values.clone())?;
    codes.seal();
    Ok(values.fold(0, hashed))
}

#[cfg_attr(feature = "signal", inline(never))]
fn spectrogram<'m>(front_end: &FrontEnd<'m>, memory: &'m mut [u32]) -> &'m [i8] {
    signal(front_end)
        .map(|signal| Stream { signal, memory }.spectrogram())
        .proved()
}

/// An encoder without the memory of its signal.
struct Parts<'e, 'a> {
    front_end: &'e FrontEnd<'a>,
    memory: &'e mut [u32],
    codes: &'e mut Codes<'a>,
}

#[cfg_attr(feature = "conv", inline(never))]
#[cfg_attr(not(feature = "conv"), inline(always))]
fn run_trunk(
    Parts {
        front_end,
        memory,
        codes,
    }: Parts<'_, '_>,
    source: Source<'_>,
    budget: Option<u32>,
    listener: Listener<'_>,
) -> Result<bool, Error> {
    let trunk = trunk(front_end).ok_or(Error::WrongModel)?;
    let mut machine = Machine::new(trunk, &mut Arena::within(memory));
    if budget.is_none() {
        machine.restart();
    }
    if !machine.advance(source, budget, listener)? {
        return Ok(false);
    }
    encode_outputs(front_end, machine.outputs(), codes).map(|()| true)
}

fn hashed(hash: i32, value: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(value)
}

#[cfg_attr(feature = "conv", inline(never))]
fn encode_outputs(
    front_end: &FrontEnd<'_>,
    outputs: &[i8],
    codes: &mut Codes<'_>,
) -> Result<(), Error> {
    // Of several patches this is the first, until a decision has found the worst.
    let row = front_end.row();
    let values = outputs.iter().take(row.count.into());
    Filler::new(&row, codes).integers(values.map(|&value| value.into()))?;
    codes.seal();
    #[cfg(feature = "conv")]
    Machine::weigh(
        trunk(front_end).ok_or(Error::WrongModel)?.ending,
        outputs,
        codes.evidence,
    );
    Ok(())
}
