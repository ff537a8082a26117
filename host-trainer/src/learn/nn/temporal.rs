//! A temporal convolutional network in floats: dilated convolutions along a sequence, each with
//! batch normalisation and a ReLU, and then one logit.
//!
//! Nothing is padded, so a row is the same in every window that holds it. That lets training take
//! many windows at once, and a device keep the rows that it has made.

use super::block::Norm;
use super::fit::{self, Gradients};
use super::maps::{self, Buffer};
use super::optimizer::Parameter;
use super::product::Matrix;
use crate::learn::random::Random;

/// The shape of a layer.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// Its output channels, a multiple of [`LANES`](super::LANES).
    pub channels: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Its taps across a row and their stride, unless it takes the whole row at once.
    pub across: Option<(usize, usize)>,
}

impl Stage {
    /// The rows from its first tap to its last.
    pub fn span(self) -> usize {
        (self.taps - 1) * self.dilation + 1
    }

    /// Its taps across a row of this `width`, and their stride.
    pub fn across_of(self, width: usize) -> (usize, usize) {
        self.across.unwrap_or((width, 1))
    }

    /// The rows that it makes of so many.
    pub fn after(self, rows: usize) -> usize {
        (rows - self.span()) / self.stride + 1
    }
}

/// The rows of the input that one logit of these `stages` is made from, and those to the next logit.
pub fn reach(stages: &[Stage]) -> (usize, usize) {
    (stages.iter()).fold((1, 1), |(rows, stride), stage| {
        (rows + (stage.span() - 1) * stride, stride * stage.stride)
    })
}

/// One layer.
#[derive(Clone, Debug)]
pub struct Layer {
    pub stage: Stage,
    /// The places in a row that it reads, and the channels of each.
    pub inputs: (usize, usize),
    /// For each tap and input channel, a weight for each output channel.
    weights: Vec<f32>,
    shifts: Vec<f32>,
    /// Each channel's normalisation, once it is fixed. Until then it is each batch's own.
    norms: Option<Vec<Norm>>,
}

impl Layer {
    /// The filter of a `channel` and its bias, with the normalisation worked into them.
    pub fn filter(&self, channel: usize) -> (impl Iterator<Item = f32> + Clone, f32) {
        let norm = self.norms.as_ref().map(|norms| norms[channel]);
        let weights = self.weights[channel..].iter().step_by(self.stage.channels);
        Norm::folded(norm, weights, self.shifts[channel])
    }

    /// The places in a row that it makes.
    pub fn width(&self) -> usize {
        let (taps, stride) = self.stage.across_of(self.inputs.0);
        (self.inputs.0 - taps) / stride + 1
    }

    /// The windows of `values`, which are sequences of so many `rows`.
    fn windows<'a>(&self, values: &'a [f32], rows: usize) -> Matrix<'a> {
        let (stage, (width, channels)) = (self.stage, self.inputs);
        let (row, (across, stride)) = (width * channels, stage.across_of(width));
        let down = |first| (0..stage.after(rows)).map(move |y| first + y * stage.stride * row);
        let along = |first| (0..self.width()).map(move |x| first + x * stride * channels);
        let tap = |tap: usize| (tap * stage.dilation * row..).take(across * channels);
        let sequences = (0..values.len()).step_by(rows * row);
        Matrix {
            values,
            rows: sequences.flat_map(down).flat_map(along).collect(),
            columns: (0..stage.taps).flat_map(tap).collect(),
        }
    }

    /// The gradients at what `windows` read, from those `above` the sums.
    fn scatter(&self, windows: &Matrix<'_>, above: &[f32]) -> Vec<f32> {
        let (channels, terms) = (self.stage.channels, windows.columns.len());
        let column = |channel: usize| self.weights[channel..].iter().step_by(channels).copied();
        let turned = Vec::from_iter((0..channels).flat_map(column));
        let spread = Matrix::new(above, channels).times(&turned, terms);
        let (mut below, run) = (vec![0.0; windows.values.len()], terms / self.stage.taps);
        for (window, start) in spread.chunks(terms).zip(&windows.rows) {
            let taps = windows.columns.iter().step_by(run);
            for (row, tap) in window.chunks(run).zip(taps) {
                maps::add(&mut below[start + tap..], row);
            }
        }
        below
    }
}

