//! A cascade that is still being put together.

use super::windows::{DEVIATION, Windows};
use crate::quantize::file::Sections;
use crate::quantize::network::{InputScale, Quantized};
use crate::trained::Trained;
use anyhow::Result;
use rayon::prelude::*;
use tinyvote_firmware::Score;
use tinyvote_firmware::trainer::Scorer;
use tinyvote_format::layout::cascade::{self, Settings, Source};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::write;

/// The weights and bias of each neuron of a layer.
pub(crate) type Units = Vec<(Vec<f32>, f32)>;

/// A stage, in integers.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub source: Source,
    pub threshold: i32,
    pub vote: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct Draft {
    /// The sections other than the cascade.
    pub sections: Sections,
    pub settings: Settings,
    pub steps: Vec<u8>,
    pub stages: Vec<Stage>,
}

impl Draft {
    pub fn set_last_threshold(&mut self, threshold: Score) {
        if let Some(stage) = self.stages.last_mut() {
            stage.threshold = threshold.to_bits();
        }
    }

    pub fn thresholds(&self) -> Vec<i32> {
        self.stages.iter().map(|stage| stage.threshold).collect()
    }

    pub fn finish(&self) -> Result<Trained> {
        let stages = self.stages.iter().map(|stage| cascade::Stage {
            source: stage.source,
            threshold: stage.threshold,
            vote: &stage.vote,
        });
        let cascade = write::cascade(self.settings, &self.steps, stages);
        self.sections.clone().with(tag::CASCADE, cascade).finish()
    }

    /// Appends `vote` as a stage, with a threshold of even odds.
    pub fn push(&mut self, source: Source, vote: &write::Vote) {
        self.stages.push(Stage {
            source,
            threshold: 0,
            vote: vote.to_bytes(self.settings.shape(source, self.stages.len())),
        });
    }

    /// Appends a network that was trained on normalised windows, with `hidden` layers but the last.
    pub fn push_network(&mut self, source: Source, layers: &[Units], hidden: Activation) {
        let mut quantized = Quantized::default();
        let mut input = InputScale {
            step: 1.0 / f64::from(DEVIATION),
            zeros: &[0.0],
        };
        for (index, units) in layers.iter().enumerate() {
            let activation = if index + 1 == layers.len() {
                Activation::Output
            } else {
                hidden
            };
            if index == 0 {
                // A normalised window sums to zero, so a neuron's mean weight does nothing.
                let centred = |(weights, bias): &(Vec<f32>, f32)| {
                    let mean = weights.iter().sum::<f32>() / weights.len() as f32;
                    (weights.iter().map(|weight| weight - mean).collect(), *bias)
                };
                let units: Units = units.iter().map(centred).collect();
                quantized.add_layer(&units, activation, input, &[0.0]);
                for (neuron, (floats, _)) in quantized.layers[0].neurons.iter_mut().zip(&units) {
                    balance(&mut neuron.weights, floats);
                }
            } else {
                let typical = if hidden == Activation::Relu {
                    -112.0
                } else {
                    0.0
                };
                quantized.add_layer(units, activation, input, &[typical]);
            }
            input = match hidden {
                Activation::Relu => InputScale {
                    step: 1.0 / 32.0,
                    zeros: &[-127.0],
                },
                _ => InputScale::SIGMOID,
            };
        }
        let vote = write::Vote {
            layers: quantized.layers,
            ..Default::default()
        };
        self.push(source, &vote);
    }

    /// For each of `windows`, the bits of the scores that the stages from `first` on give it.
    pub fn scores(&self, windows: &Windows, first: usize) -> Result<Vec<Vec<i32>>> {
        let file = self.finish()?;
        let model = file.model();
        let piece = |indices: &[usize]| {
            let mut scratch = vec![0; tinyvote_firmware::scratch_size(&model)];
            let mut scorer = Scorer::new(&model, &mut scratch)?;
            Ok(indices
                .iter()
                .map(|&index| scorer.scores(windows.get(index), first).to_vec())
                .collect())
        };
        let pieces: Result<Vec<Vec<_>>> = Vec::from_iter(0..windows.len())
            .par_chunks(4096)
            .map(piece)
            .collect();
        Ok(pieces?.into_iter().flatten().collect())
    }
}

/// Makes `weights` sum to exactly zero, by moving those that rounding took farthest from `floats`.
/// The scanner can then leave the window's mean in.
fn balance(weights: &mut [i8], floats: &[f32]) {
    let dot = |with: &dyn Fn(usize) -> f32| {
        (0..floats.len())
            .map(|at| floats[at] * with(at))
            .sum::<f32>()
    };
    let scale = dot(&|at| weights[at].into()) / dot(&|at| floats[at]).max(f32::MIN_POSITIVE);
    loop {
        let excess = weights
            .iter()
            .map(|&weight| i32::from(weight))
            .sum::<i32>()
            .signum() as i8;
        let error = |at: usize| (f32::from(weights[at]) - scale * floats[at]) * f32::from(excess);
        let movable = (0..weights.len()).filter(|&at| (weights[at] - excess).abs() < 64);
        match movable.max_by(|&a, &b| error(a).total_cmp(&error(b))) {
            Some(at) if excess != 0 => weights[at] -= excess,
            _ => return,
        }
    }
}
