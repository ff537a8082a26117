//! Raises the stages' thresholds until a scan is cheap enough, where that loses fewest objects.

use super::draft::Draft;
use super::scenes::Trial;
use tinyvote_firmware::trainer::{box_score, hit_weight};
use tinyvote_format::layout::cascade::Source;

/// Each move stops this share of the windows that get through a stage.
const MOVE: f64 = 0.06;

/// About the Cortex-M4 instructions that each stage takes for a window that reaches it.
/// The gate's are left out: it sees every window, whatever the thresholds.
pub(crate) fn stage_costs(draft: &Draft) -> Vec<f64> {
    let mut copied = Vec::new();
    let cost = |(index, stage): (usize, &super::draft::Stage)| {
        if index == 0 {
            return 0.0;
        }
        let pixels = draft.settings.shape(stage.source, index).features as f64;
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

/// The mean instructions that the stages after the gate take in a scene without an object.
pub(crate) fn cost(trial: &Trial, costs: &[f64], thresholds: &[i32]) -> f64 {
    let window = |scores: &Vec<i32>| {
        costs
            .iter()
            .take(depth(scores, thresholds) + 1)
            .sum::<f64>()
    };
    trial.elsewhere.iter().map(window).sum::<f64>() / trial.counted as f64
}

/// Tightens `draft`, which gave `trial`, until its [`cost`] is within `budget`.
pub(crate) fn tighten(draft: &mut Draft, trial: &Trial, budget: f64) {
    let costs = stage_costs(draft);
    let mut thresholds: Vec<i32> = draft.stages.iter().map(|stage| stage.threshold).collect();
    let last = thresholds.len() - 1;
    let least = trial.default_threshold();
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
