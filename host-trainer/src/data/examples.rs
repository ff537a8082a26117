//! The one shape that every kind of input is read into.

use super::dataset::{Dataset, Schema};
use super::note::Note;
use super::pictures::{self, Regions};
use super::signals::{Recording, Signal, Window};
use super::{targets::pick, trunk::Trunk};
use crate::base::error::Result;
use serde::{Deserialize, Serialize};
use std::{fmt, ops::Range, path::Path, path::PathBuf, sync::Arc};
use tinyvote_firmware::{Input, scan::Frame, trainer::resized};

/// How a classifier turns raw input into the columns that its head is given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FrontEnd {
    /// Readings are the columns.
    Columns,
    /// A picture is shrunk to this size, and each pixel is a column.
    Shrink {
        /// Pixels a row.
        width: u8,
        /// Rows.
        height: u8,
    },
    /// A picture or a tensor goes through these layers, and each of their outputs is a column.
    Trunk(Trunk),
    /// A stream of samples is cut into windows, and each feature of a window is a column.
    Signal(Signal),
}

impl FrontEnd {
    /// The width and height that pictures are resized to, if it takes pictures.
    pub(crate) fn picture_size(&self) -> Option<(usize, usize)> {
        match self {
            Self::Columns | Self::Signal(_) => None,
            &Self::Shrink { width, height } => Some((width.into(), height.into())),
            Self::Trunk(trunk) => {
                let size = trunk.view().input();
                trunk.takes_pictures().then_some((size.width, size.height))
            }
        }
    }

    /// Its layers, if it has any.
    pub(crate) fn trunk(&self) -> Option<&Trunk> {
        match self {
            Self::Columns | Self::Shrink { .. } => None,
            Self::Trunk(trunk) => Some(trunk),
            Self::Signal(signal) => signal.trunk.as_ref(),
        }
    }

    /// Its signal, if it takes one.
    pub(crate) fn signal(&self) -> Option<&Signal> {
        match self {
            Self::Columns | Self::Shrink { .. } | Self::Trunk(_) => None,
            Self::Signal(signal) => Some(signal),
        }
    }

    /// A `cell` of `column` in the user's units.
    pub(crate) fn in_units(&self, column: usize, cell: f32) -> f32 {
        self.signal()
            .map_or(cell, |signal| signal.in_units(column, cell))
    }

    /// How pictures must be opened for it, given the user's `options`.
    pub(crate) fn opening(&self, options: &pictures::Options) -> pictures::Options {
        pictures::Options {
            colour: self
                .trunk()
                .is_some_and(|trunk| trunk.view().input().channels == 3),
            ..options.clone()
        }
    }

    /// The row that it makes of `frame`.
    pub(crate) fn look(&self, frame: &Frame<'_>) -> Result<Vec<f32>> {
        match self {
            Self::Columns | Self::Signal(_) => Err(tinyvote_firmware::Error::WrongModel.into()),
            &Self::Shrink { width, height } => {
                Ok(resized(frame, width, height).map(f32::from).collect())
            }
            Self::Trunk(trunk) => trunk.outputs(Input::Frame(frame)),
        }
    }

    /// Whether each column is one that the user supplies, and could mend or drop.
    pub(crate) fn has_users_columns(&self) -> bool {
        *self == Self::Columns
    }
}

impl fmt::Display for FrontEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Columns => f.write_str("a row of readings"),
            Self::Signal(signal) => signal.fmt(f),
            Self::Shrink { width, height } => write!(f, "a picture, resized to {width}x{height}"),
            Self::Trunk(trunk) => {
                let size = trunk.view().input();
                let (width, height, channels) = (size.width, size.height, size.channels);
                match (trunk.takes_pictures(), channels) {
                    (true, 1) => write!(f, "a grey picture, resized to {width}x{height}"),
                    (true, _) => write!(f, "a colour picture, resized to {width}x{height}"),
                    (false, _) => write!(
                        f,
                        "a tensor of {height}x{width}x{channels} values (height, width, channels)"
                    ),
                }
            }
        }
    }
}

/// What a classifier takes and answers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inputs {
    /// Its front end.
    pub front_end: FrontEnd,
    /// The columns that the front end makes, and the classes.
    pub schema: Schema,
    /// The parts of a picture that it answers for.
    pub regions: Regions,
}

/// Where each example came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Origins {
    /// Memory: an example is known by its place in the dataset.
    Memory,
    /// The rows of a table, numbered as an editor shows them.
    Rows(Vec<u32>),
    /// Picture files, and how they are opened.
    Pictures(Vec<PathBuf>, pictures::Options),
    /// The regions of picture files: all of the first file's, then the second's, and so on.
    Regions(Vec<PathBuf>, pictures::Options, Regions),
    /// The inputs of a trunk, as they were given.
    Tensors(Vec<Vec<i8>>),
    /// Whole recordings, for training, which chooses their windows. The one column is their length.
    Recordings(Vec<Arc<Recording>>),
    /// The windows of recordings, in order.
    Windows(Vec<Window>),
}

