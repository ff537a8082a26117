//! What a task is given: rows, and the front end that made them.

use crate::data::{Dataset, Examples, FrontEnd};
use crate::learn::split::Split;
use crate::model::quantize::trunk::FloatTrunk;
use std::borrow::Cow;

/// A front end, and what it makes of the examples.
pub struct Fitted<'a> {
    pub front_end: FrontEnd,
    pub data: Cow<'a, Dataset>,
    /// If its trunk was trained on these rows, what that leaves.
    pub trained: Option<TrainedTrunk>,
}

/// What is known of a trunk that was trained with its head.
pub struct TrainedTrunk {
    pub floats: FloatTrunk,
    /// The rows that its floats make.
    pub unrounded: Dataset,
    /// The rows that it did not learn.
    pub unseen: Vec<usize>,
    pub stand_in: Option<Box<StandIn>>,
}

/// A trunk like the model's, which did not learn some of the examples.
///
/// The model's own has learnt them all, so each looks surer to its head than a new one will. A head
/// on the stand-in shows by how much.
pub struct StandIn {
    /// The stand-in, with the rows that it learnt.
    pub learnt: Fitted<'static>,
    /// The rows that it did not learn.
    pub held: Dataset,
}

impl<'a> Fitted<'a> {
    /// `examples` with the front end that they were read through.
    pub fn as_read(examples: &'a Examples) -> Self {
        Self {
            front_end: examples.front_end.clone(),
            data: Cow::Borrowed(&examples.dataset),
            trained: None,
        }
    }

    /// The rows `data`, which `front_end` made without learning them.
    pub fn plain(data: Dataset, front_end: FrontEnd) -> Self {
        Self {
            front_end,
            data: Cow::Owned(data),
            trained: None,
        }
    }

    /// The stand-in for its trunk, if it has one.
    pub fn stand_in(&self) -> Option<&StandIn> {
        self.trained.as_ref()?.stand_in.as_deref()
    }
}

impl StandIn {
    /// For the rows `data` that `front_end` made, after it learnt one side of `split`.
    pub(super) fn new(data: &Dataset, front_end: FrontEnd, split: &Split) -> Self {
        Self {
            learnt: Fitted::plain(data.select(&split.training), front_end),
            held: data.select(&split.held),
        }
    }
}
