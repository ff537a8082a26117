//! A model's answers beside the truth, row by row.

use crate::base::error::{ModelFault, Result};
use crate::data::{Dataset, Examples, Schema, Task};
use crate::model::Trained;
use std::ops::Range;
use tinyvote_format::{ClassId, Decision, Score};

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
    /// For a number, each row's true value, and the model's.
    pub values: Vec<(f32, f32)>,
    /// Whether the model has rules.
    pub has_rules: bool,
}

impl Answers {
    /// Fails unless `data` has labels, and the inputs and classes of `trained`.
    pub fn check(trained: &Trained, data: &Dataset) -> Result<(), ModelFault> {
        let Schema {
            columns,
            classes,
            task,
            ..
        } = Schema::of(&trained.model());
        // Rows that a model learnt from lack its "none of these".
        let own =
            classes.len() - usize::from(task == Task::Novelty && data.schema.task == Task::Classes);
        if (&columns, &classes[..own]) != (&data.schema.columns, &data.schema.classes[..]) {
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
            values: with_values(trained, data.values.iter().copied(), &decisions),
            decisions,
            evidence,
            has_rules,
        })
    }

    /// One answer for each of `units`, by the vote of its rows.
    pub fn pooled(self, trained: &Trained, units: &[Range<usize>]) -> Self {
        if units.len() == self.decisions.len() {
            return self;
        }
        let firsts = || units.iter().map(|unit| unit.start);
        let mean = |unit: &Range<usize>| {
            let sum = |class: usize| {
                self.evidence[unit.clone()]
                    .iter()
                    .map(|row| i64::from(row[class]))
                    .sum::<i64>()
            };
            (0..self.evidence[0].len())
                .map(|class| (sum(class) / unit.len() as i64) as i32)
                .collect()
        };
        let decisions =
            Vec::from_iter(units.iter().map(|unit| vote(&self.decisions[unit.clone()])));
        let values = firsts()
            .filter_map(|row| self.values.get(row))
            .map(|pair| pair.0);
        Self {
            places: firsts().map(|row| self.places[row]).collect(),
            labels: firsts()
                .filter_map(|row| self.labels.get(row))
                .copied()
                .collect(),
            values: with_values(trained, values, &decisions),
            evidence: units.iter().map(mean).collect(),
            decisions,
            has_rules: self.has_rules,
        }
    }

    /// The share of wrong answers or, for a number, the mean squared error.
    pub fn loss(&self) -> f64 {
        let misses = self
            .values
            .iter()
            .map(|&(truth, said)| f64::from(truth) - f64::from(said));
        let sum = match self.values.is_empty() {
            true => self.wrong() as f64,
            false => misses.map(|miss| miss * miss).sum(),
        };
        sum / self.decisions.len() as f64
    }

    /// Appends `other`'s rows.
    pub fn extend(&mut self, other: Self) {
        self.places.extend(other.places);
        self.labels.extend(other.labels);
        self.decisions.extend(other.decisions);
        self.evidence.extend(other.evidence);
        self.values.extend(other.values);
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

/// As [`Trained::weigh`], for `examples` that were read for `trained`. A recording counts once, by
/// the vote of its windows and their mean evidence.
pub fn weigh(trained: &Trained, examples: &Examples) -> Result<(Vec<Decision>, Vec<Vec<i32>>)> {
    let answers = Answers::new(trained, &examples.dataset)?.pooled(trained, &examples.units());
    Ok((answers.decisions, answers.evidence))
}

/// Each of the `truths` beside the number that its one of `decisions` stands for.
pub fn with_values(
    trained: &Trained,
    truths: impl Iterator<Item = f32>,
    decisions: &[Decision],
) -> Vec<(f32, f32)> {
    let model = trained.model();
    truths
        .zip(decisions.iter().filter_map(|said| model.value(said)))
        .collect()
}

/// The decision on a recording, from those on its windows. Each votes for its class with its score,
/// and the winner's score is its mean lead: for a number, that is the mean of their values.
pub fn vote(windows: &[Decision]) -> Decision {
    // Each row of a table comes this way.
    if let [only] = windows {
        return *only;
    }
    let classes = windows
        .iter()
        .map(|said| usize::from(said.class.0) + 1)
        .max()
        .unwrap_or(0);
    let mut sums = vec![(0i64, 0); classes + 1];
    for said in windows {
        let (scores, count) = &mut sums[usize::from(said.class.0)];
        (*scores, *count) = (*scores + i64::from(said.score.to_bits()), *count + 1);
    }
    let class = (0..classes)
        .rev()
        .max_by_key(|&class| sums[class])
        .unwrap_or(0);
    let best = sums.remove(class).0;
    let lead =
        (best - sums.iter().map(|sum| sum.0).max().unwrap_or(0)) / windows.len().max(1) as i64;
    let fired = windows.iter().any(|said| said.rule_fired);
    let unsure = 2 * windows.iter().filter(|said| said.unsure).count() > windows.len();
    Decision::new(
        ClassId(class as u16),
        Score::from_bits(lead as i32),
        fired,
        unsure,
    )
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
