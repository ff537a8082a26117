//! The counts and curves of answers that are each right or wrong.

use super::answers::{Answer, Answers, Moments, lead, percent};
use super::warning::Confusion;
use crate::model::quantize::network::ONE;
use serde::Serialize;

/// Text and pages show a confusion matrix and a curve for each class up to this many classes.
pub const CLASSES_SHOWN: usize = 30;
/// The most points in a reported curve.
const CURVE_POINTS: usize = 100;
/// The most examples that are listed for a second look.
const DOUBTFUL: usize = 30;
/// The steps from the least margin to the greatest.
pub const MARGIN_STEPS: usize = 200;

/// An example that is worth a second look.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Doubtful {
    /// Its place among the examples.
    pub example: usize,
    /// Its class.
    pub label: u16,
    /// The class that was answered.
    pub answer: u16,
    /// How far its class is ahead of the best other. Below zero, the answer is wrong.
    pub margin: f64,
    /// For a recording, where its windows were answered wrongly.
    pub wrong_at: Moments,
}

/// The figures of one class.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassFigures {
    /// Its name.
    pub name: String,
    /// Its rows.
    pub rows: usize,
    /// The share of them that are found.
    pub recall_pct: Option<f64>,
    /// The share that are right of the answers that name it.
    pub precision_pct: Option<f64>,
    /// The share of other rows that are taken for it.
    pub false_alarm_pct: Option<f64>,
    /// The area under the whole curve.
    pub auc: Option<f64>,
    /// Percent of false alarms and percent found, thinned.
    pub curve: Vec<(f64, f64)>,
}

/// How some answers fall among the classes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// The examples.
    pub rows: usize,
    /// Those with a wrong answer.
    pub wrong: usize,
    /// Their share.
    pub error_pct: f64,
    /// Examples on which no rule fired, for a model with rules.
    pub no_rule_fired: Option<usize>,
    /// Examples on which the answer was "unsure".
    pub unsure: usize,
    /// The error among those that were not "unsure".
    pub sure_error_pct: Option<f64>,
    /// The figures of each class.
    pub classes: Vec<ClassFigures>,
    /// For each true class, the count of each answer.
    pub confusion: Confusion,
    /// The examples with the lowest margins, the most wrong first.
    #[serde(skip)]
    pub doubtful: Vec<Doubtful>,
    /// Evenly spaced quantiles of the margins.
    #[serde(skip)]
    pub(crate) margins: Vec<f64>,
    #[serde(skip)]
    pub(crate) mean_margin: f64,
}

/// An answer, with its class and the run that it is of.
#[derive(Clone, Copy)]
pub(super) struct Labelled<'a> {
    pub run: &'a Answers,
    pub answer: &'a Answer,
    pub label: u16,
}

impl<'a> Labelled<'a> {
    /// All the answers of `runs`. Examples without a label are of the first class.
    pub fn all(runs: &'a [Answers]) -> Vec<Self> {
        let each = runs.iter().flat_map(|run| {
            let labels = run.targets.strata(run.each.len());
            (run.each.iter().zip(labels)).map(move |(answer, label)| Self { run, answer, label })
        });
        each.collect()
    }

    pub fn is_right(&self) -> bool {
        self.answer.decision.class.0 == self.label
    }

    /// As the bits of a score. It goes by the decision, which a recording's mean evidence may not.
    fn margin(&self) -> i32 {
        let (score, evidence) = (self.answer.decision.score.to_bits(), &self.answer.evidence);
        match self.is_right() {
            true => score,
            false if evidence.len() == 2 => -score,
            false => lead(evidence, self.label.into()).min(-score),
        }
    }
}

