//! The instructions and the cycles that a model takes.

use super::cycles::{Call, Part, Plan};
use crate::model::cycles::Cpu;
use serde::Serialize;
use std::collections::BTreeMap;

/// The exact instructions that a device took for each of some inputs.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    /// For each input: to the answer, from a frame or from a row's codes.
    pub(crate) answers: Vec<u32>,
    /// For each row: from its readings to its codes.
    pub(crate) encodings: Vec<u32>,
    /// For each row whose readings are all bytes: from those to the answer.
    pub(crate) from_bytes: Vec<u32>,
    /// For each frame: to see that it has not changed, and skip it.
    pub(crate) stills: Vec<u32>,
    /// For a signal: its decisions a second, which is zero if its rate is not known.
    pub(crate) pace: Option<f64>,
}

impl Counts {
    /// Adds the counts of more inputs to the same model.
    pub fn extend(&mut self, other: Self) {
        self.answers.extend(other.answers);
        self.encodings.extend(other.encodings);
        self.from_bytes.extend(other.from_bytes);
        self.stills.extend(other.stills);
        self.pace = other.pace;
    }

    /// Their means and worst cases. [`Connection::cost`](super::Connection::cost) adds cycles.
    pub fn cost(&self) -> Cost {
        let count = |counts: &[u32]| Some(counts.len()).filter(|&count| count > 0);
        let mean = |counts: &[u32]| {
            Some(counts.iter().copied().map(f64::from).sum::<f64>() / count(counts)? as f64)
        };
        let encodings = self.encodings.iter().chain(std::iter::repeat(&0));
        let totals = self.answers.iter().zip(encodings).map(|(a, b)| a + b);
        let totals: Vec<u32> = totals.collect();
        Cost {
            cycles: None,
            mean_total_instructions: mean(&totals).unwrap_or(0.0),
            worst_total_instructions: totals.iter().copied().max().unwrap_or(0),
            mean_instructions_from_bytes: mean(&self.from_bytes)
                .filter(|_| self.from_bytes.len() == totals.len()),
            rows: count(&self.answers).filter(|_| self.stills.is_empty() && self.pace.is_none()),
            windows: count(&self.answers).filter(|_| self.pace.is_some()),
            instructions_a_second: (self.pace.filter(|&pace| pace > 0.0))
                .and_then(|pace| Some(pace * mean(&totals)?)),
            frames: count(&self.stills),
            mean_instructions: mean(&self.answers).unwrap_or(0.0),
            worst_instructions: self.answers.iter().copied().max().unwrap_or(0),
            mean_encoding_instructions: mean(&self.encodings),
            still_instructions: self.stills.iter().copied().max(),
        }
    }
}

/// What one input costs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Its modelled cycles, on a core that has them. All else is in exact instructions.
    #[serde(flatten)]
    pub cycles: Option<Cycles>,
    /// The mean from the raw input to the answer.
    pub mean_total_instructions: f64,
    /// The worst case of the same.
    pub worst_total_instructions: u32,
    /// The same mean through `classify_bytes`, if every reading is a byte.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_instructions_from_bytes: Option<f64>,
    /// The rows or tensors that were counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<usize>,
    /// The windows that were counted, for a model of a signal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub windows: Option<usize>,
    /// What a second of that signal costs, at the model's rate and hop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions_a_second: Option<f64>,
    /// The frames that were counted, for a model of frames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<usize>,
    /// The mean to the answer, from a frame or from a row's codes.
    pub mean_instructions: f64,
    /// The worst case of the same.
    pub worst_instructions: u32,
    /// The mean from a row's readings, or a window's samples, to its codes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_encoding_instructions: Option<f64>,
    /// The worst case of a frame that has not changed, and is skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub still_instructions: Option<u32>,
}

/// What one input costs in cycles, as Arm's manuals price each instruction with no wait states.
///
/// Every input's instructions are counted. A sample of the inputs is traced, and gives the cycles
/// of an instruction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cycles {
    /// The core that is modelled.
    pub core: Cpu,
    /// The inputs that were traced.
    pub traced: usize,
    /// The mean from the raw input to the answer.
    pub mean_cycles: f64,
    /// The worst case of the same.
    pub worst_cycles: f64,
    /// The same mean through `classify_bytes`, if every reading is a byte.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_cycles_from_bytes: Option<f64>,
    /// What a second of a signal costs, at the model's rate and hop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles_a_second: Option<f64>,
    /// The worst case of a frame that has not changed, and is skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub still_cycles: Option<f64>,
    /// The time that they take, once [a clock](Self::set_clock) is known.
    #[serde(flatten)]
    pub time: Option<Time>,
    /// What the mean is spent on: each layer, stage or other part, in the order of the work.
    pub parts: Vec<Share>,
}

