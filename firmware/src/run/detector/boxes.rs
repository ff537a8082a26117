//! The boxes that a scan gives.

use super::merge::{Cluster, WEIGHT, box_score, rect};
use super::review::{Judged, Verdict};
use crate::input::frame::Rect;
use core::fmt;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::{ClassId, Score};

/// An object that was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detection {
    /// Where it is.
    pub rect: Rect,
    /// The log-odds that it is real, as fitted on the trainer's validation scenes.
    pub score: Score,
    /// What it is. Class 0 is the background, so a model of one object always gives 1.
    pub class: ClassId,
}

impl Detection {
    #[doc(hidden)]
    pub fn new(rect: Rect, score: Score) -> Self {
        let class = ClassId(1);
        Self { rect, score, class }
    }
}

/// The boxes of one frame, best first.
#[derive(Clone, Copy)]
pub struct Detections<'a> {
    /// A cascade without a judge has only clusters, with its settings, and any other model only verdicts.
    pub(super) clusters: &'a [Cluster],
    pub(super) verdicts: &'a [Verdict],
    pub(super) settings: Option<&'a Settings>,
    pub(super) dropped: bool,
}

impl<'a> Detections<'a> {
    pub(crate) fn of(verdicts: &'a [Verdict], dropped: bool) -> Self {
        Self {
            clusters: &[],
            verdicts,
            settings: None,
            dropped,
        }
    }

    /// The number of boxes.
    pub fn len(&self) -> usize {
        self.clusters.len() + self.verdicts.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The boxes, best first.
    pub fn iter(&self) -> impl Iterator<Item = Detection> + use<'a> {
        let all = *self;
        (0..self.len()).filter_map(move |index| all.get(index))
    }

    /// Whether the frame was too crowded for `max_boxes`, so that weaker boxes were dropped.
    pub fn dropped(&self) -> bool {
        self.dropped
    }

    #[inline(never)]
    fn get(&self, index: usize) -> Option<Detection> {
        if let Some((cluster, settings)) = self.clusters.get(index).zip(self.settings) {
            let score = box_score(settings, cluster[WEIGHT]);
            return Some(Detection::new(rect(cluster, settings), score));
        }
        self.verdicts.get(index).map(|verdict| Detection {
            rect: verdict.rect(),
            score: Score::from_bits(verdict.score()),
            class: verdict.class(),
        })
    }
}

impl fmt::Debug for Detections<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