/// What a layer made of a batch.
pub struct Pass {
    /// The rows of each sequence that it read.
    rows: usize,
    /// Before normalisation.
    sums: Vec<f32>,
    norms: Vec<Norm>,
    pub outputs: Buffer,
}

/// The network. Each filter of its first layer adds up to zero, so a constant that is added to all
/// its inputs changes nothing: on a log spectrogram, it hears the same at any volume.
#[derive(Clone, Debug)]
pub struct Network {
    pub layers: Vec<Layer>,
    /// The logit's weight for each channel of the last layer, and then its bias.
    pub output: Vec<f32>,
}

impl fit::Network for Network {
    fn parameters(&mut self) -> Vec<Parameter<'_>> {
        let layers = self.layers.iter_mut().flat_map(|layer| {
            let filters = Some(layer.stage.channels);
            [(&mut layer.weights, filters), (&mut layer.shifts, None)]
        });
        let all = layers.chain([(&mut self.output, None)]);
        Vec::from_iter(all.map(|(values, filters)| Parameter { values, filters }))
    }
}

/// Takes from the filter of each of so many `channels` its mean.
fn centre(weights: &mut [f32], channels: usize) {
    let means = super::block::means(weights, weights, channels, |weight, _| weight);
    (weights.iter_mut().zip(means.iter().cycle())).for_each(|(weight, mean)| *weight -= mean);
}

impl Network {
    /// Random filters and a logit of zero, for rows of so many `inputs`.
    pub fn new(inputs: usize, stages: &[Stage], random: &mut Random) -> Self {
        let mut inputs = (inputs, 1);
        let layer = |&stage: &Stage| {
            let terms = stage.taps * stage.across_of(inputs.0).0 * inputs.1;
            let most = (3.0 / terms as f32).sqrt();
            let weights = (0..terms * stage.channels).map(|_| random.between(-most, most));
            let layer = Layer {
                stage,
                inputs,
                weights: weights.collect(),
                shifts: vec![0.0; stage.channels],
                norms: None,
            };
            inputs = (layer.width(), stage.channels);
            layer
        };
        let mut layers = Vec::from_iter(stages.iter().map(layer));
        centre(&mut layers[0].weights, stages[0].channels);
        let output = vec![0.0; inputs.1 + 1];
        Self { layers, output }
    }

    /// Runs `batch`, which is sequences of so many `rows`, through the layers.
    pub fn forward(&self, batch: &[f32], mut rows: usize) -> Vec<Pass> {
        let mut passes: Vec<Pass> = Vec::new();
        for layer in &self.layers {
            let inputs = passes.last().map_or(batch, |pass| &pass.outputs);
            let (channels, mut outputs) = (layer.stage.channels, Buffer::default());
            let sums = layer.windows(inputs, rows).times(&layer.weights, channels);
            let norms = (layer.norms.clone()).unwrap_or_else(|| maps::measure(&sums, channels));
            maps::activate(&sums, &norms, &layer.shifts, f32::INFINITY, &mut outputs);
            passes.push(Pass {
                rows,
                sums,
                norms,
                outputs,
            });
            rows = layer.stage.after(rows);
        }
        passes
    }

    /// The logits of each sequence that made these `passes`, end to end.
    pub fn logits(&self, passes: &[Pass]) -> Vec<f32> {
        let (weights, bias) = self.output.split_at(self.output.len() - 1);
        let logit = |row: &[f32]| row.iter().zip(weights).map(|(x, w)| x * w).sum::<f32>();
        let rows = passes[passes.len() - 1].outputs.chunks(weights.len());
        rows.map(|row| logit(row) + bias[0]).collect()
    }

