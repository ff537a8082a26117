//! A float network with one hidden layer of sigmoids, and its gradient.
//!
//! Sums run in a fixed order with no fused multiply, and the sigmoid is our own, so training
//! gives the same bits on every machine, whatever vector width it has.

use crate::learn::layer::{Layer, Unit, sigmoid};
use crate::learn::random::Random;
use serde::{Deserialize, Serialize};
use tinyvote_format::layout::networks::Activation;

/// Hidden units are processed this many at a time.
const LANES: usize = 8;
type Lanes = [f32; LANES];

/// The weights of a network, or a value for each of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    inputs: usize,
    hidden: usize,
    /// For each group of hidden units: a weight from each input, then the bias.
    first: Vec<Lanes>,
    /// For each output: a weight from each hidden unit. Those of padding units stay zero.
    second: Vec<Lanes>,
    output_biases: Vec<f32>,
}

/// The values that one example gives a network's units.
pub struct Pass {
    /// The example, followed by the constant one that biases multiply.
    input: Vec<f32>,
    hidden: Vec<Lanes>,
    /// The outputs' sums.
    pub sums: Vec<f32>,
    /// The outputs.
    pub outputs: Vec<f32>,
}

impl Pass {
    /// Where the example goes.
    pub fn input(&mut self) -> &mut [f32] {
        self.input
            .split_last_mut()
            .map_or(&mut [], |(_, input)| input)
    }
}

/// The settings of one update: `dw = -rate * (gradient + decay * w) + momentum * previous dw`.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    /// The paper's alpha.
    pub rate: f32,
    /// The paper's beta.
    pub momentum: f32,
    /// Weight decay, which the paper does not have.
    pub decay: f32,
}

impl Network {
    /// A network with small random weights.
    pub fn random(inputs: usize, hidden: usize, outputs: usize, random: &mut Random) -> Self {
        let groups = hidden.div_ceil(LANES);
        let mut lanes = |group: usize, fan_in: usize| -> Lanes {
            let reach = 1.0 / (fan_in as f32).sqrt();
            std::array::from_fn(|lane| {
                if group * LANES + lane < hidden {
                    random.between(-reach, reach)
                } else {
                    0.0
                }
            })
        };
        let first = (0..groups * (inputs + 1))
            .map(|at| lanes(at / (inputs + 1), inputs))
            .collect();
        let second = (0..outputs * groups)
            .map(|at| lanes(at % groups, hidden))
            .collect();
        Self {
            inputs,
            hidden,
            first,
            second,
            output_biases: vec![0.0; outputs],
        }
    }

    /// The same shape, with every value zero.
    pub fn zeroed(&self) -> Self {
        let mut zeroed = self.clone();
        zeroed.values_mut().for_each(|value| *value = 0.0);
        zeroed
    }

