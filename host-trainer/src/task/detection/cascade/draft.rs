//! A cascade that is still being put together.

use super::windows::{DEVIATION, WindowSet};
use crate::base::error::Result;
use crate::learn::layer::{Layer, Unit};
use crate::model::Trained;
use crate::model::quantize::network::{InputScale, Quantized};
use crate::model::sections::Sections;
use rayon::prelude::*;
use tinyvote_firmware::Score;
use tinyvote_firmware::trainer::Scorer;
use tinyvote_format::layout::cascade::{self, Cascade, Settings, Shortcuts, Source};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::write;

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
    pub shortcuts: Shortcuts,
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

    /// The cascade of a finished model, with the other `sections` that it is to have.
    pub fn of(cascade: &Cascade<'_>, sections: Sections) -> Self {
        let stage = |stage: cascade::Stage<'_>| Stage {
            source: stage.source,
            threshold: stage.threshold,
            vote: stage.vote.into(),
        };
        Self {
            sections,
            settings: cascade.settings,
            shortcuts: Shortcuts::default(),
            steps: cascade.steps.into(),
            stages: cascade.stages().map(stage).collect(),
        }
    }

    /// The cascade's section.
    pub fn section(&self) -> Vec<u8> {
        let stages = self.stages.iter().map(|stage| cascade::Stage {
            source: stage.source,
            threshold: stage.threshold,
            vote: &stage.vote,
        });
        write::cascade(self.settings, &self.steps, stages)
    }

    /// This with the cascade of `tilted` for scans of up to so many `degrees`.
    pub fn with_tilted(mut self, degrees: u8, tilted: &Self) -> Self {
        self.sections = self
            .sections
            .with(tag::TILTED, [vec![degrees], tilted.section()].concat());
        self
    }

    pub fn finish(&self) -> Result<Trained> {
        let mut sections = self.sections.clone().with(tag::CASCADE, self.section());
        if self.shortcuts != Shortcuts::default() {
            sections = sections.with(tag::SHORTCUTS, write::shortcuts(self.shortcuts));
        }
        sections.finish()
    }

    /// Appends `vote` as a stage, with a threshold of even odds.
    pub fn push(&mut self, source: Source, vote: &write::Vote) {
        self.stages.push(Stage {
            source,
            threshold: 0,
            vote: vote.to_bytes(self.settings.shape(source, self.stages.len())),
        });
    }

    /// Appends a network that was trained on normalised windows.
    pub fn push_network(&mut self, source: Source, mut layers: Vec<Layer>) {
        // A normalised window sums to zero, so a neuron's mean weight does nothing.
        for unit in &mut layers[0].units {
            let mean = unit.weights.iter().sum::<f32>() / unit.weights.len() as f32;
            unit.weights.iter_mut().for_each(|weight| *weight -= mean);
        }
        let input = InputScale {
            step: 1.0 / f64::from(DEVIATION),
            zeros: &[0.0],
        };
        let mut quantized = Quantized::default();
        quantized.add_network(&layers, input);
        for (neuron, unit) in quantized.layers[0].neurons.iter_mut().zip(&layers[0].units) {
            balance(&mut neuron.weights, &unit.weights);
        }
        let vote = write::Vote {
            layers: quantized.layers,
            ..Default::default()
        };
        self.push(source, &vote);
    }

    /// Appends a gate that lets every window through, with a score of zero.
    pub fn push_open_gate(&mut self) {
        let weights = vec![0.0; self.settings.shape(Source::Half, 0).features];
        let layer = Layer {
            activation: Activation::Output,
            units: vec![Unit { weights, bias: 0.0 }],
        };
        self.push_network(Source::Half, vec![layer]);
    }

    /// For each of `windows`, the bits of the scores that the stages from `first` on give it.
    pub fn scores(&self, windows: &WindowSet, first: usize) -> Result<Vec<Vec<i32>>> {
        let file = self.finish()?;
        let model = file.model();
        let piece = |page: usize| {
            let windows = windows.page(page);
            let mut scratch = vec![0; tinyvote_firmware::scratch_size(&model)];
            let mut scorer = Scorer::new(&model, &mut scratch)?;
            Ok((0..windows.len())
                .map(|index| scorer.scores(windows.get(index), first).to_vec())
                .collect())
        };
        let pieces: Result<Vec<Vec<_>>> = (0..windows.pages()).into_par_iter().map(piece).collect();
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
