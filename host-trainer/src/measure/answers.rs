//! A model's answers beside the truth, row by row.

use crate::base::error::{ModelFault, Result};
use crate::data::{Dataset, Schema};
use crate::model::Trained;
use tinyvote_format::Decision;

/// What a model said about labelled rows.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// Each row's place among the examples.
    pub places: Vec<usize>,
    /// Each row's true class.
    pub labels: Vec<u16>,
    /// Each row's decision.
    pub decisions: Vec<Decision>,
    /// Each row's evidence for each class.
    pub evidence: Vec<Vec<i32>>,
    /// Whether the model has rules.
    pub has_rules: bool,
}

impl Answers {
    /// Fails unless `data` has labels, and the inputs and classes of `trained`.
    pub fn check(trained: &Trained, data: &Dataset) -> Result<(), ModelFault> {
        let Schema {
            columns, classes, ..
        } = Schema::of(&trained.model());
        if (&columns, &classes) != (&data.schema.columns, &data.schema.classes) {
            return Err(ModelFault::OtherInputs);
        }
        let known = data
            .labels
            .iter()
            .all(|&label| usize::from(label) < classes.len());
        (known && data.labels.len() == data.row_count().max(1))
            .then_some(())
            .ok_or(ModelFault::NoLabels)
    }

    /// Runs `trained` on `data`.
    pub fn new(trained: &Trained, data: &Dataset) -> Result<Self> {
        let (decisions, evidence) = trained.weigh(data)?;
        let has_rules = !trained.model().vote().stored.rules.is_empty();
        Ok(Self {
            places: (0..data.row_count()).collect(),
            labels: data.labels.clone(),
            decisions,
            evidence,
            has_rules,
        })
    }

    /// Appends `other`'s rows.
    pub fn extend(&mut self, other: Self) {
        self.places.extend(other.places);
        self.labels.extend(other.labels);
        self.decisions.extend(other.decisions);
        self.evidence.extend(other.evidence);
        self.has_rules |= other.has_rules;
    }

    /// The number of wrong answers.
    pub fn wrong(&self) -> usize {
        let rows = self.decisions.iter().zip(&self.labels);
        rows.filter(|(decision, label)| decision.class.0 != **label)
            .count()
    }

    /// How far each row's true class is ahead of the best other, as the bits of a score.
    pub fn margins(&self) -> impl Iterator<Item = i32> {
        self.evidence
            .iter()
            .zip(&self.labels)
            .map(|(evidence, &label)| lead(evidence, label.into()))
    }

    /// Percent of false alarms and percent found, as the threshold of `class` falls.
    pub fn curve(&self, class: usize) -> Option<Vec<(f64, f64)>> {
        let rows = self.evidence.iter().zip(&self.labels);
        let mut leads: Vec<_> = rows
            .map(|(evidence, &label)| (lead(evidence, class), usize::from(label) == class))
            .collect();
        leads.sort_unstable_by(|a, b| b.cmp(a));
        let positives = leads.iter().filter(|(_, positive)| *positive).count();
        let (mut found, mut seen) = (0, 0);
        let points = leads.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            found += equal.iter().filter(|(_, positive)| *positive).count();
            seen += equal.len();
            Some((
                percent(seen - found, leads.len() - positives)?,
                percent(found, positives)?,
            ))
        });
        [Some((0.0, 0.0))].into_iter().chain(points).collect()
    }
}

/// `part` as a percentage of `whole`, unless that is zero.
pub fn percent(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

/// How far the evidence for `class` is ahead of the best other class's.
pub fn lead(evidence: &[i32], class: usize) -> i32 {
    let others = evidence
        .iter()
        .enumerate()
        .filter(|&(other, _)| other != class);
    evidence[class] - others.map(|(_, &evidence)| evidence).max().unwrap_or(0)
}
