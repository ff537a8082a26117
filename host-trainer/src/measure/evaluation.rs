//! A model's answers against the truth.

use super::answers::{Answers, percent, with_values};
use super::number::{self, NumberFigures};
use super::warning::{self, Warning};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::{Examples, Schema};
use crate::model::{Runner, Trained, quantize::network::ONE};
use serde::Serialize;

/// Text and pages show a confusion matrix and a curve for each class up to this many classes.
pub const CLASSES_SHOWN: usize = 30;
/// Scores with a smaller area than this hardly tell novel examples from ordinary ones.
const LEAST_AUC: f64 = 0.6;
/// The most points in a reported curve.
const CURVE_POINTS: usize = 100;
/// The most examples that are listed for a second look.
const DOUBTFUL: usize = 30;
/// The steps from the least margin to the greatest.
pub const MARGIN_STEPS: usize = 200;

/// Measures the classifier `trained` on labelled `examples`, which were read for it. A recording
/// counts once, by the vote of its windows.
pub fn evaluate(
    trained: &Trained,
    examples: &Examples,
    runner: &mut dyn Runner,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    Answers::check(trained, &examples.dataset)?;
    let mut answers = Answers::new(trained, &examples.dataset)?;
    answers.decisions = runner.classify(trained, examples, progress)?;
    answers.values = with_values(
        trained,
        examples.dataset.values.iter().copied(),
        &answers.decisions,
    );
    let answers = answers.pooled(trained, &examples.units());
    Ok(Evaluation::new(&answers, &Schema::of(&trained.model())))
}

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
    /// The log-odds of its class against the best other. Below zero, the answer is wrong.
    pub margin: f64,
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

/// The figures of a set of answers.
#[derive(Clone, Debug, Serialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Evaluation {
    /// For a number, its figures. The others then mean nothing, and are not serialized.
    #[serde(skip)]
    pub number: Option<NumberFigures>,
    /// For novelty, the area under the curve of novel examples found against false alarms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    /// The rows.
    pub rows: usize,
    /// Those with a wrong answer.
    pub wrong: usize,
    /// Their share.
    pub error_pct: f64,
    /// Rows on which no rule fired, for a model with rules.
    pub no_rule_fired: Option<usize>,
    /// Rows on which the answer was "unsure".
    pub unsure: usize,
    /// The error among the rows that were not "unsure".
    pub sure_error_pct: Option<f64>,
    /// The figures of each class.
    pub classes: Vec<ClassFigures>,
    /// For each true class, the count of each answer.
    pub confusion: Vec<Vec<usize>>,
    /// The examples with the lowest margins, the most wrong first.
    #[serde(skip)]
    pub doubtful: Vec<Doubtful>,
    /// Evenly spaced quantiles of the margins, in log-odds.
    #[serde(skip)]
    pub(crate) margins: Vec<f64>,
    #[serde(skip)]
    pub(crate) is_novelty: bool,
}

impl Serialize for Evaluation {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.number {
            Some(figures) => figures.serialize(to),
            None => Self::serialize(self, to),
        }
    }
}

impl Evaluation {
    /// Whether these answers are no better than guessing, on the whole or on some class.
    pub fn warning(&self) -> Option<Warning> {
        if let Some(figures) = &self.number {
            return figures.r2.and_then(number::warning);
        }
        // A strict threshold finds few, however good the scores are.
        if self.is_novelty {
            return self
                .auc
                .filter(|&auc| auc < LEAST_AUC)
                .map(Warning::NoveltyUnseen);
        }
        let classes = Vec::from_iter(self.classes.iter().map(|class| class.name.clone()));
        warning::guessing(&self.confusion, &classes)
    }

    /// Counts up `answers`, of which there is at least one.
    pub(crate) fn new(answers: &Answers, schema: &Schema) -> Self {
        let (rows, classes) = (answers.labels.len(), &schema.classes);
        let mut confusion = vec![vec![0; classes.len()]; classes.len()];
        let (mut wrong, mut unsure, mut sure_wrong, mut unfired) = (0, 0, 0, 0);
        for (decision, &label) in answers.decisions.iter().zip(&answers.labels) {
            confusion[usize::from(label)][usize::from(decision.class.0)] += 1;
            wrong += usize::from(decision.class.0 != label);
            unsure += usize::from(decision.unsure);
            sure_wrong += usize::from(decision.class.0 != label && !decision.unsure);
            unfired += usize::from(!decision.rule_fired);
        }
        let figures = |(class, name): (usize, &String)| {
            let (truly, right) = (confusion[class].iter().sum(), confusion[class][class]);
            let answered: usize = confusion.iter().map(|row| row[class]).sum();
            let curve = (classes.len() <= CLASSES_SHOWN)
                .then(|| answers.curve(class))
                .flatten();
            let area = |curve: &Vec<(f64, f64)>| {
                curve
                    .windows(2)
                    .map(|p| (p[1].0 - p[0].0) * (p[0].1 + p[1].1) / 2e4)
                    .sum()
            };
            ClassFigures {
                name: name.clone(),
                rows: truly,
                recall_pct: percent(right, truly),
                precision_pct: percent(right, answered),
                false_alarm_pct: percent(answered - right, rows - truly),
                auc: curve.as_ref().map(area),
                curve: thinned(curve.unwrap_or_default()),
            }
        };
        let mut ranked = Vec::from_iter(answers.margins().zip(0..rows));
        ranked.sort_unstable_by_key(|&(margin, row)| (margin, answers.places[row]));
        let doubtful = ranked.iter().take(DOUBTFUL).map(|&(margin, row)| Doubtful {
            example: answers.places[row],
            label: answers.labels[row],
            answer: answers.decisions[row].class.0,
            margin: f64::from(margin) / ONE,
        });
        let quantile = |step: usize| f64::from(ranked[step * (rows - 1) / MARGIN_STEPS].0) / ONE;
        let classes: Vec<_> = classes.iter().enumerate().map(figures).collect();
        Self {
            number: NumberFigures::new(answers),
            auc: classes[1].auc.filter(|_| schema.is_only_novelty()),
            is_novelty: schema.is_only_novelty(),
            doubtful: doubtful.collect(),
            margins: (0..=MARGIN_STEPS).map(quantile).collect(),
            rows,
            wrong,
            error_pct: percent(wrong, rows).unwrap_or(0.0),
            no_rule_fired: answers.has_rules.then_some(unfired),
            unsure,
            sure_error_pct: percent(sure_wrong, rows - unsure),
            classes,
            confusion,
        }
    }
}

/// Keeps points about evenly spaced along the curve, and both ends.
fn thinned(mut curve: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    curve.dedup_by_key(|(x, y)| ((*x + *y) * (CURVE_POINTS - 1) as f64 / 200.0) as usize);
    if let Some(last) = curve.last_mut() {
        *last = (100.0, 100.0);
    }
    curve
}
