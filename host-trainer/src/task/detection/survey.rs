//! Scans for a measurement, which keep weak boxes too.

use crate::base::error::Result;
use crate::data::{Note, pictures::Picture};
use crate::model::{Found, Runner, ScanOptions, Trained};
use std::path::{Path, PathBuf};
use tinyvote_firmware::Score;

/// What the user should know about some scans.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Remarks {
    /// On the reading of the pictures.
    pub notes: Vec<Note>,
    /// The pictures in which only the best boxes were kept.
    pub crowded: Vec<PathBuf>,
}

/// Scans pictures, keeping weak boxes too.
pub(super) struct Survey<'a> {
    trained: &'a Trained,
    runner: &'a mut dyn Runner,
    options: ScanOptions,
    pub threshold: Score,
    pub remarks: Remarks,
}

impl<'a> Survey<'a> {
    pub fn new(
        trained: &'a Trained,
        options: &ScanOptions,
        runner: &'a mut dyn Runner,
    ) -> Result<Self> {
        Ok(Self {
            trained,
            runner,
            threshold: options.threshold.unwrap_or(trained.threshold()?),
            options: ScanOptions {
                threshold: Some(Score::MIN),
                ..options.clone()
            },
            remarks: Remarks::default(),
        })
    }

    pub fn scan(&mut self, path: &Path, picture: &Picture) -> Result<Found> {
        let found = (self.options).scan(self.trained, path, picture, self.runner)?;
        self.remarks.notes.extend_from_slice(picture.notes());
        // A video is named once, however many of its frames are crowded.
        let is_new = self.remarks.crowded.last().is_none_or(|last| last != path);
        if is_new && found.is_crowded(self.threshold) {
            self.remarks.crowded.push(path.into());
        }
        Ok(found)
    }
}
