//! Recordings as examples: whole for training, and as windows for a model.

use super::dataset::{Column, Dataset};
use super::examples::{Examples, FrontEnd, Origins};
use super::note::{FileNote, Note};
use super::signals::{Recording, Signal, Window, folders::Gathered};
use super::table::{CELLS, ROWS};
use super::{order::Order, ties::MOSTLY};
use crate::base::error::{Error, Result, SignalFault};
use std::{collections::BTreeMap, sync::Arc};

/// A stretch that is cut from a recording has at least so many samples, and lasts a second.
const SHORTEST_STRETCH: usize = 128;
/// To a wake word's model, a recording of fewer windows is a clip, whose word may end before its
/// first window does.
const CLIP_WINDOWS: usize = 3;

/// The samples in the shortest stretch of `signal`.
pub(super) fn shortest_stretch(signal: &Signal) -> usize {
    SHORTEST_STRETCH.max(signal.rate().unwrap_or(0.0) as usize)
}

impl Examples {
    /// A row for each recording, with the labels of `labelled`.
    pub(super) fn of_recordings(
        mut labelled: Dataset,
        (recordings, signal, notes): Gathered,
    ) -> Self {
        labelled.schema.columns = vec![Column::numeric("samples")];
        labelled.cells = recordings.iter().map(|it| it.longest() as f32).collect();
        Self {
            front_end: FrontEnd::Signal(signal),
            origins: Origins::Recordings(recordings),
            notes,
            ..labelled.into()
        }
    }

    /// The recordings, if each row is a whole one.
    pub(crate) fn recordings(&self) -> Option<(&[Arc<Recording>], &Signal)> {
        match &self.origins {
            Origins::Recordings(recordings) => Some((recordings, self.front_end.signal()?)),
            _ => None,
        }
    }

    /// The same recordings, with each that is most of its class cut into up to `count` stretches,
    /// so that some can be held out. They stay one group, and no window spans two.
    pub(crate) fn with_lone_recordings_cut(&self, count: usize) -> Option<Self> {
        let (recordings, signal) = self.recordings()?;
        let classes = match self.dataset.targets.values() {
            Some(values) => Vec::from_iter(values.iter().map(|value| value.to_bits())),
            None => Vec::from_iter(
                self.dataset
                    .targets
                    .strata(recordings.len())
                    .into_iter()
                    .map(u32::from),
            ),
        };
        let mut totals = BTreeMap::<u32, usize>::new();
        for (&class, recording) in classes.iter().zip(recordings) {
            *totals.entry(class).or_default() += recording.length();
        }
        // Many values are a scale, on which each is learnt from its neighbours.
        let is_scale = self.dataset.targets.values().is_some() && totals.len() > count;
        let shortest = shortest_stretch(signal);
        let (mut owners, mut stretches) = (Vec::new(), Vec::new());
        for (owner, recording) in recordings.iter().enumerate() {
            let is_lone =
                !is_scale && recording.length() as f64 > MOSTLY * totals[&classes[owner]] as f64;
            match count.min(recording.length() / shortest) {
                parts if is_lone && parts > 1 => {
                    stretches.extend(recording.cut(parts).map(Arc::new))
                }
                _ => stretches.push(Arc::clone(recording)),
            }
            owners.resize(stretches.len(), owner);
        }
        if stretches.len() == recordings.len() {
            return None;
        }
        let mut labelled = self.dataset.clone();
        labelled
            .groups
            .get_or_insert_with(|| (0..recordings.len() as u32).collect());
        let mut labelled = labelled.select(&owners);
        labelled.order = Some(Order::of_rows(owners.len()));
        Some(Self::of_recordings(
            labelled,
            (stretches, signal.clone(), self.notes.clone()),
        ))
    }

    /// A row for each window of its recordings, as `signal` measures it. They are a `hop` apart,
    /// and a short recording has one for each of `places`. A recording's windows are of one group.
    pub(crate) fn windows(&self, signal: &Signal, hop: usize, places: usize) -> Result<Self> {
        let (mut windows, mut owners, mut notes) = (Vec::new(), Vec::new(), self.notes.clone());
        let (recordings, columns) = (
            self.recordings().map_or(&[][..], |it| it.0),
            signal.columns(),
        );
        let most = ROWS.min(CELLS / columns.len().max(1));
        for (owner, recording) in recordings.iter().enumerate() {
            if windows.len() + recording.values.len() / recording.channels / hop > most {
                return Err(Error::read(
                    &recording.path,
                    SignalFault::TooLong(most * columns.len()),
                ));
            }
            let is_clip =
                signal.slice.is_some() && recording.longest() < CLIP_WINDOWS * signal.window;
            windows.extend(match is_clip {
                true => recording.windows_in_silence(signal.window, hop),
                false => recording.windows(signal.window, hop, places),
            });
            owners.resize(windows.len(), owner);
            notes.extend(
                (recording.longest() < signal.window).then(|| FileNote::Padded.on(&recording.path)),
            );
        }
        let mut labelled = self.dataset.clone();
        labelled
            .groups
            .get_or_insert_with(|| (0..recordings.len() as u32).collect());
        let mut dataset = labelled.select(&owners);
        let time =
            |(&owner, window): (&usize, &Window)| ((owner as u64) << 32) + window.first() as u64;
        dataset.order = Some(Order {
            times: owners.iter().zip(&windows).map(time).collect(),
            gap: signal.window as u64,
            is_serial: false,
        });
        (dataset.schema.columns, dataset.cells) = (columns, signal.cells(&windows)?);
        Ok(Self {
            front_end: FrontEnd::Signal(signal.clone()),
            origins: Origins::Windows(windows),
            notes: Note::merged(notes),
            ..dataset.into()
        })
    }
}