/// The cycles of one part of a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// Such as `encoding`, `stage 2` or `layer 3, conv`.
    pub name: String,
    /// Its mean for an input.
    pub cycles: f64,
    /// That as a percentage of the whole.
    pub share_pct: f64,
}

/// The time from the raw input to the answer.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Time {
    /// The core's clock.
    pub mhz: f64,
    /// The mean, in milliseconds.
    pub mean_ms: f64,
    /// The worst case.
    pub worst_ms: f64,
}

impl Cycles {
    /// Sets the time that they take at `mhz`.
    pub fn set_clock(&mut self, mhz: f64) {
        self.time = Some(Time {
            mhz,
            mean_ms: self.mean_cycles / mhz / 1e3,
            worst_ms: self.worst_cycles / mhz / 1e3,
        });
    }
}

/// What a call that a device measures does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// From a row's readings, or a window's samples, to codes.
    Encode,
    /// To the answer, from those codes or from a whole input.
    Answer,
    /// From a row of bytes to the answer.
    FromBytes,
    /// Skips a frame that has not changed.
    Still,
}

/// The calls that were traced, for each [`Step`].
pub struct Priced {
    cpu: Cpu,
    plan: Plan,
    calls: [Vec<Call>; 4],
}

impl Priced {
    pub(super) fn new(cpu: Cpu, plan: Plan) -> Self {
        let calls = Default::default();
        Self { cpu, plan, calls }
    }

    pub(super) fn add(&mut self, step: Step, call: Call) {
        self.calls[step as usize].push(call);
    }

    /// The calls of `step`.
    pub fn calls(&self, step: Step) -> &[Call] {
        &self.calls[step as usize]
    }

    /// The cycles of so many `instructions` of `step`.
    pub fn scaled(&self, step: Step, instructions: f64) -> f64 {
        let sum = |of: fn(&Call) -> u64| self.calls(step).iter().map(of).sum::<u64>() as f64;
        instructions * sum(|call| call.cycles) / sum(|call| call.instructions).max(1.0)
    }

    /// The mean cycles of each part of the work that `cost` counts.
    fn parts(&self, cost: &Cost) -> Vec<(String, f64)> {
        let encoding = cost.mean_encoding_instructions.unwrap_or(0.0);
        let mut parts = BTreeMap::new();
        for (step, mean) in [
            (Step::Encode, encoding),
            (Step::Answer, cost.mean_instructions),
        ] {
            let calls = self.calls(step);
            let traced: u64 = calls.iter().map(|call| call.instructions).sum();
            for (&part, &cycles) in calls.iter().flat_map(|call| &call.parts) {
                let part = match (part, step) {
                    (Part::Start, Step::Encode) if cost.windows.is_some() => Part::Start,
                    (Part::Start, Step::Answer) if encoding > 0.0 => Part::Decision,
                    (Part::Start, _) if calls[0].parts.contains_key(&Part::Merging) => {
                        Part::Pyramid
                    }
                    (Part::Start, _) => Part::Encoding,
                    _ => part,
                };
                *parts.entry(part).or_insert(0.0) += cycles as f64 * mean / traced.max(1) as f64;
            }
        }
        let named = |(part, cycles)| (self.plan.name(part), cycles);
        parts.into_iter().map(named).collect()
    }

    /// The cycles of `cost`, if any of it was traced.
    pub(super) fn cycles(&self, cost: &Cost) -> Option<Cycles> {
        let (encodings, answers) = (self.calls(Step::Encode), self.calls(Step::Answer));
        let totals = answers.iter().enumerate().map(|(at, answer)| {
            let both = || encodings.get(at).into_iter().chain([answer]);
            let instructions: u64 = both().map(|call| call.instructions).sum();
            (instructions, both().map(|call| call.cycles).sum::<u64>())
        });
        let (most_instructions, their_cycles) = totals.max()?;
        let parts = self.parts(cost);
        let mean: f64 = parts.iter().map(|part| part.1).sum();
        let worst = f64::from(cost.worst_total_instructions) / most_instructions as f64;
        let share = |(name, cycles)| Share {
            name,
            cycles,
            share_pct: 100.0 * cycles / mean,
        };
        Some(Cycles {
            core: self.cpu,
            traced: answers.len(),
            mean_cycles: mean,
            worst_cycles: (worst * their_cycles as f64).max(mean).round(),
            mean_cycles_from_bytes: (cost.mean_instructions_from_bytes)
                .map(|mean| self.scaled(Step::FromBytes, mean)),
            cycles_a_second: (cost.instructions_a_second)
                .map(|second| second * mean / cost.mean_total_instructions),
            still_cycles: (cost.still_instructions)
                .map(|worst| self.scaled(Step::Still, worst.into()).round()),
            time: None,
            parts: parts.into_iter().map(share).collect(),
        })
    }
}