    /// Every weight and bias.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.first
            .iter_mut()
            .chain(&mut self.second)
            .flatten()
            .chain(&mut self.output_biases)
    }

    /// The hidden layer, and then the outputs.
    pub fn layers(&self) -> [Layer; 2] {
        let hidden = (0..self.hidden).map(|unit| {
            let group = &self.first[unit / LANES * (self.inputs + 1)..][..=self.inputs];
            let weights = group[..self.inputs].iter().map(|lanes| lanes[unit % LANES]);
            Unit {
                weights: weights.collect(),
                bias: group[self.inputs][unit % LANES],
            }
        });
        let rows = self.second.chunks(self.hidden.div_ceil(LANES));
        let outputs = rows.zip(&self.output_biases).map(|(row, &bias)| Unit {
            weights: row.as_flattened()[..self.hidden].to_vec(),
            bias,
        });
        [
            Layer {
                activation: Activation::Sigmoid,
                units: hidden.collect(),
            },
            Layer {
                activation: Activation::Output,
                units: outputs.collect(),
            },
        ]
    }

    /// Room for one example's values.
    pub fn pass(&self) -> Pass {
        let outputs = vec![0.0; self.output_biases.len()];
        let hidden = vec![[0.0; LANES]; self.hidden.div_ceil(LANES)];
        Pass {
            input: vec![1.0; self.inputs + 1],
            hidden,
            sums: outputs.clone(),
            outputs,
        }
    }

    /// Runs the example in `pass`.
    #[inline(always)]
    pub fn forward(&self, pass: &mut Pass) {
        for (weights, hidden) in self
            .first
            .chunks_exact(self.inputs + 1)
            .zip(&mut pass.hidden)
        {
            // Four chains of additions hide their latency.
            let mut sums = [[0.0; LANES]; 4];
            let (weights, input) = (weights.as_chunks::<4>(), pass.input.as_chunks::<4>());
            for (weights, input) in weights.0.iter().zip(input.0) {
                for chain in 0..4 {
                    sums[chain] = each(|i| sums[chain][i] + weights[chain][i] * input[chain]);
                }
            }
            for (weights, input) in weights.1.iter().zip(input.1) {
                sums[0] = each(|i| sums[0][i] + weights[i] * input);
            }
            *hidden = each(|i| (sums[0][i] + sums[1][i]) + (sums[2][i] + sums[3][i]));
        }
        pass.hidden
            .as_flattened_mut()
            .iter_mut()
            .for_each(|unit| *unit = sigmoid(*unit));
        let rows = self
            .second
            .chunks_exact(pass.hidden.len())
            .zip(&self.output_biases);
        for ((weights, bias), sum) in rows.zip(&mut pass.sums) {
            let mut lanes = [0.0; LANES];
            for (weights, hidden) in weights.iter().zip(&pass.hidden) {
                lanes = each(|i| lanes[i] + weights[i] * hidden[i]);
            }
            *sum = bias + lanes.iter().sum::<f32>();
        }
        pass.outputs
            .iter_mut()
            .zip(&pass.sums)
            .for_each(|(output, &sum)| *output = sigmoid(sum));
    }

    /// Backpropagates `deltas`, the cost's gradient at each output's sum, and updates the weights.
    /// `steps` holds each weight's previous change.
    #[inline(always)]
    pub fn backward(&mut self, pass: &Pass, deltas: &[f32], update: Update, steps: &mut Self) {
        let Update {
            rate,
            momentum,
            decay,
        } = update;
        let shrink = rate * decay;
        let apply = |weights: &mut Lanes, steps: &mut Lanes, pulls: &Lanes, by: f32| {
            *steps = each(|i| momentum * steps[i] - (pulls[i] * by + shrink * weights[i]));
            *weights = each(|i| weights[i] + steps[i]);
        };
        let (groups, row) = (pass.hidden.len(), self.inputs + 1);
        for (group, hidden) in pass.hidden.iter().enumerate() {
            let real = each(|i| {
                if group * LANES + i < self.hidden {
                    hidden[i]
                } else {
                    0.0
                }
            });
            let mut blame = [0.0; LANES];
            for (output, delta) in deltas.iter().enumerate() {
                let at = output * groups + group;
                let weights = &mut self.second[at];
                blame = each(|i| blame[i] + weights[i] * delta);
                apply(weights, &mut steps.second[at], &real, rate * delta);
            }
            let pulls = each(|i| rate * blame[i] * hidden[i] * (1.0 - hidden[i]));
            let weights = self.first[group * row..][..row].iter_mut();
            for ((weights, steps), &input) in weights
                .zip(&mut steps.first[group * row..])
                .zip(&pass.input)
            {
                apply(weights, steps, &pulls, input);
            }
        }
        for ((bias, step), delta) in self
            .output_biases
            .iter_mut()
            .zip(&mut steps.output_biases)
            .zip(deltas)
        {
            *step = momentum * *step - rate * delta;
            *bias += *step;
        }
    }
}

#[inline(always)]
fn each(mut lane: impl FnMut(usize) -> f32) -> Lanes {
    [
        lane(0),
        lane(1),
        lane(2),
        lane(3),
        lane(4),
        lane(5),
        lane(6),
        lane(7),
    ]
}
