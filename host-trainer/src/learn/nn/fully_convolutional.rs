//! A fully convolutional network in floats: plain and depthwise-separable convolutions, residual
//! connections, and a coarser branch that is added back into the finer. A batch may hold pictures of
//! any sizes.

use super::block::Norm;
use super::fit::{self, Gradients};
use super::maps::{self, Buffer, Room, Sides, Slide, TAPS, Windows, halved};
use super::optimizer::Parameter;
use super::product::LANES;
use crate::learn::random::Random;

/// A depthwise filter starts as its middle tap, and this much noise on every tap.
const DEPTHWISE_NOISE: f32 = 0.4;

/// What a layer does with the outputs of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// A convolution to so many channels, batch normalisation and a ReLU6.
    Conv(usize, Slide),
    /// A 3x3 convolution within each channel, and no more.
    Depthwise(Slide),
    /// As `Conv`, but 1x1.
    Pointwise(usize),
    /// Enlarges them twice, and adds the outputs of the last layer that had that size.
    Merge,
    /// Adds what went into so many layers before it: a residual connection.
    Residual(usize),
    /// A 1x1 convolution to so many channels, with a bias.
    Output(usize),
}

impl Stage {
    /// A depthwise-separable convolution with this `stride`, to so many `channels`.
    pub const fn separable(stride: usize, channels: usize) -> [Self; 2] {
        [
            Self::Depthwise(Slide::new(3, stride, 1)),
            Self::Pointwise(channels),
        ]
    }
}

/// One layer.
#[derive(Clone, Debug)]
pub struct Layer {
    pub stage: Stage,
    /// The channels that it reads, and those that it makes.
    pub inputs: usize,
    pub channels: usize,
    /// The times that the picture has been halved, after it.
    pub halvings: u32,
    /// For each term, a weight for each channel.
    weights: Vec<f32>,
    /// What is added to each channel.
    pub shifts: Vec<f32>,
    /// Each channel's normalisation, once it is fixed. Until then it is each batch's own.
    norms: Option<Vec<Norm>>,
}

impl Layer {
    fn is_normalised(&self) -> bool {
        matches!(self.stage, Stage::Conv(..) | Stage::Pointwise(_))
    }

    /// The filter of a `channel` and its bias, with the normalisation worked into them.
    pub fn filter(&self, channel: usize) -> (impl Iterator<Item = f32> + Clone, f32) {
        let norm = self.norms.as_ref().map(|norms| norms[channel]);
        let shift = self.shifts.get(channel).copied().unwrap_or(0.0);
        Norm::folded(
            norm,
            self.weights[channel..].iter().step_by(self.channels),
            shift,
        )
    }

    /// The weights, with a row for each channel.
    fn turned(&self) -> Vec<f32> {
        let (mut turned, terms) = (self.weights.clone(), self.weights.len() / self.channels);
        for (channel, row) in turned.chunks_mut(terms).enumerate() {
            for (term, weight) in row.iter_mut().enumerate() {
                *weight = self.weights[term * self.channels + channel];
            }
        }
        turned
    }
}

/// Pictures of any sizes, end to end.
#[derive(Default)]
pub struct Batch {
    sizes: Vec<Sides>,
    pixels: Buffer,
}

impl Batch {
    pub fn clear(&mut self) {
        self.sizes.clear();
        self.pixels.sized(0);
    }

    /// Adds a picture of this `size` and so many `channels`, and returns its pixels, to be filled in.
    pub fn push(&mut self, size: Sides, channels: usize) -> &mut [f32] {
        let start = self.pixels.len();
        self.sizes.push(size);
        &mut self.pixels.sized(start + size.0 * size.1 * channels)[start..]
    }

    /// The sizes, once they are halved so many `times`.
    pub fn sizes(&self, times: u32) -> Vec<Sides> {
        Vec::from_iter(self.sizes.iter().map(|&size| halved(size, times)))
    }
}

/// What a layer made of a batch.
#[derive(Default)]
struct Pass {
    windows: Windows,
    /// Before normalisation.
    sums: Buffer,
    norms: Vec<Norm>,
    outputs: Buffer,
}

/// The memory that a batch runs in.
#[derive(Default)]
pub struct Workspace {
    passes: Vec<Pass>,
    /// The gradients above and below a layer.
    gradients: [Buffer; 2],
    /// For each layer, those that reach it from a sum further on. No two sums add the same layer.
    waiting: Vec<Buffer>,
    pixels: Windows,
    room: Room,
}

impl Workspace {
    /// What each layer made of the last batch.
    pub fn outputs(&self) -> impl Iterator<Item = &[f32]> {
        self.passes.iter().map(|pass| &pass.outputs[..])
    }

    /// Each layer's normalisation of it.
    pub fn norms(&self) -> Vec<Vec<Norm>> {
        Vec::from_iter(self.passes.iter().map(|pass| pass.norms.clone()))
    }
}

/// The network.
#[derive(Clone, Debug)]
pub struct Network {
    pub layers: Vec<Layer>,
}

