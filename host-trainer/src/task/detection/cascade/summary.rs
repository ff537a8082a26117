//! How a trained cascade did on the validation scenes.

use super::budget;
use super::draft::Draft;
use super::geometry::Geometry;
use super::photos::FalseBoxes;
use super::scenes::Trial;
use crate::model::summary::StageSummary;
use crate::task::detection::outcome::{Method, StageFigures, Summary};
use tinyvote_firmware::Score;
use tinyvote_format::layout::cascade::Stage;

/// The summary of `draft`, which has no classes yet.
pub(crate) fn summary(
    draft: &Draft,
    trial: &Trial,
    in_photos: &FalseBoxes,
    geometry: Geometry,
) -> Summary {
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
    Summary {
        window: geometry.window,
        mirror: geometry.mirror,
        classes: Vec::new(),
        threshold: point.threshold,
        objects,
        found_pct: percent(point.found as f64, objects as f64),
        false_boxes: point.false_boxes,
        photos: in_photos.photos,
        false_boxes_a_photo: in_photos.rate(threshold),
        method: Method::Cascade {
            instructions: budget::OVERHEAD
                + stages.iter().map(|stage| stage.instructions).sum::<f64>(),
            stages,
            empty_scenes: trial.empty,
        },
    }
}
