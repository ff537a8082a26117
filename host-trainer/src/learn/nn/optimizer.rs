//! The step from a gradient to new values. Filters follow Jordan's Muon: momentum, made orthogonal
//! before each step, which needs far fewer epochs than plain descent. All else follows AdamW.

use super::product::Matrix;

/// The share of the mean gradient that each batch keeps.
const MOMENTUM: f32 = 0.9;
/// The least share of the mean squared gradient that a batch replaces: one less Adam's beta 2.
const LEAST_SQUARE_SHARE: f32 = 0.01;
/// Keeps Adam's step finite where a gradient is zero.
const EPSILON: f32 = 1e-8;
/// A moment below this becomes zero, before a dead unit's decays into subnormals, which are slow.
const NEGLIGIBLE: f32 = 1e-30;
/// An orthogonal step has the same length in any layer, so one rate suits them all.
const MUON_RATE: f32 = 0.04;
/// Jordan's polynomial, which raises small singular values fastest, and the times that it is applied.
const NEWTON_SCHULZ: ([f32; 3], usize) = ([3.4445, -4.775, 2.0315], 3);

/// Some values of a network that are learnt together.
pub struct Parameter<'a> {
    pub values: &'a mut [f32],
    /// For filters that are normalised, the output channels: a row has a weight for each.
    pub filters: Option<usize>,
}

/// The size of one step.
#[derive(Clone, Copy)]
pub struct Step {
    /// The steps before it.
    pub done: usize,
    /// The share of the full rates, from 0 to 1.
    pub pace: f32,
    /// Adam's full rate.
    pub rate: f32,
    /// Adam's weight decay.
    pub decay: f32,
}

/// The running means of one parameter's gradient, and of its square.
#[derive(Default)]
pub struct Moments {
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Moments {
    /// Moves `parameter` against its `gradient`.
    pub fn step(&mut self, parameter: Parameter<'_>, gradient: &[f32], step: Step) {
        self.means.resize(gradient.len(), 0.0);
        for (mean, part) in self.means.iter_mut().zip(gradient) {
            *mean = flushed(*mean + (1.0 - MOMENTUM) * (part - *mean));
        }
        match parameter.filters {
            Some(channels) => self.muon(parameter.values, gradient, channels, step),
            None => self.adam(parameter.values, gradient, step),
        }
    }

    fn adam(&mut self, values: &mut [f32], gradient: &[f32], step: Step) {
        self.squares.resize(gradient.len(), 0.0);
        // An average that starts as a plain mean needs no correction.
        let share = (1.0 / (step.done + 1) as f32).max(LEAST_SQUARE_SHARE);
        let rate = step.rate * step.pace;
        let moments = self.means.iter().zip(&mut self.squares);
        for ((value, part), (mean, square)) in values.iter_mut().zip(gradient).zip(moments) {
            *square = flushed(*square + share * (part * part - *square));
            *value -= rate * mean / (square.sqrt() + EPSILON) + rate * step.decay * *value;
        }
    }

    /// Normalisation makes the filters' length meaningless, so it is held at one for each channel.
    fn muon(&self, weights: &mut [f32], gradient: &[f32], channels: usize, step: Step) {
        let nesterov = |(part, mean): (&f32, &f32)| part + MOMENTUM * (mean - part);
        let ahead = gradient.iter().zip(&self.means).map(nesterov);
        let direction = orthogonal(ahead.collect(), channels);
        let (scale, rate) = (
            (channels as f32).sqrt() / length(weights),
            MUON_RATE * step.pace,
        );
        (weights.iter_mut().zip(direction))
            .for_each(|(weight, change)| *weight = *weight * scale - rate * change);
    }
}

fn flushed(moment: f32) -> f32 {
    if moment.abs() < NEGLIGIBLE {
        0.0
    } else {
        moment
    }
}

fn length(values: &[f32]) -> f32 {
    values.iter().map(|value| value * value).sum::<f32>().sqrt() + 1e-12
}

/// `matrix` with its singular values brought near one, by a Newton-Schulz iteration.
fn orthogonal(mut matrix: Vec<f32>, width: usize) -> Vec<f32> {
    let ([a, b, c], rounds) = NEWTON_SCHULZ;
    let scale = 1.0 / length(&matrix);
    matrix.iter_mut().for_each(|value| *value *= scale);
    for _ in 0..rounds {
        let gram = Matrix::new(&matrix, width)
            .transposed()
            .times(&matrix, width);
        let mut factor = Matrix::new(&gram, width).times(&gram, width);
        for (at, (factor, gram)) in factor.iter_mut().zip(&gram).enumerate() {
            *factor = c * *factor + b * gram + if at % (width + 1) == 0 { a } else { 0.0 };
        }
        matrix = Matrix::new(&matrix, width).times(&factor, width);
    }
    matrix
}
