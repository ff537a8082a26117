//! The instructions that a model takes.

use serde::Serialize;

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

    /// Their means and worst cases.
    pub fn cost(&self) -> Cost {
        let count = |counts: &[u32]| Some(counts.len()).filter(|&count| count > 0);
        let mean = |counts: &[u32]| {
            Some(counts.iter().copied().map(f64::from).sum::<f64>() / count(counts)? as f64)
        };
        let encodings = self.encodings.iter().chain(std::iter::repeat(&0));
        let totals = self.answers.iter().zip(encodings).map(|(a, b)| a + b);
        let totals: Vec<u32> = totals.collect();
        Cost {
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

/// What one input costs, in instructions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cost {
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
