//! One block of a convolutional network: a 3x3 convolution, perhaps a 2x2 maximum, batch
//! normalisation and a ReLU.

use super::product::{LANES, Matrix};
use crate::learn::random::Random;
use multiversion::multiversion;
use tinyvote_format::layout::layer::Size;

/// Keeps the normalisation of a constant channel finite.
pub(super) const EPSILON: f32 = 1e-5;

/// The shape of a block.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// Its output channels, a multiple of [`LANES`].
    pub channels: usize,
    /// Whether it halves the picture.
    pub pools: bool,
}

impl Stage {
    pub const fn new(channels: usize, pools: bool) -> Self {
        Self { channels, pools }
    }

    /// The size after it. A picture one pixel wide is a sequence, and is halved only in length.
    pub fn after(self, input: Size) -> Size {
        Size {
            width: (input.width >> usize::from(self.pools)).max(1),
            height: input.height >> usize::from(self.pools),
            channels: self.channels,
        }
    }
}

/// A channel's normalisation.
#[derive(Clone, Copy, Debug)]
pub struct Norm {
    /// Its mean.
    pub centre: f32,
    /// The inverse of its deviation.
    pub gain: f32,
}

impl Norm {
    /// For each channel of the layer at `index`, its mean over some `batches`.
    pub(super) fn means(batches: &[Vec<Vec<Self>>], index: usize) -> Vec<Self> {
        let channel = |channel: usize| {
            let mean = |part: fn(Self) -> f32| {
                let parts = batches.iter().map(|batch| part(batch[index][channel]));
                parts.sum::<f32>() / batches.len() as f32
            };
            Self {
                centre: mean(|norm| norm.centre),
                gain: mean(|norm| norm.gain),
            }
        };
        (0..batches[0][index].len()).map(channel).collect()
    }

    /// A filter's `weights` and its bias, with any `norm` and the `shift` after it worked into them.
    pub(super) fn folded<'a>(
        norm: Option<Self>,
        weights: impl Iterator<Item = &'a f32> + Clone,
        shift: f32,
    ) -> (impl Iterator<Item = f32> + Clone, f32) {
        let (mean, gain) = norm.map_or((0.0, 1.0), |norm| (norm.centre, norm.gain));
        (
            weights.map(move |weight| weight * gain),
            shift - mean * gain,
        )
    }
}

/// The gradients of a loss at one block.
pub struct BlockGradients {
    pub weights: Vec<f32>,
    pub shifts: Vec<f32>,
    pub inputs: Vec<f32>,
}

/// One block.
#[derive(Clone, Debug)]
pub struct Block {
    pub input: Size,
    pub output: Size,
    pub pools: bool,
    /// For each tap and input channel, a weight for each output channel.
    pub weights: Vec<f32>,
    /// What is added to each normalised channel.
    pub shifts: Vec<f32>,
    /// Each channel's normalisation, once training is over. Until then it is each batch's own.
    pub norms: Option<Vec<Norm>>,
}

/// What a block made of a batch.
pub struct Pass {
    /// Its input, with a border of zeros around each picture.
    bordered: Vec<f32>,
    /// Which of four pixels each pooled value came from.
    winners: Vec<u32>,
    /// The values before the shift and the ReLU.
    normalised: Vec<f32>,
    pub norms: Vec<Norm>,
    pub outputs: Vec<f32>,
}

impl Block {
    /// Random weights.
    pub fn random(input: Size, stage: Stage, random: &mut Random) -> Self {
        let terms = 9 * input.channels;
        let most = (3.0 / terms as f32).sqrt();
        Self {
            input,
            output: stage.after(input),
            pools: stage.pools,
            weights: Vec::from_iter(
                (0..terms * stage.channels).map(|_| random.between(-most, most)),
            ),
            shifts: vec![0.0; stage.channels],
            norms: None,
        }
    }