impl Tally {
    /// Counts up `rows`, of which there is at least one. `rank` says how much one looks like a class.
    pub(super) fn new(rows: &[Labelled<'_>], rank: impl Fn(&Labelled<'_>, usize) -> i32) -> Self {
        let model = rows[0].run.model.model();
        let (names, count) = (Vec::from_iter(model.classes()), rows.len());
        let mut confusion = vec![vec![0; names.len()]; names.len()];
        for row in rows {
            confusion[usize::from(row.label)][usize::from(row.answer.decision.class.0)] += 1;
        }
        let those =
            |wanted: fn(&Labelled<'_>) -> bool| rows.iter().filter(|row| wanted(row)).count();
        let (wrong, unsure) = (
            those(|row| !row.is_right()),
            those(|row| row.answer.decision.unsure),
        );
        let figures = |(class, name): (usize, &&str)| {
            let (truly, right) = (confusion[class].iter().sum(), confusion[class][class]);
            let answered: usize = confusion.iter().map(|row| row[class]).sum();
            let ranked = rows
                .iter()
                .map(|row| (rank(row, class), usize::from(row.label) == class));
            let curve = (names.len() <= CLASSES_SHOWN)
                .then(|| roc_curve(ranked.collect()))
                .flatten();
            let area = |curve: &Vec<(f64, f64)>| {
                curve
                    .windows(2)
                    .map(|p| (p[1].0 - p[0].0) * (p[0].1 + p[1].1) / 2e4)
                    .sum()
            };
            ClassFigures {
                name: (*name).into(),
                rows: truly,
                recall_pct: percent(right, truly),
                precision_pct: percent(right, answered),
                false_alarm_pct: percent(answered - right, count - truly),
                auc: curve.as_ref().map(area),
                curve: thinned(curve.unwrap_or_default()),
            }
        };
        let mut ranked =
            Vec::from_iter(rows.iter().map(|row| (f64::from(row.margin()) / ONE, row)));
        ranked.sort_by_key(|(margin, row)| {
            (row.is_right(), (margin * ONE) as i32, row.answer.example)
        });
        let doubtful = ranked.iter().take(DOUBTFUL).map(|&(margin, row)| Doubtful {
            example: row.answer.example,
            label: row.label,
            answer: row.answer.decision.class.0,
            margin,
            wrong_at: row
                .run
                .moments(row.answer, |said| said.class.0 != row.label),
        });
        let has_rules =
            |run: &[Labelled<'_>]| !run[0].run.model.model().vote().stored.rules.is_empty();
        Self {
            rows: count,
            wrong,
            error_pct: percent(wrong, count).unwrap_or(0.0),
            no_rule_fired: (rows
                .chunk_by(|a, b| std::ptr::eq(a.run, b.run))
                .any(has_rules))
            .then(|| those(|row| !row.answer.decision.rule_fired)),
            unsure,
            sure_error_pct: percent(
                those(|row| !row.is_right() && !row.answer.decision.unsure),
                count - unsure,
            ),
            classes: names.iter().enumerate().map(figures).collect(),
            doubtful: doubtful.collect(),
            margins: Vec::from_iter(
                (0..=MARGIN_STEPS).map(|step| ranked[step * (count - 1) / MARGIN_STEPS].0),
            ),
            mean_margin: ranked.iter().map(|row| row.0).sum::<f64>() / count as f64,
            confusion,
        }
    }
}

/// Percent of false alarms and percent found, as the threshold falls through some `ranked` examples.
fn roc_curve(mut ranked: Vec<(i32, bool)>) -> Option<Vec<(f64, f64)>> {
    ranked.sort_unstable_by(|a, b| b.cmp(a));
    let positives = |some: &[(i32, bool)]| some.iter().filter(|(_, positive)| *positive).count();
    let (all, mut found, mut seen) = (positives(&ranked), 0, 0);
    let points = ranked.chunk_by(|a, b| a.0 == b.0).map(|equal| {
        (found, seen) = (found + positives(equal), seen + equal.len());
        Some((
            percent(seen - found, ranked.len() - all)?,
            percent(found, all)?,
        ))
    });
    [Some((0.0, 0.0))].into_iter().chain(points).collect()
}

/// Keeps points about evenly spaced along the curve, and both ends.
fn thinned(mut curve: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    curve.dedup_by_key(|(x, y)| ((*x + *y) * (CURVE_POINTS - 1) as f64 / 200.0) as usize);
    if let Some(last) = curve.last_mut() {
        *last = (100.0, 100.0);
    }
    curve
}
