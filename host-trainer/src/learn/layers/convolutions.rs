//! A convolutional network in floats: blocks of a 3x3 convolution, perhaps a 2x2 maximum, batch
//! normalisation and a ReLU; then each channel's mean, and a linear layer that only teaches the rest.

use super::product::Indexed;
use crate::learn::random::Random;
use multiversion::multiversion;
use tinyvote_format::layout::layer::Size;

pub use super::product::LANES;

/// Keeps the normalisation of a constant channel finite.
const EPSILON: f32 = 1e-5;
/// The share of each label that is spread over all classes.
const SMOOTHING: f32 = 0.1;

/// A block's output channels, a multiple of [`LANES`], and whether it halves the picture.
pub type Stage = (usize, bool);

/// A channel's mean, and the inverse of its deviation.
pub type Norm = (f32, f32);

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

/// The network.
#[derive(Clone, Debug)]
pub struct Network {
    pub blocks: Vec<Block>,
    /// For each class, a weight for each feature and then a bias.
    pub teacher: Vec<f32>,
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

/// The size after a block. A picture one pixel wide is a sequence, and is halved only in length.
pub fn after(input: Size, (channels, pools): Stage) -> Size {
    Size {
        width: (input.width >> usize::from(pools)).max(1),
        height: input.height >> usize::from(pools),
        channels,
    }
}

impl Network {
    /// Random weights.
    pub fn new(mut input: Size, stages: &[Stage], classes: usize, random: &mut Random) -> Self {
        let block = |&stage: &Stage| {
            let (output, terms) = (after(input, stage), 9 * input.channels);
            let most = (3.0 / terms as f32).sqrt();
            Block {
                input: std::mem::replace(&mut input, output),
                output,
                pools: stage.1,
                weights: Vec::from_iter((0..terms * stage.0).map(|_| random.between(-most, most))),
                shifts: vec![0.0; stage.0],
                norms: None,
            }
        };
        Self {
            blocks: stages.iter().map(block).collect(),
            teacher: vec![0.0; classes * (input.channels + 1)],
        }
    }

    /// The size of the last block's output, whose channels are the features.
    pub fn last(&self) -> Size {
        self.blocks[self.blocks.len() - 1].output
    }

    /// Runs a batch of pictures.
    pub fn forward(&self, pictures: &[f32]) -> Vec<Pass> {
        let mut passes: Vec<Pass> = Vec::new();
        for block in &self.blocks {
            passes.push(block.forward(passes.last().map_or(pictures, |pass| &pass.outputs)));
        }
        passes
    }

    /// The features of each picture of a batch.
    pub fn features(&self, passes: &[Pass]) -> Vec<Vec<f32>> {
        let size = self.last();
        let pictures = passes[passes.len() - 1].outputs.chunks(size.values());
        pictures
            .map(|picture| means(picture, picture, size.channels, |a, _| a))
            .collect()
    }

    /// The teacher's probability of each class.
    pub fn probabilities(&self, features: &[f32]) -> Vec<f32> {
        let logit = |row: &[f32]| {
            row.iter()
                .zip(features.iter().chain([&1.0]))
                .map(|(w, x)| w * x)
                .sum()
        };
        let logits: Vec<f32> = self.teacher.chunks(features.len() + 1).map(logit).collect();
        let most = logits.iter().copied().fold(f32::MIN, f32::max);
        let powers = Vec::from_iter(logits.iter().map(|logit| libm::expf(logit - most)));
        let sum: f32 = powers.iter().sum();
        powers.iter().map(|power| power / sum).collect()
    }

    /// Every list of values that is learnt: each block's weights and shifts, and then the teacher.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Vec<f32>> {
        let blocks = self.blocks.iter_mut();
        (blocks.flat_map(|block| [&mut block.weights, &mut block.shifts]))
            .chain([&mut self.teacher])
    }

