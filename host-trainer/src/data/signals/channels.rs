//! Which columns of many recordings are the channels of their signal.

use super::take::{Samples, Take};
use crate::base::error::{Error, ReadFault, Result, SignalFault, TableFault};
use crate::data::{names, note::Note};

/// Fails if a name to ignore is in none of the tables among `takes`.
pub(super) fn check_ignored(takes: &mut [Take]) -> Result<()> {
    let mut tables = Vec::from_iter(takes.iter_mut().filter(|take| !take.is_wav));
    let Some((first, others)) = tables.split_first_mut() else {
        return Ok(());
    };
    let name = |fault: &ReadFault| match fault {
        ReadFault::Table(TableFault::NoSuchColumn { name, .. }) => Some(name.clone()),
        _ => None,
    };
    let is_nowhere = |fault: &ReadFault| {
        (others.iter()).all(|take| take.unknown.iter().any(|other| name(other) == name(fault)))
    };
    let nowhere = first.unknown.drain(..).find(is_nowhere);
    nowhere.map_or(Ok(()), |fault| Err(Error::read(&first.path, fault)))
}

/// Fails if a table among WAV files is something else than their sound, such as a list of them.
pub(super) fn check_sound(takes: &[Take]) -> Result<()> {
    let is_sample = |value: &f32| value.is_nan() || f32::from(*value as i16) == *value;
    let is_stray =
        |take: &&Take| !take.others.is_empty() || !take.samples.values.iter().all(is_sample);
    let mut tables = takes.iter().filter(|take| !take.is_wav);
    match takes
        .iter()
        .any(|take| take.is_wav)
        .then(|| tables.find(is_stray))
        .flatten()
    {
        Some(take) => Err(Error::read(&take.path, SignalFault::NotSound)),
        None => Ok(()),
    }
}

fn place(take: &Take, name: &str) -> Option<usize> {
    let own = &take.samples.names;
    let exact = own.iter().position(|own| own == name);
    exact.or_else(|| {
        names::find_name(
            own,
            &Vec::from_iter(own.iter().map(|own| names::fold(own))),
            name,
        )
    })
}

/// The channels that any of `takes` has. One that never changes within a recording is a label or a
/// serial number, and one that always rises is a count. Those could give the answer away.
pub(super) fn choose(takes: &[Take], notes: &mut Vec<Note>) -> Vec<String> {
    let Samples {
        names, channels, ..
    } = &takes[0].samples;
    if names.is_empty() && *channels == 1 {
        return vec!["sound".into()];
    } else if names.is_empty() {
        return (1..=*channels)
            .map(|number| format!("channel{number}"))
            .collect();
    }
    let mut all = names.clone();
    for name in takes.iter().flat_map(|take| &take.samples.names) {
        if !all.contains(name)
            && !all
                .iter()
                .any(|known| names::fold(known) == names::fold(name))
        {
            all.push(name.clone());
        }
    }
    let varies = |name: &String| {
        let is_in =
            |take: &Take| place(take, name).is_some_and(|at| !take.counts(at) && take.varies(at));
        takes.iter().any(is_in)
    };
    all.retain(varies);
    let lacking = |name: &String| takes.iter().find(|take| take.empty.contains(name));
    let (full, holed): (Vec<_>, Vec<_>) = all.into_iter().partition(|name| lacking(name).is_none());
    if full.is_empty() {
        return names.clone();
    }
    notes.extend(holed.iter().filter_map(|name| {
        Some(Note::EmptyChannel(
            name.clone(),
            lacking(name)?.path.clone(),
        ))
    }));
    full
}

/// Where `take` has each of the channels `needed`, which are those of `others` or else of a model.
pub(super) fn places(
    take: &Take,
    needed: &[String],
    others: Option<&[Take]>,
) -> Result<Vec<usize>> {
    let Samples {
        names, channels, ..
    } = &take.samples;
    let named = needed.iter().map(|name| place(take, name).ok_or(name));
    let is_lone = *channels == 1 && take.empty.is_empty();
    let fault = match named.collect() {
        Ok(places) => return Ok(places),
        Err(_) if *channels == needed.len() && (names.is_empty() || is_lone) => {
            return Ok((0..*channels).collect());
        }
        Err(_) if names.is_empty() => SignalFault::Channels {
            found: *channels,
            needed: needed.into(),
            like: others.map(|takes| takes[0].path.clone()),
        },
        Err(channel) => SignalFault::Lacks {
            channel: channel.clone(),
            like: others.map(|takes| {
                let having = takes.iter().find(|take| place(take, channel).is_some());
                having.unwrap_or(&takes[0]).path.clone()
            }),
        },
    };
    Err(Error::read(&take.path, fault))
}
