//! Objects found against false boxes, as the threshold falls.

use super::matching::{Verdict, verdicts};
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
        self.add_matched(
            objects.len(),
            boxes,
            &verdicts(objects, &[], boxes, Area::FOUND),
        );
    }

    /// Adds a photo with so many `objects`, whose `boxes` had these `verdicts`.
    pub fn add_matched(&mut self, objects: usize, boxes: &[Detection], verdicts: &[Verdict]) {
        self.objects += objects;
        let counted = boxes
            .iter()
            .zip(verdicts)
            .filter(|(_, verdict)| **verdict != Verdict::Ignored);
        (self.boxes)
            .extend(counted.map(|(found, verdict)| (found.score, *verdict != Verdict::False)));
    }

    /// The area under precision against recall, where each precision is the best from that recall
    /// on (Pascal VOC since 2010). Boxes of one score come in together. It needs some objects.
    pub fn average_precision(&self) -> Option<f64> {
        let mut boxes = self.boxes.clone();
        boxes.sort_unstable();
        let right = |boxes: &[(Score, bool)]| boxes.iter().filter(|found| found.1).count();
        let (mut found, mut given) = (right(&boxes), boxes.len());
        let (mut best, mut area) = (0.0_f64, 0.0);
        for tied in boxes.chunk_by(|a, b| a.0 == b.0) {
            best = best.max(found as f64 / given as f64);
            area += best * right(tied) as f64;
            (found, given) = (found - right(tied), given - tied.len());
        }
        (self.objects > 0).then(|| area / self.objects as f64)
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

    /// The strictest threshold for each whole percent of the objects, and for the most that can be found.
    pub fn recalls(&self) -> Vec<Point> {
        let mut right = Vec::from_iter(
            self.boxes
                .iter()
                .filter(|found| found.1)
                .map(|found| found.0),
        );
        right.sort_unstable_by(|a, b| b.cmp(a));
        let wanted =
            (1..=100).map(|percent| (self.objects * percent).div_ceil(100).min(right.len()));
        let mut thresholds =
            Vec::from_iter(wanted.filter_map(|count| right.get(count.checked_sub(1)?)));
        thresholds.dedup();
        thresholds
            .into_iter()
            .map(|&threshold| self.at(threshold))
            .collect()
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
        leaving(&wrong, limit).unwrap_or_else(lowest)
    }
}

/// The least threshold that only `allowed` of `scores` reach, unless there are no more. They are best first.
pub(crate) fn leaving(scores: &[Score], allowed: usize) -> Option<Score> {
    scores.get(allowed).map(|&score| score + Score::DELTA)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn precision(objects: usize, boxes: &[(i32, bool)]) -> Option<f64> {
        let boxes = boxes
            .iter()
            .map(|&(score, right)| (Score::from_num(score), right));
        Outcomes {
            objects,
            boxes: boxes.collect(),
        }
        .average_precision()
    }

    #[test]
    fn each_precision_is_the_best_from_its_recall_on() {
        // The precisions are 1, 2/4 and 3/5, and the third lifts the second.
        let boxes = [
            (5, true),
            (4, false),
            (3, false),
            (2, true),
            (1, true),
            (0, false),
        ];
        assert_eq!(precision(4, &boxes), Some((1.0 + 0.6 + 0.6) / 4.0));
        assert_eq!(precision(1, &[(1, true), (1, false)]), Some(0.5));
        assert_eq!(precision(1, &[(1, false), (1, true)]), Some(0.5));
        assert_eq!(precision(3, &[]), Some(0.0));
        assert_eq!(precision(0, &[(1, false)]), None);
    }
}