/// What a device is given for some examples.
pub(crate) enum Raw<'a> {
    Readings(&'a Dataset),
    Frames(&'a [PathBuf], &'a pictures::Options),
    Tensors(&'a [Vec<i8>]),
    Samples(&'a [Window], &'a Signal),
}

/// Examples that have passed through a front end. Training, measuring and reports take nothing else.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Examples {
    /// What the front end made of each example, and its label if that was read.
    pub dataset: Dataset,
    /// The front end.
    pub front_end: FrontEnd,
    /// Where each example came from.
    pub origins: Origins,
    /// Text to pass on beside the answers: each column's name, and its cell for each example.
    pub kept: Vec<(String, Vec<String>)>,
    /// What the user should know about the reading.
    pub notes: Vec<Note>,
}

impl Examples {
    /// What to call example `index`, so that a user can find it: `row 14`, or a picture's path.
    pub fn name(&self, index: usize) -> String {
        match &self.origins {
            Origins::Memory | Origins::Tensors(_) => format!("example {}", index + 1),
            Origins::Rows(numbers) => format!("row {}", numbers[index]),
            Origins::Pictures(paths, _) => distinct_part(paths.iter().map(|path| &**path), index),
            Origins::Regions(paths, _, Regions { each, .. }) => {
                let file = distinct_part(paths.iter().map(|path| &**path), index / each.len());
                format!("{file}, region {}", each[index % each.len()].name)
            }
            Origins::Recordings(all) => distinct_part(all.iter().map(|it| &*it.path), index),
            Origins::Windows(all) => distinct_part(all.iter().map(|it| &*it.recording.path), index),
        }
    }

    /// Each example's file, if each has one of its own.
    pub fn files(&self) -> Option<&[PathBuf]> {
        match &self.origins {
            Origins::Memory | Origins::Rows(_) | Origins::Tensors(_) => None,
            Origins::Regions(..) | Origins::Recordings(_) | Origins::Windows(_) => None,
            Origins::Pictures(paths, _) => Some(paths),
        }
    }

    /// The rows that count as one: the windows of each recording, or else each row alone.
    pub(crate) fn units(&self) -> Vec<Range<usize>> {
        let Origins::Windows(windows) = &self.origins else {
            return (0..self.dataset.row_count())
                .map(|row| row..row + 1)
                .collect();
        };
        let mut end = 0;
        let next = |own: &[Window]| {
            end += own.len();
            end - own.len()..end
        };
        windows.chunk_by(Window::is_beside).map(next).collect()
    }

    pub(crate) fn raw(&self) -> Raw<'_> {
        match &self.origins {
            Origins::Memory | Origins::Rows(_) | Origins::Recordings(_) => {
                Raw::Readings(&self.dataset)
            }
            Origins::Windows(windows) => match self.front_end.signal() {
                Some(signal) => Raw::Samples(windows, signal),
                None => Raw::Readings(&self.dataset),
            },
            Origins::Pictures(paths, options) | Origins::Regions(paths, options, _) => {
                Raw::Frames(paths, options)
            }
            Origins::Tensors(tensors) => Raw::Tensors(tensors),
        }
    }

    /// Some of them, without the text that was kept and the notes.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            front_end: self.front_end.clone(),
            origins: match &self.origins {
                Origins::Memory | Origins::Regions(..) => Origins::Memory,
                Origins::Rows(numbers) => Origins::Rows(pick(numbers, rows)),
                Origins::Pictures(paths, options) => {
                    Origins::Pictures(pick(paths, rows), options.clone())
                }
                Origins::Tensors(tensors) => Origins::Tensors(pick(tensors, rows)),
                Origins::Recordings(all) => Origins::Recordings(pick(all, rows)),
                Origins::Windows(all) => Origins::Windows(pick(all, rows)),
            },
            ..self.dataset.select(rows).into()
        }
    }
}

/// The path at `index`, without the folders that all of `paths` share.
fn distinct_part<'a>(paths: impl Iterator<Item = &'a Path>, index: usize) -> String {
    let paths = Vec::from_iter(paths);
    let shared = |depth: &usize| {
        let part = paths[0].iter().nth(*depth);
        (paths.iter()).all(|p| *depth + 1 < p.iter().count() && p.iter().nth(*depth) == part)
    };
    let below = paths[index].iter().skip((0..).take_while(shared).count());
    PathBuf::from_iter(below).display().to_string()
}

impl From<Dataset> for Examples {
    /// Rows of readings.
    fn from(dataset: Dataset) -> Self {
        Self {
            dataset,
            front_end: FrontEnd::Columns,
            origins: Origins::Memory,
            kept: Vec::new(),
            notes: Vec::new(),
        }
    }
}