impl fit::Network for Network {
    fn parameters(&mut self) -> Vec<Parameter<'_>> {
        let layers = self.layers.iter_mut().flat_map(|layer| {
            let filters = layer.is_normalised().then_some(layer.channels);
            [(&mut layer.weights, filters), (&mut layer.shifts, None)]
        });
        Vec::from_iter(layers.map(|(values, filters)| Parameter { values, filters }))
    }
}

impl Network {
    /// Random filters and outputs of zero, for pictures of so many `channels`. Those of the stages
    /// are rounded up to whole lanes.
    pub fn new(mut channels: usize, stages: &[Stage], random: &mut Random) -> Self {
        let mut halvings = 0;
        let layer = |&stage: &Stage| {
            let inputs = channels;
            let terms = match stage {
                Stage::Conv(_, slide) => slide.size * slide.size * inputs,
                Stage::Depthwise(_) => TAPS,
                Stage::Pointwise(_) | Stage::Output(_) => inputs,
                Stage::Merge | Stage::Residual(_) => 0,
            };
            if let Stage::Conv(count, _) | Stage::Pointwise(count) | Stage::Output(count) = stage {
                channels = count.next_multiple_of(LANES);
            }
            match stage {
                Stage::Conv(_, slide) | Stage::Depthwise(slide) => halvings += slide.stride.ilog2(),
                Stage::Merge => halvings -= 1,
                _ => {}
            }
            let weight = |at: usize| match stage {
                Stage::Depthwise(_) => {
                    f32::from(at / channels == TAPS / 2)
                        + DEPTHWISE_NOISE * random.between(-1.0, 1.0)
                }
                Stage::Output(_) => 0.0,
                _ => (3.0 / terms as f32).sqrt() * random.between(-1.0, 1.0),
            };
            let has_shifts = terms > 0 && !matches!(stage, Stage::Depthwise(_));
            Layer {
                stage,
                inputs,
                channels,
                halvings,
                weights: (0..terms * channels).map(weight).collect(),
                shifts: vec![0.0; usize::from(has_shifts) * channels],
                norms: None,
            }
        };
        Self {
            layers: stages.iter().map(layer).collect(),
        }
    }

    /// The last layer.
    pub fn last(&self) -> &Layer {
        &self.layers[self.layers.len() - 1]
    }

    /// The layer whose outputs the `Merge` or `Residual` at `index` adds.
    pub fn addend(&self, index: usize) -> usize {
        if let Stage::Residual(layers) = self.layers[index].stage {
            return index - layers - 1;
        }
        let is_level = |layer: &Layer| layer.halvings == self.layers[index].halvings;
        (self.layers[..index].iter().rposition(is_level)).expect("a merge follows a halving")
    }

