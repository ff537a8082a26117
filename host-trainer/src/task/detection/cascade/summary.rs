//! How a trained cascade did on the validation scenes.

use super::budget;
use super::draft::Draft;
use super::geometry::Geometry;
use super::judge;
use super::photos::FalseBoxes;
use super::scenes::Trial;
use crate::model::summary::StageSummary;
use serde::Serialize;
use tinyvote_firmware::Score;
use tinyvote_format::layout::cascade::Stage;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct StageFigures {
    #[serde(flatten)]
    pub stage: StageSummary,
    /// The objects that still have a window after it.
    pub recall_pct: f64,
    /// The windows without the object that it lets through, of those that reach it.
    pub pass_pct: f64,
    pub instructions: f64,
}

/// How a detector did on its validation scenes. Costs are estimates, in Cortex-M4 instructions
/// for a 160x120 frame without the object.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    #[serde(flatten)]
    pub(crate) geometry: Geometry,
    /// Each class, with the number of objects that were given.
    pub classes: Vec<(String, usize)>,
    pub(crate) stages: Vec<StageFigures>,
    /// The boxes that its judge looks at in such a frame, if it has one.
    pub judged_boxes: Option<f64>,
    /// The scenes with an object.
    pub objects: usize,
    /// The objects that the default threshold finds.
    pub found_pct: f64,
    /// The scenes without one.
    pub empty_scenes: usize,
    /// The false boxes in all scenes.
    pub false_boxes: usize,
    /// The whole photos that were held out.
    pub photos: usize,
    /// The false boxes to expect, at most, in a new photo of their kind.
    pub false_boxes_a_photo: f64,
    /// The cost of a whole scan.
    pub instructions: f64,
}

impl Summary {
    pub(crate) fn new(
        draft: &Draft,
        trial: &Trial,
        in_photos: &FalseBoxes,
        geometry: Geometry,
        judged_boxes: Option<f64>,
    ) -> Self {
        let thresholds = draft.thresholds();
        let costs = budget::stage_costs(draft);
        let percent = |part: f64, whole: f64| {
            if whole > 0.0 {
                100.0 * part / whole
            } else {
                0.0
            }
        };
        let objects = trial.on_objects.len();
        let mut reaching = budget::windows_a_frame(draft);
        let mut stages = Vec::new();
        for (index, (stage, cost)) in draft.stages.iter().zip(costs).enumerate() {
            let passes = |scores: &&Vec<i32>| budget::depth(scores, &thresholds) > index;
            let kept = trial
                .on_objects
                .iter()
                .filter(|windows| windows.iter().any(|scores| passes(&scores)));
            let passing = trial.elsewhere.iter().filter(passes).count() as f64 / trial.frames;
            let stored = Stage {
                source: stage.source,
                threshold: stage.threshold,
                vote: &stage.vote,
            };
            stages.extend(
                StageSummary::new(&draft.settings, index, &stored).map(|stage| StageFigures {
                    stage,
                    recall_pct: percent(kept.count() as f64, objects as f64),
                    pass_pct: percent(passing, reaching),
                    instructions: (cost * reaching).round(),
                }),
            );
            reaching = passing;
        }
        let threshold = Score::from_bits(draft.settings.threshold);
        let point = trial.outcomes.at(threshold);
        Self {
            geometry,
            classes: Vec::new(),
            judged_boxes,
            photos: in_photos.photos,
            false_boxes_a_photo: in_photos.rate(threshold),
            instructions: budget::OVERHEAD
                + (judged_boxes.unwrap_or(0.0) * judge::COST).round()
                + stages.iter().map(|stage| stage.instructions).sum::<f64>(),
            stages,
            objects,
            found_pct: percent(point.found as f64, objects as f64),
            empty_scenes: trial.empty,
            false_boxes: point.false_boxes,
        }
    }
}
