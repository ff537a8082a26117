//! What examples are labelled with.

use serde::{Deserialize, Serialize};

/// What a label holds. It is all that a reader knows of the task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelKind {
    /// One of two or more classes.
    #[default]
    Classes,
    /// A number.
    Values,
    /// A name, which may be the same for all.
    Names,
    /// A name, or nothing: a table may have no label, and files no subfolder.
    Optional,
}

/// The label of each example.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Targets {
    /// There are no labels, or they were not read.
    #[default]
    None,
    /// An index into the schema's classes.
    Classes(Vec<u16>),
    /// A number, in the label's own units.
    Values(Vec<f32>),
}

impl Targets {
    /// Each example's class, if they have classes.
    pub fn classes(&self) -> Option<&[u16]> {
        match self {
            Self::Classes(labels) => Some(labels),
            Self::None | Self::Values(_) => None,
        }
    }

    /// Each example's value, if they have values.
    pub fn values(&self) -> Option<&[f32]> {
        match self {
            Self::Values(values) => Some(values),
            Self::None | Self::Classes(_) => None,
        }
    }

    /// The number of labels, unless there are none.
    pub(crate) fn count(&self) -> Option<usize> {
        (self.classes().map(<[u16]>::len)).or(self.values().map(<[f32]>::len))
    }

    /// The class of each of so many `rows`. Without classes, all are of one.
    pub(crate) fn strata(&self, rows: usize) -> Vec<u16> {
        self.classes().map_or_else(|| vec![0; rows], Vec::from)
    }

    /// Those of some `rows`.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::None => Self::None,
            Self::Classes(labels) => Self::Classes(pick(labels, rows)),
            Self::Values(values) => Self::Values(pick(values, rows)),
        }
    }
}

/// The items of `all` at `places`.
pub(crate) fn pick<T: Clone>(all: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| all[place].clone()).collect()
}