    /// The slopes of a batch's summed cross-entropy, in the order of [`values_mut`](Self::values_mut).
    pub fn slopes(&self, pictures: &[f32], labels: &[u16]) -> Vec<Vec<f32>> {
        let (passes, size) = (self.forward(pictures), self.last());
        let (mut teacher, mut above) = (vec![0.0; self.teacher.len()], Vec::new());
        let pixels = size.width * size.height;
        for (features, &label) in self.features(&passes).iter().zip(labels) {
            let (shares, mut back) = (self.probabilities(features), vec![0.0; size.channels]);
            let rows =
                (teacher.chunks_mut(size.channels + 1)).zip(self.teacher.chunks(size.channels + 1));
            for (class, (slopes, weights)) in rows.enumerate() {
                let own = f32::from(class == usize::from(label)) * (1.0 - SMOOTHING);
                let error = shares[class] - own - SMOOTHING / shares.len() as f32;
                (slopes.iter_mut().zip(features.iter().chain([&1.0])))
                    .for_each(|(s, x)| *s += error * x);
                (back.iter_mut().zip(weights)).for_each(|(b, w)| *b += error * w / pixels as f32);
            }
            above.extend(back.repeat(pixels));
        }
        self.backward(&passes, above, teacher)
    }

    /// All the slopes, from those `above` the last block and those of the `teacher`.
    pub fn backward(
        &self,
        passes: &[Pass],
        mut above: Vec<f32>,
        teacher: Vec<f32>,
    ) -> Vec<Vec<f32>> {
        let mut all = vec![teacher];
        for (index, (block, pass)) in self.blocks.iter().zip(passes).enumerate().rev() {
            let (weights, shifts, below) = block.backward(pass, above, index > 0);
            all.extend([shifts, weights]);
            above = below;
        }
        all.reverse();
        all
    }
}

impl Block {
    fn forward(&self, inputs: &[f32]) -> Pass {
        let (bordered, channels) = (bordered(inputs, self.input), self.output.channels);
        let mut values = windows(&bordered, self.input, |all| {
            all.times(&self.weights, channels)
        });
        let mut winners = Vec::new();
        if self.pools {
            (values, winners) = pool(&values, self.convolved());
        }
        let norms = self.norms.clone().unwrap_or_else(|| {
            let firsts = means(&values, &values, channels, |a, _| a);
            let seconds = means(&values, &values, channels, |a, b| a * b);
            let norm = |(&mean, square): (&f32, f32)| {
                (
                    mean,
                    1.0 / ((square - mean * mean).max(0.0) + EPSILON).sqrt(),
                )
            };
            firsts.iter().zip(seconds).map(norm).collect()
        });
        let (centres, gains): (Vec<f32>, Vec<f32>) = norms.iter().copied().unzip();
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

    /// From the slopes of the outputs, those of the weights, the shifts and, if `wanted`, the inputs.
    fn backward(
        &self,
        pass: &Pass,
        mut slopes: Vec<f32>,
        wanted: bool,
    ) -> (Vec<f32>, Vec<f32>, Vec<f32>) {
        let (inputs, channels) = (self.input.channels, self.output.channels);
        for (slope, &output) in slopes.iter_mut().zip(&pass.outputs) {
            *slope = if output > 0.0 { *slope } else { 0.0 };
        }
        let level = means(&slopes, &slopes, channels, |a, _| a);
        let tilt = means(&slopes, &pass.normalised, channels, |a, b| a * b);
        let gains = Vec::from_iter(pass.norms.iter().map(|norm| norm.1));
        let count = (slopes.len() / channels) as f32;
        for (slopes, values) in slopes
            .chunks_exact_mut(channels)
            .zip(pass.normalised.chunks_exact(channels))
        {
            let settings = level.iter().zip(&tilt).zip(&gains);
            for ((slope, value), ((level, tilt), gain)) in
                slopes.iter_mut().zip(values).zip(settings)
            {
                *slope = (*slope - level - value * tilt) * gain;
            }
        }
        if self.pools {
            slopes = unpool(&slopes, &pass.winners, self.convolved());
        }
        let weights = windows(&pass.bordered, self.input, |all| {
            all.transposed().times(&slopes, channels)
        });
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
            below = windows(&bordered(&slopes, size), size, |all| {
                all.times(&turned, inputs)
            });
        }
        (
            weights,
            level.iter().map(|mean| mean * count).collect(),
            below,
        )
    }

