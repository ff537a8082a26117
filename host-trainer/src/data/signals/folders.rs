//! Many recordings as one signal: the same channels, the same rate, and whole numbers.

use super::recording::Recording;
use super::signal::{Signal, gain};
use super::take::{ENDINGS, Samples, Take, is_same_rate};
use super::{channels, labels, stereo};
use crate::base::error::{Error, OptionFault, Result, SignalFault};
use crate::base::file::has_ending;
use crate::data::note::{FileNote, Note};
use crate::data::table::{self, CELLS};
use crate::data::{classes::Listed, names, pictures::listing};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use tinyvote_format::layout::signal::Channel;

/// Up to this many missing samples in a row repeat the one before. More are a gap.
const HELD: usize = 3;
/// The most decimals that are kept, and the largest whole number that they may make, which an `f32` holds exactly.
const MOST_DECIMALS: u8 = 9;
const LARGEST_WHOLE: f64 = 4e6;
/// So many values may be glitches, if they lie this many times the range of the rest beyond it.
const GLITCHES: usize = 3;
const GLITCH_REACH: f64 = 20.0;

/// Recordings, their signal, and what the user should know of them.
pub(crate) type Gathered = (Vec<Arc<Recording>>, Signal, Vec<Note>);

fn is_recording(path: &Path) -> bool {
    ENDINGS.iter().any(|endings| has_ending(path, endings))
}

/// Whether `path` is a sound file, or a folder with more recordings than pictures.
pub(crate) fn holds_recordings(path: &Path) -> bool {
    if !path.is_dir() {
        return is_recording(path) && !has_ending(path, ENDINGS[1]);
    }
    listing::files(path, false).is_ok_and(|files| {
        files
            .others
            .iter()
            .filter(|file| is_recording(file))
            .count()
            > files.photos.len()
    })
}

/// `path` if it is a file, or else the recordings in and below that folder.
pub(crate) fn list(path: &Path) -> Result<Listed> {
    if !path.is_dir() {
        return Ok((vec![path.into()], Vec::new()));
    }
    let files = listing::files(path, true)?;
    let (found, mut others): (Vec<_>, Vec<_>) =
        files.photos.into_iter().partition(|it| is_recording(it));
    if found.is_empty() {
        return Err(Error::read(path, SignalFault::NoRecordings));
    }
    let labels = BTreeSet::from_iter(found.iter().filter_map(|it| labels::beside(it)));
    others.retain(|file| !labels.contains(file));
    let others = others.iter().map(|file| FileNote::NotARecording.on(file));
    Ok((found, Note::merged(others.chain(files.hidden))))
}

