//! Objects found against false boxes, as the threshold falls.

use super::matching::{Verdict, verdicts};
use crate::data::pictures::boxes::Area;
use crate::learn::layer::sigmoid;
use serde::Serialize;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::Detection;
use tinyvote_format::layout::vote::UNIT_GAIN;

/// Thresholds whose F1 is within this of the best are as good, since chance moves it by more.
const AS_GOOD: f64 = 0.01;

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

    /// The gain, in 256ths, and the offset that turn the scores into the log-odds of being right.
    pub fn calibration(&self) -> (u16, i32) {
        let (gain, offset) = logistic_fit(&self.boxes);
        (
            (gain * f32::from(UNIT_GAIN)) as u16,
            Score::from_num(offset).to_bits(),
        )
    }

    /// The strictest threshold that finds this `share` of the objects, or else as many as any does.
    pub fn threshold_finding(&self, share: f64) -> Score {
        let mut right = Vec::from_iter(self.boxes.iter().filter(|it| it.1).map(|it| it.0));
        right.sort_unstable_by(|a, b| b.cmp(a));
        right.truncate(((share * self.objects as f64 - 1e-9).ceil() as usize).max(1));
        right.last().copied().unwrap_or_default()
    }

    /// The best balance of misses and false boxes: the middle of the thresholds with about the best F1.
    pub fn balanced_threshold(&self) -> Score {
        let mut boxes = self.boxes.clone();
        boxes.sort_unstable_by(|a, b| b.cmp(a));
        let (mut found, mut given, mut steps) = (0, 0, Vec::new());
        for tied in boxes.chunk_by(|a, b| a.0 == b.0) {
            found += tied.iter().filter(|it| it.1).count();
            given += tied.len();
            // Any threshold down to the next box gives the same.
            let next = boxes
                .get(given)
                .map_or(tied[0].0 - Score::ONE, |next| next.0 + Score::DELTA);
            steps.push((
                2.0 * found as f64 / (given + self.objects) as f64,
                tied[0].0,
                next,
            ));
        }
        let best = steps.iter().map(|step| step.0).fold(0.0, f64::max);
        steps.retain(|step| step.0 >= best - AS_GOOD);
        let ends = steps.first().zip(steps.last());
        ends.map_or(Score::ZERO, |(first, last)| first.1.mean(last.2))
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

/// The gain and offset that best turn scores into log-odds, by Newton's method. Softened targets
/// keep them finite when the right boxes all outscore the false ones.
fn logistic_fit(boxes: &[(Score, bool)]) -> (f32, f32) {
    let (mut gain, mut offset) = (0.5f32, -2.0f32);
    for _ in 0..100 {
        let ([mut by_gain, mut by_offset], [mut squares, mut cross, mut ones]) =
            ([0.0; 2], [1.0, 0.0, 1.0]);
        for &(score, right) in boxes {
            let score: f32 = score.to_num();
            let chance = sigmoid(gain * score + offset);
            let (error, curvature) = (
                chance - if right { 0.999 } else { 0.001 },
                chance * (1.0 - chance),
            );
            (by_gain, by_offset) = (by_gain + error * score, by_offset + error);
            (squares, cross, ones) = (
                squares + curvature * score * score,
                cross + curvature * score,
                ones + curvature,
            );
        }
        let step = 0.5 / (squares * ones - cross * cross);
        gain = (gain - step * (ones * by_gain - cross * by_offset)).clamp(0.5, 8.0);
        offset = (offset - step * (squares * by_offset - cross * by_gain)).clamp(-60.0, 10.0);
    }
    (gain, offset)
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
    fn thresholds_balance_the_mistakes_or_reach_a_recall() {
        let boxes = [
            (9, true),
            (8, true),
            (7, false),
            (6, true),
            (2, false),
            (1, false),
            (0, true),
        ];
        let outcomes = Outcomes {
            objects: 5,
            boxes: boxes
                .map(|(score, right)| (Score::from_num(score), right))
                .into(),
        };
        // From 6 down to 2 the F1 is 6/9, and so it is at 0, with 8/12.
        assert_eq!(outcomes.at(outcomes.balanced_threshold()).found, 3);
        assert_eq!(
            [0.4, 0.41, 0.8, 1.0].map(|it| outcomes.threshold_finding(it)),
            [8, 6, 0, 0]
        );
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
