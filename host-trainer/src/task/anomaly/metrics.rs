//! How well anomalies are told from ordinary examples.

use crate::task::answers::{Answers, Moments};
use crate::task::confusion::{Labelled, Tally};
use serde::Serialize;
use tinyvote_format::Decision;

/// The most examples that are listed as the furthest from the ordinary.
const FURTHEST: usize = 20;

/// The figures of an anomaly detector.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The chance that an anomaly is further from the ordinary than an ordinary example is, if
    /// there are both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    /// The verdicts at the threshold, with the anomalies as the second class.
    #[serde(flatten)]
    pub verdicts: Tally,
    /// For recordings, the windows of the ordinary ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordinary_windows: Option<Windows>,
    /// The examples with the highest scores: the place of each, its score, and where it alarms.
    #[serde(skip)]
    pub(crate) furthest: Vec<(usize, f64, Moments)>,
}

/// The windows of ordinary recordings, on each of which a device decides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Windows {
    /// All of them.
    pub count: usize,
    /// Those that are called novel.
    pub false_alarms: usize,
    /// How often that is, if the rate is known.
    pub false_alarms_an_hour: Option<f64>,
}

/// How far `said` is beyond the threshold, as the bits of a score.
pub(super) fn excess(said: &Decision) -> i32 {
    if said.class.0 == 1 {
        said.score.to_bits()
    } else {
        -said.score.to_bits()
    }
}

impl Metrics {
    pub(super) fn new(runs: &[Answers]) -> Self {
        let rows = Labelled::all(runs);
        // Examples are ranked by their distances, since the thresholds of folds differ by chance.
        let thresholds = runs.iter().map(|run| {
            run.model
                .model()
                .vote()
                .boxes()
                .map_or(0, |boxes| boxes.threshold)
        });
        let thresholds = Vec::from_iter(runs.iter().zip(thresholds));
        let verdicts = Tally::new(&rows, |row, class| {
            let own = thresholds
                .iter()
                .find(|(run, _)| std::ptr::eq(*run, row.run));
            let distance = excess(&row.answer.decision) + own.map_or(0, |own| own.1 as i32);
            if class == 1 { distance } else { -distance }
        });
        let (mut count, mut false_alarms, mut hours) = (0, 0, Some(0.0));
        for Labelled { run, answer, .. } in rows.iter().filter(|row| row.label == 0) {
            count += answer.windows.len();
            false_alarms += answer
                .windows
                .iter()
                .filter(|window| window.1.class.0 == 1)
                .count();
            let samples = (answer.windows.len() * run.hop) as f64;
            hours = hours
                .zip(run.rate)
                .map(|(hours, rate)| hours + samples / f64::from(rate) / 3600.0);
        }
        let mut furthest = rows.clone();
        furthest.sort_by_key(|row| -excess(&row.answer.decision));
        let listed = |row: &Labelled<'_>| {
            let score = tinyvote_format::Score::from_bits(excess(&row.answer.decision));
            (
                row.answer.example,
                score.to_num(),
                row.run.moments(row.answer, |said| said.class.0 == 1),
            )
        };
        Self {
            auc: verdicts.classes[1].auc,
            verdicts,
            ordinary_windows: (count > 0).then(|| Windows {
                count,
                false_alarms,
                false_alarms_an_hour: hours.map(|hours| false_alarms as f64 / hours),
            }),
            furthest: furthest.iter().take(FURTHEST).map(listed).collect(),
        }
    }
}
