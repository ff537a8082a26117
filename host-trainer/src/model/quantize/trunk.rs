//! A float convolutional network to a trunk. Each filter has its own scale, and each layer's outputs
//! span what they reached on some training pictures.

use crate::data::Trunk;
use crate::learn::nn::augment::{Images, LEVEL};
use crate::learn::nn::{Block, backbone::features, convolutional::Network};
use crate::model::trunk::graph::{Graph, Tensor, Wanted, rescale};
use rayon::prelude::*;
use tinyvote_format::layout::layer::{Axis, Op, Size};
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::write::trunk::Filter;

/// A network, and the largest value of each block's outputs and then of its features.
#[derive(Clone, Debug)]
pub struct FloatTrunk {
    pub network: Network,
    peaks: Vec<f32>,
}

impl FloatTrunk {
    /// Measures `network` on `rows` of `images`.
    pub fn new(network: Network, images: Images<'_>, rows: &[usize]) -> Self {
        let peak = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
        let peaks = |rows: &[usize]| {
            let passes = network.forward(&images.batch(rows, 0));
            let last = peak(&network.features(&passes).concat());
            Vec::from_iter(passes.iter().map(|pass| peak(&pass.outputs)).chain([last]))
        };
        let higher = |a: Vec<f32>, b: Vec<f32>| a.iter().zip(b).map(|(a, b)| a.max(b)).collect();
        // A layer that is dead still needs a scale.
        let least = || vec![0.1; network.blocks.len() + 1];
        let peaks = rows.par_chunks(16).map(peaks).reduce(least, higher);
        Self { network, peaks }
    }

    /// The scale of what the block at `index` makes, or past the last, of the features.
    fn scale(&self, index: usize) -> Scale {
        Scale {
            step: self.peaks[index] / 255.0,
            zero: i8::MIN,
        }
    }

    /// The features of each picture of `images`, in the units of the trunk's outputs but not rounded.
    pub fn cells(&self, images: Images<'_>) -> Vec<f32> {
        let Scale { step, zero } = self.scale(self.network.blocks.len());
        let all = features(
            &self.network,
            images,
            &Vec::from_iter(0..images.pixels.len()),
            0,
        );
        all.iter()
            .flatten()
            .map(|feature| feature / step + f32::from(zero))
            .collect()
    }

    /// The same layers in integers, if they are within the format's limits.
    pub fn quantized(&self) -> Option<Trunk> {
        let size = self.network.blocks[0].input;
        // The channels of a sequence are bands, which no frame can fill.
        let colours = if size.channels <= 3 { size.channels } else { 0 };
        let pixels = vec![(-128.0 * LEVEL, 127.0 * LEVEL); colours];
        let mut graph = Graph::new(
            size,
            Scale {
                step: LEVEL,
                zero: 0,
            },
            &pixels,
        );
        let mut tensor = graph.input;
        for (index, block) in self.network.blocks.iter().enumerate() {
            tensor = add_block(&mut graph, block, tensor, self.scale(index));
        }
        let Size {
            width,
            height,
            channels,
        } = tensor.size;
        let features = Wanted {
            window: [width, height].map(|size| Axis {
                size,
                ..Axis::default()
            }),
            ..Wanted::new(
                Size {
                    width: 1,
                    height: 1,
                    channels,
                },
                self.scale(self.network.blocks.len()),
            )
        };
        let features = graph.mean(tensor, features);
        Trunk::new(graph.section(features, Ending::Features))
    }
}

/// A float filter in integers, for inputs and outputs with steps of these sizes.
///
/// Each of the `terms` is a weight, and the steps from the zero point to its usual input. The bias takes
/// back what rounding the weights adds at those inputs: Nagel and others' bias correction.
pub(super) fn filter(
    terms: impl Iterator<Item = (f32, f32)> + Clone,
    bias: f32,
    input: f32,
    output: f32,
) -> Filter {
    let step = (terms.clone()).fold(1e-3, |most: f32, (weight, _)| most.max(weight.abs())) / 127.0;
    // The bias of a filter whose weights are next to nothing must still fit a sum.
    let step = step.max(bias.abs() / input / (1 << 29) as f32);
    // A finer step would be lost in the output, and would take the kernels' slow path.
    let finest = f64::from(output) / f64::from(1 << 16);
    let (step, unit) = match f64::from(step) * f64::from(input) {
        unit if unit < finest => (finest as f32 / input, finest),
        unit => (step, unit),
    };
    let terms = terms.map(|(weight, usual)| (weight / step, usual));
    let added: f32 = (terms.clone())
        .map(|(weight, usual)| (weight.round() - weight) * usual)
        .sum();
    Filter {
        weights: terms.map(|(weight, _)| weight.round() as i8).collect(),
        bias: (f64::from(bias) / unit - f64::from(added)).round() as i32,
        rescale: rescale(unit / f64::from(output)),
    }
}

/// Normalisation only scales a channel up or down, so it goes into the filter, ahead of the pooling.
fn add_block(graph: &mut Graph, block: &Block, input: Tensor, scale: Scale) -> Tensor {
    let (channels, is_sequence) = (block.output.channels, block.input.width == 1);
    let one = |channel: usize| {
        let (weights, bias) = block.filter(channel);
        // Beside a sequence there is only padding.
        let is_used = |at: usize| !is_sequence || at / block.input.channels % 3 == 1;
        let weights = weights
            .enumerate()
            .filter(|&(at, _)| is_used(at))
            .map(|(_, weight)| (weight, 0.0));
        filter(weights, bias, input.scale.step, scale.step)
    };
    let wanted = |size, axis| Wanted {
        window: [if is_sequence { Axis::default() } else { axis }, axis],
        ..Wanted::new(size, scale)
    };
    let window = Axis {
        size: 3,
        padding: 1,
        ..Axis::default()
    };
    let filters = Vec::from_iter((0..channels).map(one));
    let convolved = graph.convolve(Op::Conv, input, wanted(block.convolved(), window), &filters);
    let window = Axis {
        size: 2,
        stride: 2,
        ..Axis::default()
    };
    match block.pools {
        true => graph.add(
            Op::Max,
            &[convolved],
            wanted(block.output, window),
            Vec::new(),
        ),
        false => convolved,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bias_takes_back_what_rounding_adds_at_the_usual_inputs() {
        // The first weight sets the step at one, and each of the others loses 0.4 of it.
        let terms = [127.0, 10.4, -3.6, 0.4].map(|weight| (weight, 100.0));
        let Filter { weights, bias, .. } = filter(terms.into_iter(), 7.0, 1.0, 1.0);
        assert_eq!(weights, [127, 10, -4, 0]);
        assert_eq!(bias, 7 + 120);
    }
}
