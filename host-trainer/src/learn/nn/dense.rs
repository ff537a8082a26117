//! Dense networks of rectifiers with one output, trained on binary cross-entropy.

use super::fit::{Gradients, Network, Run, Schedule};
use super::loss::logistic_gradient;
use super::optimizer::Parameter;
use super::product::{LANES, Matrix};
use crate::base::progress::Progress;
use crate::learn::layer::{Layer, Unit};
use crate::learn::random::Random;
use tinyvote_format::layout::networks::Activation;

/// The examples in a batch, and in each part of one.
pub const BATCH: usize = 256;
const PART: usize = 128;
/// Where the file's rectifier saturates.
const CEILING: f32 = 254.0 / 32.0;
/// Adam's second moment takes about this many batches to settle.
const WARMUP: usize = 100;
/// Keeps the weights small enough to round well to 7 bits.
const DECAY: f32 = 0.03;

/// What one example should give.
#[derive(Clone, Copy)]
pub struct Target {
    /// From 0 to 1.
    pub probability: f32,
    /// What its loss is multiplied by.
    pub weight: f32,
}

/// Writes the input for a place in a batch, and returns its target.
pub type Draw<'a> = dyn Fn(usize, &mut Random, &mut [f32]) -> Target + Sync + 'a;

/// One layer. Its rows are padded to whole lanes with units whose weights stay zero.
#[derive(Clone)]
struct Dense {
    inputs: usize,
    units: usize,
    /// A row of weights for each input, and then the row of biases.
    values: Vec<f32>,
}

impl Dense {
    fn width(&self) -> usize {
        self.units.next_multiple_of(LANES)
    }

    fn weights_and_biases(&self) -> (&[f32], &[f32]) {
        self.values.split_at(self.values.len() - self.width())
    }
}

/// A network that is being trained.
#[derive(Clone)]
pub struct Relu(Vec<Dense>);

impl Network for Relu {
    fn parameters(&mut self) -> Vec<Parameter<'_>> {
        let layers = self.0.iter_mut();
        Vec::from_iter(layers.map(|layer| Parameter {
            values: &mut layer.values,
            filters: None,
        }))
    }
}

impl Relu {
    pub fn random(inputs: usize, hidden: &[usize], random: &mut Random) -> Self {
        let widths = [&[inputs], hidden, &[1]].concat();
        let layer = |pair: &[usize]| {
            let (inputs, units) = (pair[0], pair[1]);
            let [rows, width] = [inputs, units].map(|count| count.next_multiple_of(LANES));
            let (mut values, reach) = (vec![0.0; (rows + 1) * width], (1.5 / inputs as f32).sqrt());
            for row in values.chunks_mut(width).take(inputs) {
                row[..units].fill_with(|| random.between(-reach, reach));
            }
            Dense {
                inputs,
                units,
                values,
            }
        };
        Self(widths.windows(2).map(layer).collect())
    }

    pub fn layers(&self) -> Vec<Layer> {
        let unpadded = |(index, layer): (usize, &Dense)| {
            let (weights, biases) = layer.weights_and_biases();
            let unit = |unit: usize| Unit {
                weights: Vec::from_iter(
                    (0..layer.inputs).map(|at| weights[at * layer.width() + unit]),
                ),
                bias: biases[unit],
            };
            Layer {
                activation: match index + 1 == self.0.len() {
                    true => Activation::Output,
                    false => Activation::Relu,
                },
                units: (0..layer.units).map(unit).collect(),
            }
        };
        self.0.iter().enumerate().map(unpadded).collect()
    }

    /// Trains for so many `batches` from `draw`, at a first `rate`.
    pub fn train(
        &mut self,
        batches: usize,
        rate: f32,
        seed: u64,
        draw: &Draw,
        progress: &dyn Progress,
    ) {
        let gradients = |network: &Self, part: usize| {
            let (random, used) = (&mut Random::new(seed, "batches", part), network.0[0].inputs);
            let width = used.next_multiple_of(LANES);
            let mut inputs = vec![0.0; PART * width];
            let rows = (part * PART % BATCH..).zip(inputs.chunks_mut(width));
            let targets =
                Vec::from_iter(rows.map(|(place, row)| draw(place, random, &mut row[..used])));
            network.gradients(inputs, &targets)
        };
        let schedule = Schedule {
            batches,
            parts: BATCH / PART,
            warmup: WARMUP,
            peak: 1.0,
            rate,
            decay: DECAY,
        };
        progress.begin("training a network", batches);
        Run::new(schedule).until(batches, self, gradients, progress);
    }

    /// The padded `inputs`, and then each layer's outputs for them.
    fn forward(&self, inputs: Vec<f32>) -> Vec<Vec<f32>> {
        let mut values = vec![inputs];
        for (index, layer) in self.0.iter().enumerate() {
            let ((weights, biases), width) = (layer.weights_and_biases(), layer.width());
            let mut sums = Matrix::new(&values[index], weights.len() / width).times(weights, width);
            let (floor, ceiling) = match index + 1 < self.0.len() {
                true => (0.0, CEILING),
                false => (f32::MIN, f32::MAX),
            };
            for row in sums.chunks_exact_mut(width) {
                (row.iter_mut().zip(biases))
                    .for_each(|(sum, bias)| *sum = (*sum + bias).clamp(floor, ceiling));
            }
            values.push(sums);
        }
        values
    }

    fn gradients(&self, inputs: Vec<f32>, targets: &[Target]) -> Gradients {
        let (values, mut all) = (self.forward(inputs), Vec::new());
        let mut deltas = vec![0.0; targets.len() * LANES];
        for (row, target) in targets.iter().enumerate() {
            let logit = values[self.0.len()][row * LANES];
            deltas[row * LANES] = target.weight * logistic_gradient(logit, target.probability);
        }
        for (index, layer) in self.0.iter().enumerate().rev() {
            let (weights, width) = (layer.weights_and_biases().0, layer.width());
            let inputs = weights.len() / width;
            let mut own = Matrix::new(&values[index], inputs)
                .transposed()
                .times(&deltas, width);
            own.extend((0..width).map(|unit| deltas[unit..].iter().step_by(width).sum::<f32>()));
            all.push(own);
            if index > 0 {
                let turned = Vec::from_iter(
                    (0..weights.len()).map(|at| weights[at % inputs * width + at / inputs]),
                );
                deltas = Matrix::new(&deltas, width).times(&turned, inputs);
                for (delta, &value) in deltas.iter_mut().zip(&values[index]) {
                    *delta = if value > 0.0 && value < CEILING {
                        *delta
                    } else {
                        0.0
                    };
                }
            }
        }
        all.reverse();
        all
    }
}

#[cfg(test)]
mod tests {
    use super::super::loss::tests::{check, logistic};
    use super::*;

    #[test]
    fn the_gradients_are_those_of_the_loss() {
        let random = &mut Random::new(1, "test", 0);
        let network = Relu::random(LANES, &[18, 3], random);
        let inputs = Vec::from_iter((0..PART * LANES).map(|_| random.between(-3.0, 3.0)));
        let targets = Vec::from_iter(inputs.chunks(LANES).map(|input| Target {
            probability: f32::from(input[0] > 0.0),
            weight: 2.0,
        }));
        check(
            &network,
            network.gradients(inputs.clone(), &targets),
            |network| {
                let logits = network.forward(inputs.clone()).pop().unwrap();
                let each = logits.iter().step_by(LANES).zip(&targets);
                each.map(|(&logit, target)| 2.0 * logistic(logit, target.probability))
                    .sum()
            },
        );
    }
}
