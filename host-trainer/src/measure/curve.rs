//! Objects found against false boxes, as the threshold falls.

use crate::data::pictures::boxes::Area;
use serde::Serialize;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::Detection;

/// What one threshold gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// The least score of a box.
    pub threshold: f64,
    /// The objects that have a box.
    pub found: usize,
    /// The boxes that are on no object.
    pub false_boxes: usize,
}

impl Point {
    pub(crate) fn found_pct(&self, objects: usize) -> f64 {
        100.0 * self.found as f64 / objects.max(1) as f64
    }
}

/// The boxes of many photos, each right or false.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outcomes {
    pub objects: usize,
    pub boxes: Vec<(Score, bool)>,
}

impl Outcomes {
    /// Adds a photo's boxes, best first. A second box on one object is false.
    pub fn add(&mut self, objects: &[Area], boxes: &[Detection]) {
        let mut unfound = objects.to_vec();
        self.objects += objects.len();
        for found in boxes {
            let overlap = |object: usize| unfound[object].overlap(&found.rect.into());
            let nearest = (0..unfound.len()).max_by(|&a, &b| overlap(a).total_cmp(&overlap(b)));
            let object = nearest.filter(|&object| unfound[object].is_found_by(found.rect));
            self.boxes.push((
                found.score,
                object.map(|object| unfound.swap_remove(object)).is_some(),
            ));
        }
    }

    /// What `threshold` gives.
    pub fn at(&self, threshold: Score) -> Point {
        let count = |right| {
            self.boxes
                .iter()
                .filter(|found| found.0 >= threshold && found.1 == right)
                .count()
        };
        Point {
            threshold: threshold.to_num(),
            found: count(true),
            false_boxes: count(false),
        }
    }

    /// The lowest threshold that lets at most `limit` false boxes through.
    pub fn threshold_for(&self, limit: usize) -> Score {
        let mut wrong: Vec<Score> = self
            .boxes
            .iter()
            .filter(|found| !found.1)
            .map(|found| found.0)
            .collect();
        wrong.sort_unstable_by(|a, b| b.cmp(a));
        let lowest = || {
            self.boxes
                .iter()
                .map(|found| found.0)
                .min()
                .unwrap_or_default()
        };
        wrong
            .get(limit)
            .map_or_else(lowest, |&score| score + Score::DELTA)
    }
}
