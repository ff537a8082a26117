//! Recordings as examples: whole for training, and as windows for a model.

use super::dataset::{Column, Dataset};
use super::examples::{Examples, FrontEnd, Origins};
use super::note::{FileNote, Note};
use super::signals::{Recording, Signal, folders::Gathered};
use super::table::{CELLS, ROWS};
use crate::base::error::{Error, Result, SignalFault};
use std::sync::Arc;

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

    /// A row for each window of its recordings, as `signal` measures it. They are a `hop` apart,
    /// and a short recording has one for each of `places`. A recording's windows are of one group.
    pub(crate) fn windows(&self, signal: &Signal, (hop, places): (usize, usize)) -> Result<Self> {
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
            windows.extend(recording.windows((signal.window, hop), places));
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
        (dataset.schema.columns, dataset.cells) = (columns, signal.cells(&windows)?);
        Ok(Self {
            front_end: FrontEnd::Signal(signal.clone()),
            origins: Origins::Windows(windows),
            notes: Note::merged(notes),
            ..dataset.into()
        })
    }
}
