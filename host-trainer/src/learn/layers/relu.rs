//! Networks of rectifiers with one output, trained on cross-entropy by AdamW in minibatches.
//!
//! Every sum runs in one order with no fused multiply, so the bits are the same on any machine.

use crate::base::progress::Progress;
use crate::learn::layer::{Layer, Unit, sigmoid};
use crate::learn::random::Random;
use multiversion::multiversion;
use tinyvote_format::layout::networks::Activation;

/// Examples in a minibatch.
pub(crate) const BATCH: usize = 256;
/// Widths are padded to a multiple of this.
const LANES: usize = 16;
/// Rows of a product that are summed together.
const TILE: usize = 4;
/// Where the file's rectifier saturates.
const CEILING: f32 = 254.0 / 32.0;
const STEPS_A_REPORT: usize = 100;

/// Given a place in the batch, writes an input, and returns its target from 0 to 1 and its weight.
type Draw<'a> = dyn FnMut(usize, &mut [f32]) -> (f32, f32) + 'a;

/// The parameters of one layer, laid out for whole vector registers.
#[derive(Clone)]
struct Padded {
    inputs: usize,
    units: usize,
    /// A padded row of weights for each padded input, and then the row of biases.
    values: Vec<f32>,
}

fn padded(width: usize) -> usize {
    width.next_multiple_of(LANES)
}

/// How long and how hard a network is trained.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub steps: usize,
    /// The learning rate, which falls to zero in a straight line.
    pub rate: f32,
    pub decay: f32,
}

/// A network that is being trained.
#[derive(Clone)]
pub(crate) struct Relu(Vec<Padded>);

impl Relu {
    pub fn random(inputs: usize, hidden: &[usize], random: &mut Random) -> Self {
        let widths = [&[inputs], hidden, &[1]].concat();
        let layer = |pair: &[usize]| {
            let (inputs, units) = (pair[0], pair[1]);
            let mut values = vec![0.0; (padded(inputs) + 1) * padded(units)];
            let reach = (1.5 / inputs as f32).sqrt();
            for row in values.chunks_mut(padded(units)).take(inputs) {
                row[..units].fill_with(|| random.between(-reach, reach));
            }
            Padded {
                inputs,
                units,
                values,
            }
        };
        Self(widths.windows(2).map(layer).collect())
    }

    pub fn layers(&self) -> Vec<Layer> {
        let unpadded = |(index, layer): (usize, &Padded)| {
            let at = |row: usize, unit: usize| layer.values[row * padded(layer.units) + unit];
            let unit = |unit| Unit {
                weights: (0..layer.inputs).map(|input| at(input, unit)).collect(),
                bias: at(padded(layer.inputs), unit),
            };
            Layer {
                activation: if index + 1 == self.0.len() {
                    Activation::Output
                } else {
                    Activation::Relu
                },
                units: (0..layer.units).map(unit).collect(),
            }
        };
        self.0.iter().enumerate().map(unpadded).collect()
    }