    pub(super) fn forward(&self, inputs: &[f32]) -> Pass {
        let (bordered, channels) = (bordered(inputs, self.input), self.output.channels);
        let mut values = windows(&bordered, self.input).times(&self.weights, channels);
        let mut winners = Vec::new();
        if self.pools {
            (values, winners) = pool(&values, self.convolved());
        }
        let norms = self.norms.clone().unwrap_or_else(|| {
            let firsts = means(&values, &values, channels, |a, _| a);
            let seconds = means(&values, &values, channels, |a, b| a * b);
            let norm = |(&centre, square): (&f32, f32)| Norm {
                centre,
                gain: 1.0 / ((square - centre * centre).max(0.0) + EPSILON).sqrt(),
            };
            firsts.iter().zip(seconds).map(norm).collect()
        });
        let (centres, gains): (Vec<f32>, Vec<f32>) =
            norms.iter().map(|norm| (norm.centre, norm.gain)).unzip();
        let mut outputs = vec![0.0; values.len()];
        for (values, outputs) in values
            .chunks_exact_mut(channels)
            .zip(outputs.chunks_exact_mut(channels))
        {
            let settings = centres.iter().zip(&gains).zip(&self.shifts);
            for ((value, output), ((centre, gain), shift)) in
                values.iter_mut().zip(outputs).zip(settings)
            {
                *value = (*value - centre) * gain;
                *output = (*value + shift).max(0.0);
            }
        }
        Pass {
            bordered,
            winners,
            normalised: values,
            norms,
            outputs,
        }
    }

    /// From the gradients of the outputs, those of the weights, the shifts and, if `wanted`, the inputs.
    pub(super) fn backward(
        &self,
        pass: &Pass,
        mut gradients: Vec<f32>,
        wanted: bool,
    ) -> BlockGradients {
        let (inputs, channels) = (self.input.channels, self.output.channels);
        for (gradient, &output) in gradients.iter_mut().zip(&pass.outputs) {
            *gradient = if output > 0.0 { *gradient } else { 0.0 };
        }
        let level = means(&gradients, &gradients, channels, |a, _| a);
        let tilt = means(&gradients, &pass.normalised, channels, |a, b| a * b);
        let gains = Vec::from_iter(pass.norms.iter().map(|norm| norm.gain));
        let count = (gradients.len() / channels) as f32;
        for (gradients, values) in gradients
            .chunks_exact_mut(channels)
            .zip(pass.normalised.chunks_exact(channels))
        {
            let settings = level.iter().zip(&tilt).zip(&gains);
            for ((gradient, value), ((level, tilt), gain)) in
                gradients.iter_mut().zip(values).zip(settings)
            {
                *gradient = (*gradient - level - value * tilt) * gain;
            }
        }
        if self.pools {
            gradients = unpool(&gradients, &pass.winners, self.convolved());
        }
        let weights = windows(&pass.bordered, self.input)
            .transposed()
            .times(&gradients, channels);
        let mut below = Vec::new();
        if wanted {
            // The same convolution, turned about, and from outputs to inputs.
            let turned = Vec::from_iter((0..self.weights.len()).map(|at| {
                let (tap, output, input) = (
                    at / (inputs * channels),
                    at / inputs % channels,
                    at % inputs,
                );
                self.weights[((8 - tap) * inputs + input) * channels + output]
            }));
            let size = self.convolved();
            below = windows(&bordered(&gradients, size), size).times(&turned, inputs);
        }
        BlockGradients {
            weights,
            shifts: level.iter().map(|mean| mean * count).collect(),
            inputs: below,
        }
    }

    /// The filter of a `channel` and its bias, with the normalisation worked into them.
    pub fn filter(&self, channel: usize) -> (impl Iterator<Item = f32> + Clone, f32) {
        let norm = self.norms.as_ref().map(|norms| norms[channel]);
        let weights = self.weights[channel..].iter().step_by(self.output.channels);
        Norm::folded(norm, weights, self.shifts[channel])
    }

    /// The size before pooling.
    pub fn convolved(&self) -> Size {
        Stage::new(self.output.channels, false).after(self.input)
    }
}

/// For each channel, the mean of `term` over the pixels of `a` and `b`.
#[inline(always)]
pub(super) fn means(
    a: &[f32],
    b: &[f32],
    channels: usize,
    term: impl Fn(f32, f32) -> f32,
) -> Vec<f32> {
    let mut sums = vec![0.0; channels];
    for (a, b) in a.chunks_exact(channels).zip(b.chunks_exact(channels)) {
        (sums.iter_mut().zip(a).zip(b)).for_each(|((sum, &a), &b)| *sum += term(a, b));
    }
    sums.iter()
        .map(|sum| sum / (a.len() / channels) as f32)
        .collect()
}