/// Reads the files at `paths`, whose `columns` may have other roles.
pub(crate) fn read(
    paths: &[PathBuf],
    options: &table::Options,
    columns: (&table::Roles, table::LabelColumn<'_>),
) -> Result<Vec<Take>> {
    let total = AtomicUsize::new(0);
    let read = |path: &PathBuf| {
        let check = |more: usize| match total.fetch_add(more, Ordering::Relaxed) + more > CELLS {
            true => Err(Error::read(path, SignalFault::TooLong(CELLS))),
            false => Ok(()),
        };
        check(0)?;
        let take = Take::read(path, options, columns).map_err(|fault| Error::read(path, fault))?;
        check(take.samples.values.len()).map(|()| take)
    };
    let takes = Vec::from_par_iter(paths.par_iter().map(read));
    let mut takes = takes.into_iter().collect::<Result<Vec<_>>>()?;
    channels::check_ignored(&mut takes)?;
    channels::check_sound(&takes)?;
    Ok(takes)
}

/// The recordings that a program holds, each called by its number.
pub(crate) fn held(all: Vec<Samples>) -> Result<Vec<Take>> {
    let take = |(index, samples): (usize, Samples)| {
        let name = PathBuf::from(format!("recording {}", index + 1));
        Take::new(name.clone(), samples).map_err(|fault| Error::read(&name, fault))
    };
    OptionFault::check(!all.is_empty(), "inputs", "one or more recordings")?;
    all.into_iter().enumerate().map(take).collect()
}

/// Makes `takes` one signal, which is that of a `model` if there is one. `rate` is that of the
/// files that are not WAV.
pub(crate) fn gather(
    mut takes: Vec<Take>,
    rate: Option<f32>,
    model: Option<&Signal>,
) -> Result<Gathered> {
    let is_sound = rate.is_none_or(|rate| rate.is_finite() && rate > 0.0);
    OptionFault::check(is_sound, "rate", "a number of samples a second above 0")?;
    for take in takes.iter_mut().filter(|_| rate.is_some()) {
        let own = take.rate.filter(|_| take.is_wav).or(rate);
        let expected = format_args!(
            "left out, or {}, as the WAV files say",
            own.unwrap_or_default()
        );
        OptionFault::check(own == rate, "rate", expected)?;
        take.rate = rate;
        take.others
            .extend(take.clock.take().map(|clock| clock.name));
    }
    // A file that says its unit or its rate speaks for those that do not.
    let is_sure = |take: &&Take| {
        take.clock
            .as_ref()
            .is_none_or(|clock| clock.ambiguous_step.is_none())
    };
    let known = model
        .and_then(Signal::rate)
        .or(takes.iter().filter(is_sure).find_map(|take| take.rate));
    for take in &mut takes {
        // A model without a rate has no use for one.
        take.rate = take
            .rate
            .filter(|_| model.is_none_or(|model| model.rate().is_some()) || take.clock.is_none());
        take.settle_unit(known)
            .map_err(|fault| Error::read(&take.path, fault))?;
    }
    stereo::settle(&mut takes, model.map(|model| model.channels.len()))?;
    let (rate, mut notes) = (common_rate(&takes, model)?, Vec::new());
    let mut others = BTreeSet::from_iter(takes.iter().flat_map(|take| take.others.clone()));
    let names = match model {
        Some(model) => model.channels().map(|(name, _)| name.into()).collect(),
        None => channels::choose(&takes, &mut notes),
    };
    let alike = model.is_none().then_some(&takes[..]);
    let places = takes
        .iter()
        .map(|take| channels::places(take, &names, alike))
        .collect::<Result<Vec<_>>>()?;
    let signal = model.cloned().unwrap_or_else(|| {
        let values = |at: usize| {
            takes
                .iter()
                .zip(&places)
                .flat_map(move |(take, own)| take.channel(own[at]))
        };
        let are_wav = takes.iter().all(|take| take.is_wav);
        let fit = |at: usize| {
            if are_wav {
                Channel::default()
            } else {
                fit(values(at))
            }
        };
        Signal::new(rate, names.iter().cloned().zip((0..).map(fit)).collect())
    });
    if model.is_none() {
        others.extend(takes.iter().flat_map(|take| take.samples.names.clone()));
        others.retain(|name| !takes.iter().any(|take| take.empty.contains(name)));
        others.retain(|name| {
            !names
                .iter()
                .any(|own| names::fold(own) == names::fold(name))
        });
        notes.extend((!others.is_empty()).then(|| Note::NotChannels(others.into_iter().collect())));
        let clock = takes.iter().find_map(|take| take.clock.as_ref());
        notes.extend(clock.zip(rate).map(|(clock, rate)| {
            Note::TimeColumn(clock.name.clone(), clock.guess.map(|unit| unit.name), rate)
        }));
        notes.extend(rate.is_none().then_some(Note::NoRate));
    }
    let whole = |(take, places): (Take, Vec<usize>)| whole(take, &places, &signal);
    let mut recordings = Vec::new();
    for made in takes
        .into_par_iter()
        .zip(places)
        .map(whole)
        .collect::<Vec<_>>()
    {
        let (recording, said) = made?;
        recordings.push(Arc::new(recording));
        for note in said {
            notes.extend((!notes.contains(&note)).then_some(note));
            notes = Note::merged(notes);
        }
    }
    Ok((recordings, signal, notes))
}

/// The model's rate, or else the middle one of `takes`, none of which may be far from it.
fn common_rate(takes: &[Take], model: Option<&Signal>) -> Result<Option<f32>> {
    let mut rated = Vec::from_iter(
        takes
            .iter()
            .filter_map(|take| Some((take.rate?, &take.path))),
    );
    rated.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (needed, like) = match (model.and_then(Signal::rate), rated.get(rated.len() / 2)) {
        (Some(rate), _) => (rate, None),
        (None, Some(&(rate, path))) => (rate, Some(path.clone())),
        (None, None) => return Ok(None),
    };
    match rated.iter().find(|(rate, _)| !is_same_rate(*rate, needed)) {
        Some(&(found, path)) => Err(Error::read(
            path,
            SignalFault::Rate {
                found,
                needed,
                like,
            },
        )),
        None => Ok(Some(needed)),
    }
}

/// The least and the greatest of `values`, but for a few glitches far beyond all the others.
fn range(values: impl Iterator<Item = f32> + Clone) -> (f64, f64) {
    let mut all = Vec::from_iter(values.clone());
    let (few, last) = (
        (GLITCHES + all.len() / 50_000).min(all.len() / 100),
        all.len().saturating_sub(1),
    );
    if all.is_empty() {
        return (0.0, 0.0);
    }
    let [low, high] = [few, last - few]
        .map(|rank| f64::from(*all.select_nth_unstable_by(rank, f32::total_cmp).1));
    let reach = if low < high {
        GLITCH_REACH * (high - low)
    } else {
        f64::MAX
    };
    let near = values
        .map(f64::from)
        .filter(|value| (low - reach..=high + reach).contains(value));
    near.fold((low, high), |(low, high), value| {
        (low.min(value), high.max(value))
    })
}

/// Keeps all the decimals of `values`, within reason, and leaves room for twice their range.
fn fit(values: impl Iterator<Item = f32> + Clone) -> Channel {
    let (low, high) = range(values.clone());
    let is_enough = |&decimals: &u8| {
        let gain = gain(decimals);
        let is_whole = |value: f32| ((f64::from(value) * gain).round() / gain) as f32 == value;
        10.0 * gain * high.max(-low) > LARGEST_WHOLE || values.clone().all(is_whole)
    };
    let decimals = (0..MOST_DECIMALS).find(is_enough).unwrap_or(MOST_DECIMALS);
    let [low, high] = [low, high].map(|end| (end * gain(decimals)).round() as i32);
    let shift = (high.abs_diff(low) >> 14).checked_ilog2().unwrap_or(0) as u8;
    Channel {
        offset: i32::midpoint(low, high),
        shift,
        decimals,
    }
}

/// The channels at `places` of `take` as a device is given them, with its gaps found.
fn whole(take: Take, places: &[usize], signal: &Signal) -> Result<(Recording, Vec<Note>)> {
    let channels = places.len();
    let gains = Vec::from_iter(signal.channels().map(|(_, gain)| gain));
    let (mut values, mut runs) = (Vec::new(), Vec::<std::ops::Range<usize>>::new());
    let (mut last, mut missed) = (vec![0; channels], vec![HELD; channels]);
    let (mut held, mut beyond) = (false, false);
    for (at, sample) in take
        .samples
        .values
        .chunks(take.samples.channels)
        .enumerate()
    {
        for (index, (_, channel)) in signal.channels.iter().enumerate() {
            let value = f64::from(sample[places[index]]) * gains[index];
            missed[index] = if value.is_finite() {
                0
            } else {
                missed[index] + 1
            };
            if value.is_finite() {
                last[index] = value.round() as i32;
                let apart =
                    (i64::from(last[index]) - i64::from(channel.offset)) >> (channel.shift & 31);
                beyond |= apart != i64::from(channel.kept(last[index]));
            }
        }
        values.extend(&last);
        let worst = missed.iter().copied().max().unwrap_or(0);
        held |= (1..=HELD).contains(&worst);
        match runs.last_mut() {
            _ if worst > HELD => {}
            Some(run) if run.end == at && take.jumps.binary_search(&at).is_err() => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    if runs.is_empty() {
        return Err(Error::read(&take.path, SignalFault::Empty));
    }
    let found = [
        (runs.len() > 1, FileNote::Gaps),
        (held, FileNote::Held),
        (beyond, FileNote::Beyond),
    ];
    let found = found.iter().filter(|it| it.0).map(|it| it.1.on(&take.path));
    let notes = Vec::from_iter(
        found
            .chain(take.clipping())
            .chain(take.notes.iter().cloned()),
    );
    Ok((
        Recording {
            path: take.path,
            channels,
            start: 0,
            values,
            runs,
        },
        notes,
    ))
}