    /// Trains on examples from `draw`.
    pub fn train(&mut self, schedule: Schedule, draw: &mut Draw, progress: &dyn Progress) {
        progress.begin(
            "training a network",
            schedule.steps.div_ceil(STEPS_A_REPORT),
        );
        let zeros: Vec<Vec<f32>> = self
            .0
            .iter()
            .map(|layer| vec![0.0; layer.values.len()])
            .collect();
        let (mut slopes, mut means, mut squares) = (zeros.clone(), zeros.clone(), zeros);
        let inputs = self.0[0].inputs;
        let widths = [inputs]
            .into_iter()
            .chain(self.0.iter().map(|layer| layer.units));
        let mut values: Vec<Vec<f32>> = widths
            .map(|width| vec![0.0; BATCH * padded(width)])
            .collect();
        let mut unseen = 1.0;
        for step in 0..schedule.steps {
            let rows = values[0].chunks_mut(padded(inputs)).enumerate();
            let targets: Vec<_> = rows
                .map(|(place, row)| draw(place, &mut row[..inputs]))
                .collect();
            gradient(&self.0, &mut values, &targets, &mut slopes);
            unseen *= 0.99;
            let left = 1.0 - step as f32 / schedule.steps as f32;
            let rate = schedule.rate * left * (1.0 - unseen);
            for (index, layer) in self.0.iter_mut().enumerate() {
                let moments = (&mut means[index][..], &mut squares[index][..]);
                update(layer, &slopes[index], moments, rate, schedule.decay);
            }
            if step % STEPS_A_REPORT == 0 {
                progress.step();
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn update(
    layer: &mut Padded,
    slopes: &[f32],
    (means, squares): (&mut [f32], &mut [f32]),
    rate: f32,
    decay: f32,
) {
    for (((value, &slope), mean), square) in
        layer.values.iter_mut().zip(slopes).zip(means).zip(squares)
    {
        // The specks keep a dead unit's moments from becoming subnormal, which is slow.
        *mean = 0.9 * *mean + 0.1 * slope + 1e-30;
        *square = 0.99 * *square + 0.01 * slope * slope + 1e-30;
        *value -= rate * (*mean / (square.sqrt() + 1e-6) + decay * *value);
    }
    let (width, units) = (padded(layer.units), layer.units);
    layer
        .values
        .chunks_mut(width)
        .for_each(|row| row[units..].fill(0.0));
}

/// Sets `slopes` to the gradient of the batch in `values[0]`. The other `values` are working space.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn gradient(
    layers: &[Padded],
    values: &mut [Vec<f32>],
    targets: &[(f32, f32)],
    slopes: &mut [Vec<f32>],
) {
    for (index, layer) in layers.iter().enumerate() {
        let [input, output] = values
            .get_disjoint_mut([index, index + 1])
            .expect("a value for each layer");
        let (inputs, units) = (padded(layer.inputs), padded(layer.units));
        let (weights, biases) = layer.values.split_at(inputs * units);
        multiply(input, inputs, weights, units, output);
        let (floor, ceiling) = if index + 1 < layers.len() {
            (0.0, CEILING)
        } else {
            (f32::MIN, f32::MAX)
        };
        for row in output.chunks_exact_mut(units) {
            row.iter_mut()
                .zip(biases)
                .for_each(|(sum, bias)| *sum = (*sum + bias).clamp(floor, ceiling));
        }
    }
    let mut deltas = vec![0.0; BATCH * LANES];
    let outputs = values[layers.len()].chunks_exact(LANES);
    for ((delta, output), (target, weight)) in
        deltas.chunks_exact_mut(LANES).zip(outputs).zip(targets)
    {
        delta[0] = (sigmoid(output[0]) - target) * weight / BATCH as f32;
    }
    for (index, layer) in layers.iter().enumerate().rev() {
        let (inputs, units) = (padded(layer.inputs), padded(layer.units));
        let (weights, biases) = slopes[index].split_at_mut(inputs * units);
        multiply_transposed(&values[index], inputs, &deltas, units, weights);
        biases.fill(0.0);
        for row in deltas.chunks_exact(units) {
            biases
                .iter_mut()
                .zip(row)
                .for_each(|(sum, delta)| *sum += delta);
        }
        if index > 0 {
            let turned: Vec<f32> = (0..units)
                .flat_map(|unit| (0..inputs).map(move |input| layer.values[input * units + unit]))
                .collect();
            let mut below = vec![0.0; BATCH * inputs];
            multiply(&deltas, units, &turned, inputs, &mut below);
            for (delta, &value) in below.iter_mut().zip(&values[index]) {
                *delta = if value > 0.0 && value < CEILING {
                    *delta
                } else {
                    0.0
                };
            }
            deltas = below;
        }
    }
}

type Tile = [[f32; LANES]; TILE];

#[inline(always)]
fn accumulate(sums: &mut Tile, factors: [f32; TILE], lanes: &[f32; LANES]) {
    for row in 0..TILE {
        for lane in 0..LANES {
            sums[row][lane] += factors[row] * lanes[lane];
        }
    }
}

/// `out = a b`, where rows of `a` hold `depth` values and those of `b` hold `width`.
#[inline(always)]
fn multiply(a: &[f32], depth: usize, b: &[f32], width: usize, out: &mut [f32]) {
    for column in (0..width).step_by(LANES) {
        let strip = strip(b, width, column);
        for (a, out) in a
            .chunks_exact(TILE * depth)
            .zip(out.chunks_exact_mut(TILE * width))
        {
            let row = |row: usize| &a[row * depth..][..depth];
            let mut sums = [[0.0; LANES]; TILE];
            for ((((lanes, &a), &b), &c), &d) in
                strip.iter().zip(row(0)).zip(row(1)).zip(row(2)).zip(row(3))
            {
                accumulate(&mut sums, [a, b, c, d], lanes);
            }
            store(&sums, out, width, column);
        }
    }
}

/// `out = transpose(a) b`, where rows of `a` hold `height` values and those of `b` hold `width`.
#[inline(always)]
fn multiply_transposed(a: &[f32], height: usize, b: &[f32], width: usize, out: &mut [f32]) {
    let strips: Vec<_> = (0..width)
        .step_by(LANES)
        .map(|column| strip(b, width, column))
        .collect();
    for (top, out) in out.chunks_exact_mut(LANES * width).enumerate() {
        let factors = strip(a, height, top * LANES);
        for (part, out) in out
            .chunks_exact_mut(TILE * width)
            .enumerate()
            .take(LANES / TILE)
        {
            for (column, strip) in strips.iter().enumerate() {
                let mut sums = [[0.0; LANES]; TILE];
                for (factors, lanes) in factors.iter().zip(strip) {
                    accumulate(&mut sums, factors.as_chunks::<TILE>().0[part], lanes);
                }
                store(&sums, out, width, column * LANES);
            }
        }
    }
}

/// The lanes from `column` on of each row of `matrix`, side by side in memory.
#[inline(always)]
fn strip(matrix: &[f32], width: usize, column: usize) -> Vec<[f32; LANES]> {
    matrix
        .chunks_exact(width)
        .map(|row| row[column..].as_chunks().0[0])
        .collect()
}

#[inline(always)]
fn store(sums: &Tile, out: &mut [f32], width: usize, column: usize) {
    for (sums, out) in sums.iter().zip(out.chunks_exact_mut(width)) {
        out[column..][..LANES].copy_from_slice(sums);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradient_matches_finite_differences() {
        let random = &mut Random::new(1, "test", 0);
        let network = Relu::random(5, &[18, 3], random);
        let inputs: Vec<Vec<f32>> = (0..BATCH)
            .map(|_| (0..5).map(|_| random.between(-3.0, 3.0)).collect())
            .collect();
        let targets: Vec<_> = inputs
            .iter()
            .map(|input| (f32::from(input[0] > 0.0), 2.0))
            .collect();
        let cost = |network: &Relu| -> f64 {
            let example = |(input, &(target, weight)): (&Vec<f32>, &(f32, f32))| {
                let mut sums: Vec<f64> = Vec::new();
                let mut values: Vec<f64> = input.iter().map(|&value| value.into()).collect();
                for Layer { units, .. } in network.layers() {
                    let dot = |weights: &[f32]| {
                        weights
                            .iter()
                            .zip(&values)
                            .map(|(&w, x)| f64::from(w) * x)
                            .sum::<f64>()
                    };
                    sums = units
                        .iter()
                        .map(|unit| dot(&unit.weights) + f64::from(unit.bias))
                        .collect();
                    values = sums
                        .iter()
                        .map(|sum| sum.clamp(0.0, CEILING.into()))
                        .collect();
                }
                f64::from(weight) * (sums[0].exp().ln_1p() - f64::from(target) * sums[0])
            };
            inputs.iter().zip(&targets).map(example).sum::<f64>() / BATCH as f64
        };
        let mut values: Vec<_> = [16, 32, 16, 16]
            .map(|width| vec![0.0; BATCH * width])
            .into();
        values[0]
            .chunks_mut(16)
            .zip(&inputs)
            .for_each(|(row, input)| row[..5].copy_from_slice(input));
        let mut slopes: Vec<_> = network.0.iter().map(|layer| layer.values.clone()).collect();
        gradient(&network.0, &mut values, &targets, &mut slopes);
        for (index, slopes) in slopes.iter().enumerate() {
            assert!(slopes.iter().any(|slope| slope.abs() > 0.02));
            for (at, &slope) in slopes
                .iter()
                .enumerate()
                .filter(|(_, slope)| **slope != 0.0)
            {
                let nudged = |by: f32| {
                    let mut network = network.clone();
                    network.0[index].values[at] += by;
                    cost(&network)
                };
                let measured = (nudged(1e-4) - nudged(-1e-4)) / 2e-4;
                assert!(
                    (measured - f64::from(slope)).abs() < 3e-3,
                    "layer {index}, value {at}: {measured} and {slope}"
                );
            }
        }
    }
}