    /// The outputs for `batch`.
    pub fn forward<'w>(&self, batch: &Batch, work: &'w mut Workspace) -> &'w [f32] {
        work.passes.resize_with(self.layers.len(), Pass::default);
        let mut halvings = 0;
        for (index, layer) in self.layers.iter().enumerate() {
            let (before, after) = work.passes.split_at_mut(index);
            let inputs = before.last().map_or(&batch.pixels, |pass| &pass.outputs);
            let (pass, channels) = (&mut after[0], layer.channels);
            match layer.stage {
                Stage::Conv(_, slide) | Stage::Depthwise(slide) => {
                    (pass.windows).slide(inputs, &batch.sizes(halvings), layer.inputs, slide)
                }
                _ => pass
                    .windows
                    .single(inputs.len() / layer.inputs, layer.inputs),
            }
            let (windows, length) = (pass.windows.matrix(inputs), pass.windows.count() * channels);
            match layer.stage {
                Stage::Conv(..) | Stage::Pointwise(_) => {
                    windows.times(&layer.weights, channels, pass.sums.sized(length));
                    let fixed = layer.norms.clone();
                    pass.norms = fixed.unwrap_or_else(|| maps::measure(&pass.sums, channels));
                    maps::activate(
                        &pass.sums,
                        &pass.norms,
                        &layer.shifts,
                        maps::CEILING,
                        &mut pass.outputs,
                    );
                }
                Stage::Depthwise(_) => pass.windows.depthwise(&layer.weights, &mut pass.outputs),
                Stage::Merge => {
                    let finer = &before[self.addend(index)].outputs;
                    pass.outputs.sized(finer.len()).copy_from_slice(finer);
                    let (pixels, sizes) = (
                        pass.outputs.chunks_mut(channels),
                        batch.sizes(layer.halvings),
                    );
                    for (pixel, parent) in pixels.zip(maps::parents(&sizes)) {
                        maps::add(pixel, &inputs[parent * channels..]);
                    }
                }
                Stage::Residual(_) => {
                    pass.outputs.sized(length).copy_from_slice(inputs);
                    maps::add(&mut pass.outputs, &before[self.addend(index)].outputs);
                }
                Stage::Output(_) => {
                    windows.times(&layer.weights, channels, pass.outputs.sized(length));
                    (pass.outputs.chunks_mut(channels))
                        .for_each(|pixel| maps::add(pixel, &layer.shifts));
                }
            }
            halvings = layer.halvings;
        }
        &work.passes[self.layers.len() - 1].outputs
    }

    /// The gradients of a loss on `batch`. `loss` is given the outputs, and sets the gradients at
    /// them, which start as zeros.
    pub fn gradients(
        &self,
        batch: &Batch,
        work: &mut Workspace,
        loss: impl FnOnce(&[f32], &mut [f32]),
    ) -> Gradients {
        self.forward(batch, work);
        let ([above, below], passes) = (&mut work.gradients, &work.passes);
        work.waiting.resize_with(passes.len(), Buffer::default);
        let outputs = &passes[passes.len() - 1].outputs;
        loss(outputs, above.zeroed(outputs.len()));
        let mut all = Vec::new();
        for (index, (layer, pass)) in self.layers.iter().zip(passes).enumerate().rev() {
            let inputs = passes[..index]
                .last()
                .map_or(&batch.pixels, |pass| &pass.outputs);
            let (channels, mut weights) = (layer.channels, vec![0.0; layer.weights.len()]);
            let mut shifts = vec![0.0; layer.shifts.len()];
            maps::add(above, &work.waiting[index]);
            if layer.is_normalised() {
                let fixed = layer.norms.is_some();
                shifts = maps::activate_back(
                    &pass.sums,
                    &pass.norms,
                    &layer.shifts,
                    maps::CEILING,
                    fixed,
                    above,
                );
            } else if !shifts.is_empty() {
                above
                    .chunks(channels)
                    .for_each(|pixel| maps::add(&mut shifts, pixel));
            }
            match layer.stage {
                Stage::Depthwise(_) => {
                    weights =
                        (pass.windows).depthwise_back(&layer.weights, above, &mut work.room, below)
                }
                Stage::Merge => {
                    let (below, sizes) = (below.zeroed(inputs.len()), batch.sizes(layer.halvings));
                    for (pixel, parent) in above.chunks(channels).zip(maps::parents(&sizes)) {
                        maps::add(&mut below[parent * channels..], pixel);
                    }
                    std::mem::swap(above, &mut work.waiting[self.addend(index)]);
                }
                Stage::Residual(_) => {
                    below.sized(above.len()).copy_from_slice(above);
                    std::mem::swap(above, &mut work.waiting[self.addend(index)]);
                }
                stage => {
                    let windows = pass.windows.matrix(inputs);
                    windows.transposed().times(above, channels, &mut weights);
                    if index > 0 {
                        work.pixels.single(pass.windows.count(), channels);
                        let (above, turned) = (work.pixels.matrix(above), layer.turned());
                        match stage {
                            Stage::Conv(..) => {
                                pass.windows.scatter(above, &turned, &mut work.room, below)
                            }
                            _ => above.times(&turned, layer.inputs, below.sized(inputs.len())),
                        }
                    }
                }
            }
            std::mem::swap(above, below);
            all.extend([shifts, weights]);
        }
        all.reverse();
        all
    }

    /// Fixes each layer's normalisation at its mean over some batches, which had these `norms`.
    pub fn settle(&mut self, norms: &[Vec<Vec<Norm>>]) {
        for (index, layer) in self.layers.iter_mut().enumerate() {
            layer.norms = layer.is_normalised().then(|| Norm::means(norms, index));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::loss::tests::check;
    use super::*;

    #[test]
    fn the_gradients_are_those_of_the_loss_with_free_and_with_fixed_norms() {
        let random = &mut Random::new(0, "test", 0);
        let slide = |stride, padding| Slide {
            size: 3,
            stride,
            padding,
        };
        let stages = [
            Stage::Conv(
                8,
                Slide {
                    size: 5,
                    ..slide(4, 1)
                },
            ),
            Stage::Conv(16, slide(2, 0)),
            Stage::Depthwise(slide(2, 1)),
            Stage::Depthwise(slide(1, 1)),
            Stage::Pointwise(16),
            Stage::Residual(2),
            Stage::Merge,
            Stage::Depthwise(slide(1, 1)),
            Stage::Output(5),
        ];
        let mut network = Network::new(3, &stages, random);
        network.layers[8]
            .weights
            .fill_with(|| random.between(-1.0, 1.0));
        let mut batch = Batch::default();
        for size in [(41, 26), (12, 35)] {
            batch.push(size, 3).fill_with(|| random.between(-1.0, 1.0));
        }
        let work = &mut Workspace::default();
        for _ in 0..2 {
            let loss = |outputs: &[f32], gradients: &mut [f32]| gradients.copy_from_slice(outputs);
            check(&network, network.gradients(&batch, work, loss), |network| {
                let work = &mut Workspace::default();
                let outputs = network.forward(&batch, work).iter();
                outputs.map(|&output| f64::from(output).powi(2) / 2.0).sum()
            });
            network.settle(&[work.norms()]);
        }
    }
}
