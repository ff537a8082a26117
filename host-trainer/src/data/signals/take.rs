//! One file of a signal, in its own units.

use super::clock::{self, Before};
use super::wav;
use crate::base::error::{ReadFault, SignalFault};
use crate::base::{file::has_ending, text::rounded};
use crate::data::note::{FileNote, Note};
use crate::data::table;
use std::ops::Range;
use std::path::{Path, PathBuf};
use tinyvote_format::limits;

/// The endings of WAV files, of tables, and of sound that must be converted.
pub(super) const ENDINGS: [&[&str]; 3] = [
    &["wav", "wave"],
    &["csv", "tsv"],
    &[
        "mp3", "m4a", "aac", "ogg", "opus", "flac", "aif", "aiff", "wma",
    ],
];

/// Rates that differ by no more than this share are the same: clocks drift.
const DRIFT: f32 = 0.05;
/// A counter rises in this share of its steps, and wraps in the rest. Fewer rows may do so by chance.
const RISING: f64 = 0.99;
const COUNTED_ROWS: usize = 20;
/// A channel is clipped if it has this many levels, and its last holds one sample in so many, and
/// so many times as many as the level before.
const CLIPPED_LEVELS: usize = 50;
const CLIPPED_ONE_IN: usize = 200;
const CLIPPED_PILE: usize = 8;

pub(super) fn is_same_rate(rate: f32, needed: f32) -> bool {
    (rate - needed).abs() <= DRIFT * needed
}

/// A recording that a program holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Samples {
    /// The names of its channels, or nothing if they are known by their order.
    pub names: Vec<String>,
    /// The values in a sample.
    pub channels: usize,
    /// Sample after sample. NaN is missing.
    pub values: Vec<f32>,
}

impl Samples {
    /// Samples of so many `channels`, which have no names.
    pub fn new(channels: usize, values: Vec<f32>) -> Self {
        Self {
            names: Vec::new(),
            channels,
            values,
        }
    }
}

/// A recording as it was read.
pub(crate) struct Take {
    pub path: PathBuf,
    pub samples: Samples,
    pub rate: Option<f32>,
    /// Whether it is a WAV file, whose numbers are 16-bit samples.
    pub is_wav: bool,
    /// The column that gave the rate.
    pub clock: Option<table::Clock>,
    /// The samples that follow a jump in time.
    pub jumps: Vec<usize>,
    /// The columns that are not channels.
    pub others: Vec<String>,
    /// Those of them that have no value.
    pub empty: Vec<String>,
    /// The error for each name to ignore that it does not have.
    pub unknown: Vec<ReadFault>,
    /// The name of its label column, if that was read, and the samples at which it changes.
    pub marks: Option<(String, Vec<table::Mark>)>,
    pub notes: Vec<Note>,
}

impl Take {
    /// The recording of `samples`, which is called by `path`.
    pub fn new(path: PathBuf, samples: Samples) -> Result<Self, ReadFault> {
        let Samples {
            names,
            channels,
            values,
        } = &samples;
        let is_named = names.is_empty() || names.len() == *channels;
        if !(1..=limits::CHANNELS).contains(channels) || !is_named || values.len() % channels != 0 {
            Err(SignalFault::ChannelCount(*channels))?;
        }
        Ok(Self {
            path,
            samples,
            rate: None,
            is_wav: false,
            clock: None,
            jumps: Vec::new(),
            others: Vec::new(),
            empty: Vec::new(),
            unknown: Vec::new(),
            marks: None,
            notes: Vec::new(),
        })
    }