fn bordered(pictures: &[f32], size: Size) -> Vec<f32> {
    let row = size.row() + 2 * size.channels;
    let mut all = vec![0.0; pictures.len() / size.values() * (size.height + 2) * row];
    for (at, values) in pictures.chunks(size.row()).enumerate() {
        let y = at + 2 * (at / size.height) + 1;
        all[y * row + size.channels..][..values.len()].copy_from_slice(values);
    }
    all
}

/// The 3x3 windows of `bordered` pictures, each of which is a row.
fn windows(bordered: &[f32], size: Size) -> Matrix<'_> {
    let row = size.row() + 2 * size.channels;
    let lines = (0..bordered.len() / row).filter(|y| y % (size.height + 2) < size.height);
    let pixels = lines.flat_map(|y| (0..size.width).map(move |x| y * row + x * size.channels));
    Matrix {
        values: bordered,
        rows: pixels.collect(),
        columns: Vec::from_iter((0..3).flat_map(|y| y * row..y * row + 3 * size.channels)),
    }
}

/// For each pooled pixel of `length` values of pictures, where each of its four starts.
fn quarters(length: usize, size: Size) -> impl Iterator<Item = [usize; 4]> {
    let (row, step) = (size.row(), size.channels * usize::from(size.width > 1));
    let lines = (0..length / row).filter(move |y| y % size.height % 2 == 1);
    let corners =
        lines.flat_map(move |y| (0..(size.width / 2).max(1)).map(move |x| y * row + 2 * x * step));
    corners.map(move |at| [at - row, at - row + step, at, at + step])
}

#[multiversion(targets("x86_64+avx2"))]
fn pool(values: &[f32], size: Size) -> (Vec<f32>, Vec<u32>) {
    plain_pool(values, size)
}

/// The greatest of each four pixels, and which that was.
#[inline(always)]
fn plain_pool(values: &[f32], size: Size) -> (Vec<f32>, Vec<u32>) {
    let length =
        values.len() / size.values() * Stage::new(size.channels, true).after(size).values();
    let (mut most, mut winners) = (Vec::with_capacity(length), Vec::with_capacity(length));
    let groups = values.as_chunks::<LANES>().0;
    for [a, b, c, d] in quarters(values.len(), size) {
        for group in 0..size.channels / LANES {
            let lanes = |start: usize| groups[start / LANES + group];
            let (a, b, c, d) = (lanes(a), lanes(b), lanes(c), lanes(d));
            let (mut best, mut quarter) = ([0.0; LANES], [0; LANES]);
            for lane in 0..LANES {
                let larger = |x: f32, y: f32| if x > y { x } else { y };
                best[lane] = larger(larger(a[lane], b[lane]), larger(c[lane], d[lane]));
                let lost = |value: f32| u32::from(value < best[lane]);
                quarter[lane] =
                    lost(a[lane]) + (lost(a[lane]) & lost(b[lane])) * (1 + lost(c[lane]));
            }
            most.extend(best);
            winners.extend(quarter);
        }
    }
    (most, winners)
}

fn unpool(gradients: &[f32], winners: &[u32], size: Size) -> Vec<f32> {
    let pictures = gradients.len() / Stage::new(size.channels, true).after(size).values();
    let mut all = vec![0.0; pictures * size.values()];
    let pixels = gradients
        .chunks_exact(size.channels)
        .zip(winners.chunks_exact(size.channels));
    for ((gradients, winners), starts) in pixels.zip(quarters(all.len(), size)) {
        for (channel, (&gradient, &winner)) in gradients.iter().zip(winners).enumerate() {
            all[starts[winner as usize % 4] + channel] = gradient;
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn avx_pools_to_the_same_bits() {
        let size = Size {
            width: 7,
            height: 5,
            channels: 16,
        };
        let random = &mut Random::new(0, "test", 0);
        // Few levels, so that there are ties.
        let values = Vec::from_iter((0..3 * size.values()).map(|_| random.below(5) as f32 - 2.0));
        assert_eq!(pool(&values, size), plain_pool(&values, size));
    }
}
