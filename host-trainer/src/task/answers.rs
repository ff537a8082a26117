//! A model's answers beside the truth, example by example.

use crate::base::error::Result;
use crate::data::{Dataset, Examples, Raw, Targets};
use crate::model::Trained;
use std::ops::Range;
use tinyvote_format::{ClassId, Decision, Score};

/// What a model said about one example.
#[derive(Clone, Debug)]
pub struct Answer {
    /// Its place among the examples.
    pub example: usize,
    pub decision: Decision,
    /// For each class, as the bits of a score. For a recording it is the mean over its windows.
    pub evidence: Vec<i32>,
    /// For a recording, each window's samples and decision.
    pub windows: Vec<(Range<usize>, Decision)>,
}

/// What one model said about some labelled examples.
#[derive(Clone, Debug)]
pub struct Answers {
    pub model: Trained,
    pub each: Vec<Answer>,
    /// The truth of each.
    pub targets: Targets,
    /// For recordings, their samples a second if that is known.
    pub rate: Option<f32>,
    /// For recordings, the samples from one window to the next.
    pub hop: usize,
}

/// Some stretches of a recording.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Moments {
    /// Their samples.
    pub samples: Vec<Range<usize>>,
    /// The samples a second, if that is known.
    pub rate: Option<f32>,
}

impl Answers {
    /// Those of `trained` on each row of `data`.
    pub fn of_rows(trained: &Trained, data: &Dataset) -> Result<Self> {
        let (decisions, evidence) = trained.weigh(data)?;
        let answer = |(example, (decision, evidence))| Answer {
            example,
            decision,
            evidence,
            windows: Vec::new(),
        };
        Ok(Self {
            model: trained.clone(),
            each: decisions
                .into_iter()
                .zip(evidence)
                .enumerate()
                .map(answer)
                .collect(),
            targets: data.targets.clone(),
            rate: None,
            hop: 0,
        })
    }

    /// If the rows were the windows of `examples`, one answer for each recording, by `pool`.
    pub fn pooled(self, examples: &Examples, pool: impl Fn(&[Decision]) -> Decision) -> Self {
        let Raw::Samples(windows, signal) = examples.raw() else {
            return self;
        };
        let units = examples.units();
        let answer = |unit: &Range<usize>| {
            let own = &self.each[unit.clone()];
            let decisions = Vec::from_iter(own.iter().map(|it| it.decision));
            let sum = |class: usize| {
                own.iter()
                    .map(|it| i64::from(it.evidence[class]))
                    .sum::<i64>()
            };
            let samples = windows[unit.clone()]
                .iter()
                .map(|window| window.samples(signal.window));
            Answer {
                example: unit.start,
                decision: pool(&decisions),
                evidence: Vec::from_iter(
                    (0..own[0].evidence.len()).map(|class| (sum(class) / own.len() as i64) as i32),
                ),
                windows: samples.zip(decisions).collect(),
            }
        };
        Self {
            each: units.iter().map(answer).collect(),
            targets: (self.targets).select(&Vec::from_iter(units.iter().map(|unit| unit.start))),
            rate: signal.rate(),
            hop: signal.hop,
            model: self.model,
        }
    }

    /// The stretches of `answer`'s recording whose windows' decisions are `wanted`.
    pub fn moments(&self, answer: &Answer, wanted: impl Fn(&Decision) -> bool) -> Moments {
        let mut samples: Vec<Range<usize>> = Vec::new();
        for (window, _) in answer.windows.iter().filter(|window| wanted(&window.1)) {
            match samples.last_mut() {
                Some(last) if last.end >= window.start => last.end = window.end,
                _ => samples.push(window.clone()),
            }
        }
        Moments {
            samples,
            rate: self.rate,
        }
    }
}

/// The decision on a recording, from those on its windows. Each votes for its class with its score,
/// and the winner's score is its mean lead: for a number, that is the mean of their values.
pub fn vote(windows: &[Decision]) -> Decision {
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