    /// The filter of a `channel` and its bias, with the normalisation worked into them.
    pub fn filter(&self, channel: usize) -> (impl Iterator<Item = f32> + Clone, f32) {
        let (mean, gain) = (self.norms.as_ref()).map_or((0.0, 1.0), |norms| norms[channel]);
        let weights = self.weights[channel..].iter().step_by(self.output.channels);
        (
            weights.map(move |weight| weight * gain),
            self.shifts[channel] - mean * gain,
        )
    }

    /// The size before pooling.
    pub fn convolved(&self) -> Size {
        after(self.input, (self.output.channels, false))
    }
}

/// For each channel, the mean of `term` over the pixels of `a` and `b`.
#[inline(always)]
fn means(a: &[f32], b: &[f32], channels: usize, term: impl Fn(f32, f32) -> f32) -> Vec<f32> {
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

/// What `work` makes of the 3x3 windows of `bordered` pictures, each of which is a row.
fn windows(bordered: &[f32], size: Size, work: impl FnOnce(Indexed<'_>) -> Vec<f32>) -> Vec<f32> {
    let row = size.row() + 2 * size.channels;
    let lines = (0..bordered.len() / row).filter(|y| y % (size.height + 2) < size.height);
    let pixels = lines.flat_map(|y| (0..size.width).map(move |x| y * row + x * size.channels));
    work(Indexed {
        values: bordered,
        rows: &Vec::from_iter(pixels),
        columns: &Vec::from_iter((0..3).flat_map(|y| y * row..y * row + 3 * size.channels)),
    })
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
    let length = values.len() / size.values() * after(size, (size.channels, true)).values();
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

fn unpool(slopes: &[f32], winners: &[u32], size: Size) -> Vec<f32> {
    let pictures = slopes.len() / after(size, (size.channels, true)).values();
    let mut all = vec![0.0; pictures * size.values()];
    let pixels = slopes
        .chunks_exact(size.channels)
        .zip(winners.chunks_exact(size.channels));
    for ((slopes, winners), starts) in pixels.zip(quarters(all.len(), size)) {
        for (channel, (&slope, &winner)) in slopes.iter().zip(winners).enumerate() {
            all[starts[winner as usize % 4] + channel] = slope;
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slopes_are_those_of_the_cost() {
        let (size, random) = (
            Size {
                width: 7,
                height: 5,
                channels: 3,
            },
            &mut Random::new(0, "test", 0),
        );
        let mut network = Network::new(size, &[(8, true), (24, false)], 3, random);
        network.teacher.fill_with(|| random.between(-1.0, 1.0));
        let pictures = Vec::from_iter((0..4 * size.values()).map(|_| random.between(-1.0, 1.0)));
        let labels = [0, 2, 1, 2];
        let cost = |network: &Network| {
            let each = network
                .features(&network.forward(&pictures))
                .into_iter()
                .zip(labels);
            let cost = |(features, label): (Vec<f32>, u16)| {
                let costs =
                    Vec::from_iter(network.probabilities(&features).iter().map(|p| -p.ln()));
                (1.0 - SMOOTHING) * costs[usize::from(label)]
                    + SMOOTHING / 3.0 * costs.iter().sum::<f32>()
            };
            each.map(cost).sum::<f32>()
        };
        for (list, slopes) in network.slopes(&pictures, &labels).iter().enumerate() {
            // A step along the slopes raises the cost by their length.
            let length = slopes.iter().map(|slope| slope * slope).sum::<f32>().sqrt();
            let moved = |step: f32| {
                let mut moved = network.clone();
                let values = moved.values_mut().nth(list).unwrap();
                (values.iter_mut().zip(slopes))
                    .for_each(|(value, slope)| *value += step * slope / length);
                cost(&moved)
            };
            let rise = (moved(2e-3) - moved(-2e-3)) / 4e-3;
            assert!(
                (rise / length - 1.0).abs() < 0.03,
                "{list}: {rise} {length}"
            );
        }
    }
}