    /// Reads a WAV file or a table, whose `columns` may have other roles.
    pub fn read(
        path: &Path,
        options: &table::Options,
        columns: (&table::Roles, table::LabelColumn<'_>),
    ) -> Result<Self, ReadFault> {
        if has_ending(path, ENDINGS[2]) {
            Err(SignalFault::Compressed)?;
        }
        if has_ending(path, ENDINGS[0]) {
            let sound = wav::read(path)?;
            return Ok(Self {
                rate: Some(sound.rate),
                is_wav: true,
                notes: sound.notes.iter().map(|note| note.on(path)).collect(),
                ..Self::new(path.into(), Samples::new(sound.channels, sound.values))?
            });
        }
        let table = table::channels(path, options, columns)?;
        let samples = Samples {
            channels: table.names.len(),
            names: table.names,
            values: table.values,
        };
        let named = |note| match note {
            Note::CutRow(_) => FileNote::CutSound.on(path),
            note => note,
        };
        let mut take = Self {
            others: table.others,
            empty: table.empty,
            unknown: table.unknown,
            marks: table.marks,
            notes: table.notes.into_iter().map(named).collect(),
            ..Self::new(path.into(), samples)?
        };
        if let Some((clock, times)) = table.times {
            take.keep_time(&times);
            take.clock = Some(clock);
        }
        Ok(take)
    }

    /// Finds the rate and the gaps from each sample's time, and puts missing samples for lost rows.
    fn keep_time(&mut self, times: &[f64]) {
        let (rate, before) = clock::read(times, &self.changes());
        let (channels, mut values) = (self.samples.channels, Vec::new());
        let mut marks = self.marks.iter_mut().flat_map(|it| &mut it.1).peekable();
        let before = [Before::Lost(0)].into_iter().chain(before);
        for (row, (sample, before)) in self.samples.values.chunks(channels).zip(before).enumerate()
        {
            match before {
                Before::Lost(lost) => values.resize(values.len() + lost * channels, f32::NAN),
                Before::Gap => self.jumps.push(values.len() / channels),
            }
            if let Some(mark) = marks.next_if(|mark| mark.first == row) {
                mark.first = values.len() / channels;
            }
            values.extend(sample);
        }
        (self.rate, self.samples.values) = (rate, values);
    }

    /// How far the channels move from each sample to the next, each in its own mean steps.
    fn changes(&self) -> Vec<f64> {
        let Samples {
            channels, values, ..
        } = &self.samples;
        let mut changes = vec![0.0; values.len() / channels];
        for index in (0..*channels).filter(|&index| !self.counts(index)) {
            let own = values.iter().skip(index).step_by(*channels);
            // `max` takes a missing value for no change.
            let steps = own
                .clone()
                .zip(own.skip(1))
                .map(|(a, b)| f64::from(b - a).abs().max(0.0));
            let total = steps.clone().sum::<f64>().max(f64::MIN_POSITIVE);
            changes
                .iter_mut()
                .zip(steps)
                .for_each(|(change, step)| *change += step / total);
        }
        changes
    }

    /// Settles a unit of time that was guessed, by the `rate` that is needed if one is known.
    pub fn settle_unit(&mut self, rate: Option<f32>) -> Result<(), SignalFault> {
        let (Some(clock), Some(own)) = (&mut self.clock, &mut self.rate) else {
            return Ok(());
        };
        let Some(guess) = clock.guess else {
            return Ok(());
        };
        let rates = table::UNITS
            .iter()
            .map(|unit| (unit, *own * (guess.seconds / unit.seconds) as f32));
        let mut fitting =
            rates.filter(|&(_, own)| rate.is_some_and(|rate| is_same_rate(own, rate)));
        match (fitting.next(), clock.ambiguous_step) {
            (Some((unit, rate)), _) => (clock.guess, *own) = (Some(unit), rate),
            (None, Some(step)) if rate.is_none() => Err(SignalFault::TimeUnit {
                column: clock.name.clone(),
                step: rounded(step, 3),
            })?,
            _ => {}
        }
        Ok(())
    }

    /// Whether a channel nearly always rises, as a counter or a clock does even if it wraps.
    pub fn counts(&self, index: usize) -> bool {
        let pairs = self.channel(index).zip(self.channel(index).skip(1));
        let (all, rises) = pairs.fold((0, 0), |(all, rises), (a, b)| {
            (all + 1, rises + usize::from(b > a))
        });
        all > COUNTED_ROWS && rises as f64 >= RISING * all as f64
    }

    /// The samples of each stretch with one label, or else all of them.
    pub fn stretches(&self) -> Vec<Range<usize>> {
        let firsts = self.marks.iter().flat_map(|it| &it.1).map(|it| it.first);
        let length = self.samples.values.len() / self.samples.channels;
        let edges = Vec::from_iter([0].into_iter().chain(firsts.skip(1)).chain([length]));
        edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Whether a channel changes within any of its stretches.
    pub fn varies(&self, index: usize) -> bool {
        self.stretches().into_iter().any(|stretch| {
            let mut values = self.channel_in(index, stretch);
            (values.next()).is_some_and(|first| values.any(|value| value != first))
        })
    }

    /// The values of one channel that are there.
    pub fn channel(&self, index: usize) -> impl Iterator<Item = f32> + Clone {
        self.channel_in(index, 0..self.samples.values.len() / self.samples.channels)
    }

    /// Those of them in a `stretch` of samples.
    pub fn channel_in(
        &self,
        index: usize,
        stretch: Range<usize>,
    ) -> impl Iterator<Item = f32> + Clone {
        let (channels, values) = (self.samples.channels, &self.samples.values);
        let all = values[channels * stretch.start..channels * stretch.end].iter();
        let all = all.skip(index).step_by(channels);
        all.copied().filter(|value| value.is_finite())
    }

    /// Whether a channel that has many levels is often at its highest or its lowest.
    pub fn clipping(&self) -> Option<Note> {
        let clips = |index: usize| {
            let mut values = Vec::from_iter(self.channel(index));
            values.sort_unstable_by(f32::total_cmp);
            let runs = Vec::from_iter(values.chunk_by(|a, b| a == b).map(<[f32]>::len));
            // A sine lingers near its peak too, but not at one value of many.
            let often = |end: usize, next: usize| {
                runs[end] > (values.len() / CLIPPED_ONE_IN).max(CLIPPED_PILE * runs[next])
            };
            runs.len() > CLIPPED_LEVELS && (often(0, 1) || often(runs.len() - 1, runs.len() - 2))
        };
        (0..self.samples.channels)
            .any(clips)
            .then(|| FileNote::Clipped.on(&self.path))
    }
}