    /// The gradients of a loss on `batch`. `loss` gives those at the logits.
    pub fn gradients(
        &self,
        batch: &[f32],
        rows: usize,
        loss: impl FnOnce(&[f32]) -> Vec<f32>,
    ) -> Gradients {
        let (passes, count) = (self.forward(batch, rows), self.output.len() - 1);
        let (mut output, mut above) = (vec![0.0; count + 1], Vec::new());
        let last = passes[passes.len() - 1].outputs.chunks(count);
        for (row, error) in last.zip(loss(&self.logits(&passes))) {
            (output.iter_mut().zip(row)).for_each(|(sum, x)| *sum += error * x);
            output[count] += error;
            above.extend(self.output[..count].iter().map(|weight| error * weight));
        }
        let mut all = vec![output];
        for (index, (layer, pass)) in self.layers.iter().zip(&passes).enumerate().rev() {
            let (channels, fixed) = (layer.stage.channels, layer.norms.is_some());
            let shifts = maps::activate_back(
                &pass.sums,
                &pass.norms,
                &layer.shifts,
                f32::INFINITY,
                fixed,
                &mut above,
            );
            let inputs = passes[..index].last().map_or(batch, |pass| &pass.outputs);
            let windows = layer.windows(inputs, pass.rows);
            let below = (index > 0).then(|| layer.scatter(&windows, &above));
            let mut weights = windows.transposed().times(&above, channels);
            match below {
                Some(below) => above = below,
                // Muon's step lies in the span of its gradients, so the filters stay centred.
                None => centre(&mut weights, channels),
            }
            all.extend([shifts, weights]);
        }
        all.reverse();
        all
    }

    /// This network with each normalisation fixed at its mean over some `batches`.
    pub fn settled(&self, batches: &[Vec<f32>], rows: usize) -> Self {
        let norms = |batch: &Vec<f32>| {
            Vec::from_iter(self.forward(batch, rows).into_iter().map(|pass| pass.norms))
        };
        let (all, mut settled) = (Vec::from_iter(batches.iter().map(norms)), self.clone());
        for (index, layer) in settled.layers.iter_mut().enumerate() {
            layer.norms = Some(Norm::means(&all, index));
        }
        settled
    }
}

#[cfg(test)]
pub mod tests {
    use super::super::loss::tests::check;
    use super::*;

    pub fn network(random: &mut Random) -> (Network, Vec<f32>) {
        let stages = [(4, 2, 1, Some((4, 2))), (1, 1, 1, None), (3, 1, 2, None)];
        let stages = stages.map(|(taps, stride, dilation, across)| Stage {
            channels: 16,
            taps,
            stride,
            dilation,
            across,
        });
        assert_eq!(reach(&stages), (12, 2));
        let mut network = Network::new(8, &stages, random);
        network.output.fill_with(|| random.between(-1.0, 1.0));
        let batch = (0..3 * 20 * 8).map(|_| random.between(-1.0, 1.0));
        (network, batch.collect())
    }

    #[test]
    fn the_gradients_are_those_of_the_loss() {
        let (network, batch) = network(&mut Random::new(0, "test", 0));
        let gradients = network.gradients(&batch, 20, <[f32]>::to_vec);
        check(&network, gradients, |network| {
            let logits = network.logits(&network.forward(&batch, 20));
            logits.iter().map(|&it| f64::from(it).powi(2) / 2.0).sum()
        });
    }

    #[test]
    fn a_logit_is_that_of_its_own_window_at_any_volume() {
        let (network, batch) = network(&mut Random::new(1, "test", 0));
        let network = network.settled(std::slice::from_ref(&batch), 20);
        for (at, logit) in (network.logits(&network.forward(&batch, 60)).iter()).enumerate() {
            let louder = Vec::from_iter(batch[2 * 8 * at..][..12 * 8].iter().map(|it| it + 3.0));
            let alone = network.logits(&network.forward(&louder, 12));
            assert!((alone[0] - logit).abs() < 1e-3, "{at}");
        }
    }
}
