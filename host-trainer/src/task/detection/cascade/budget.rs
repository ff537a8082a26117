//! Raises the stages' thresholds until a scan is cheap enough, where that loses fewest objects.

use super::draft::Draft;
use super::scenes::Trial;
use tinyvote_firmware::Score;
use tinyvote_firmware::trainer::{box_score, hit_weight};
use tinyvote_format::layout::cascade::Source;

/// Each move stops this share of the windows that get through a stage.
const MOVE: f64 = 0.06;

/// About the Cortex-M4 instructions that a 160x120 frame takes outside its stages, for the pyramid.
pub(crate) const OVERHEAD: f64 = 0.7e6;
/// About the share of the windows that a sparse scan shows the gate.
const SPARSE_SHARE: f64 = 0.55;

/// The windows that the gate is shown in a 160x120 frame.
pub(crate) fn windows_a_frame(draft: &Draft) -> f64 {
    let (width, height) = draft.settings.half();
    let level = |step: u8, octave: usize| {
        let across = |side: usize, window: usize| {
            (((side * 256 / (256 + usize::from(step))) >> octave) + 1).saturating_sub(window)
        };
        (across(160, width) * across(120, height)) as f64
    };
    let levels =
        (draft.steps.iter()).flat_map(|&step| (1..8).map(move |octave| level(step, octave)));
    levels.sum::<f64>()
        * if draft.shortcuts.follow > 0 {
            SPARSE_SHARE
        } else {
            1.0
        }
}

/// About the Cortex-M4 instructions that each stage takes for a window that reaches it.
pub(crate) fn stage_costs(draft: &Draft) -> Vec<f64> {
    let mut copied = Vec::new();
    let cost = |(index, stage): (usize, &super::draft::Stage)| {
        let pixels = draft.settings.shape(stage.source, index).features as f64;
        if index == 0 {
            return 75.0 + pixels;
        }
        let first_use = !copied.contains(&stage.source);
        copied.push(stage.source);
        let fetch = match stage.source {
            Source::Scores => 3.0 * stage.vote.len() as f64,
            _ if first_use => 3.2 * pixels,
            _ => 0.0,
        };
        300.0 + fetch + 1.2 * stage.vote.len() as f64
    };
    draft.stages.iter().enumerate().map(cost).collect()
}

/// The number of stages that a window with these `scores` passes.
pub(crate) fn depth(scores: &[i32], thresholds: &[i32]) -> usize {
    scores
        .iter()
        .zip(thresholds)
        .take_while(|(score, threshold)| score >= threshold)
        .count()
}

/// The mean instructions that the stages after the gate take in a frame without an object.
fn cost(trial: &Trial, costs: &[f64], thresholds: &[i32]) -> f64 {
    let window = |scores: &Vec<i32>| {
        costs
            .iter()
            .take(depth(scores, thresholds) + 1)
            .skip(1)
            .sum::<f64>()
    };
    trial.elsewhere.iter().map(window).sum::<f64>() / trial.frames
}

/// Tightens `draft`, which gave `trial`, until a frame takes at most `millions` of instructions.
/// A box counts from the score `least`.
pub(crate) fn tighten(draft: &mut Draft, trial: &Trial, millions: f32, least: Score) {
    let costs = stage_costs(draft);
    let budget = f64::from(millions) * 1e6 - OVERHEAD - costs[0] * windows_a_frame(draft);
    let mut thresholds = draft.thresholds();
    let last = thresholds.len() - 1;

    let needed = f64::from(
        (1..u16::MAX)
            .find(|&weight| box_score(&draft.settings, weight) >= least)
            .unwrap_or(1),
    );
    let hits: Vec<Vec<&Vec<i32>>> = (trial.on_objects.iter())
        .map(|windows| {
            windows
                .iter()
                .filter(|scores| depth(scores, &thresholds) > last)
                .collect()
        })
        .collect();
    // An object counts by how safely its windows' weight clears the threshold for a box.
    let found = |thresholds: &[i32]| -> f64 {
        let object = |windows: &Vec<&Vec<i32>>| {
            let hits = windows
                .iter()
                .filter(|scores| depth(scores, thresholds) > last);
            let weight: f64 = hits
                .map(|scores| f64::from(hit_weight(scores[last] - thresholds[last])))
                .sum();
            weight * weight / (weight * weight + needed * needed)
        };
        hits.iter().map(object).sum()
    };
    loop {
        let (cost_now, found_now) = (cost(trial, &costs, &thresholds), found(&thresholds));
        let raise = |stage: usize| {
            let through = trial
                .elsewhere
                .iter()
                .filter(|scores| depth(scores, &thresholds) > stage);
            let mut scores: Vec<i32> = through.map(|scores| scores[stage]).collect();
            let cut = (scores.len() as f64 * MOVE) as usize;
            let mut raised = thresholds.clone();
            raised[stage] = *(cut > 0).then(|| scores.select_nth_unstable(cut).1)? + 1;
            let saved = cost_now - cost(trial, &costs, &raised);
            Some((saved / (found_now - found(&raised) + 0.05), raised))
        };
        match (0..last)
            .filter_map(raise)
            .max_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((_, raised)) if cost_now > budget => thresholds = raised,
            _ => break,
        }
    }
    draft
        .stages
        .iter_mut()
        .zip(thresholds)
        .for_each(|(stage, threshold)| stage.threshold = threshold);
}
