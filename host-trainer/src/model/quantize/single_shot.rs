//! A fully convolutional network to a paced trunk.
//!
//! Every tensor has its zero point at -128, which the kernels are fastest with. One that can be
//! negative is raised by its least value, channel by channel, and its reader takes that off again.

use super::trunk::filter;
use crate::learn::nn::augment::LEVEL;
use crate::learn::nn::fully_convolutional::{Layer, Network, Stage, Workspace};
use crate::model::trunk::graph::{Graph, Paced, Tensor, Wanted};
use tinyvote_format::layout::layer::{Axis, Op, Size};
use tinyvote_format::layout::single_shot::{BOX_CHANNELS, BOX_STEPS, EVEN_ODDS, LOGIT_STEPS};
use tinyvote_format::layout::trunk::Scale;

/// The least span of a tensor's values. One that is dead still needs a scale.
const LEAST_SPAN: f32 = 0.1;
/// A channel of its own is given this much more room than batches usually take, since it has fewer
/// values to reach its ends with than a whole tensor has.
const HEADROOM: f32 = 1.15;

/// What the bytes of one channel stand for.
#[derive(Clone, Copy, Debug)]
struct Span {
    /// The value at the zero point.
    least: f32,
    step: f32,
}

impl Span {
    fn between(least: f32, most: f32) -> Self {
        let step = (most - least).max(LEAST_SPAN) / 255.0;
        Self { least, step }
    }

    /// As the decoder reads this `channel` of the output.
    fn of_output(channel: usize) -> Self {
        let (zero, steps) = match channel < BOX_CHANNELS {
            true => (0, BOX_STEPS),
            false => (EVEN_ODDS, LOGIT_STEPS),
        };
        Self {
            least: (-128 - zero) as f32 / steps as f32,
            step: 1.0 / steps as f32,
        }
    }
}

/// The byte that stands for this `value` in a `channel` of the output.
pub fn output_byte(channel: usize, value: f32) -> u8 {
    let Span { least, step } = Span::of_output(channel);
    ((value - least) / step).round() as u8 ^ 0x80
}

/// For each layer, the least and greatest value of each channel in one batch.
pub struct Extremes(Vec<Vec<[f32; 2]>>);

impl Extremes {
    /// Those of the batch that `network` last ran in `work`.
    pub fn of(network: &Network, work: &Workspace) -> Self {
        let layer = |(layer, outputs): (&Layer, &[f32])| {
            let mut ends = vec![[0.0f32; 2]; layer.channels];
            for pixel in outputs.chunks(layer.channels) {
                for ([least, most], &value) in ends.iter_mut().zip(pixel) {
                    (*least, *most) = (least.min(value), most.max(value));
                }
            }
            ends
        };
        Self(
            network
                .layers
                .iter()
                .zip(work.outputs())
                .map(layer)
                .collect(),
        )
    }
}

/// The span of each channel of the layer at `index`: what these `batches` reach on average. The rarest
/// peaks are cut off, which costs less than coarser steps would.
fn spans(layer: &Layer, index: usize, batches: &[Extremes]) -> Vec<Span> {
    let mean = |of: &dyn Fn(&[[f32; 2]]) -> f32| {
        batches.iter().map(|batch| of(&batch.0[index])).sum::<f32>() / batches.len().max(1) as f32
    };
    match layer.stage {
        Stage::Output(count) => (0..count.next_multiple_of(4))
            .map(Span::of_output)
            .collect(),
        Stage::Depthwise(_) => Vec::from_iter((0..layer.channels).map(|channel| {
            let [least, most] = [0, 1].map(|end| HEADROOM * mean(&|ends| ends[channel][end]));
            Span::between(least, most)
        })),
        _ => {
            let peak = mean(&|ends| ends.iter().map(|end| end[1]).fold(0.0, f32::max));
            vec![Span::between(0.0, peak); layer.channels]
        }
    }
}

/// `network` in integers, with room for the values that it reached in some `batches`.
pub fn quantized(network: &Network, batches: &[Extremes]) -> Paced {
    let halvings = network.layers.iter().map(|layer| layer.halvings);
    let (unit, colours) = (1 << halvings.max().unwrap_or(0), network.layers[0].inputs);
    let size = |halvings: u32, channels: usize| Size {
        width: unit >> halvings,
        height: 1,
        channels,
    };
    let (step, pixels) = (LEVEL, vec![(-128.0 * LEVEL, 127.0 * LEVEL); colours]);
    let mut graph = Graph::new(size(0, colours), Scale { step, zero: 0 }, &pixels);
    let (mut read, mut tensors) = (vec![Span { least: 0.0, step }; colours], vec![graph.input]);
    for (index, layer) in network.layers.iter().enumerate() {
        let (input, made) = (tensors[index], spans(layer, index, batches));
        let scale = Scale {
            step: made.iter().map(|span| span.step).fold(0.0, f32::max),
            zero: i8::MIN,
        };
        let wanted = Wanted::new(size(layer.halvings, made.len()), scale);
        tensors.push(match layer.stage {
            Stage::Merge => {
                let enlarged = graph.enlarge(input, wanted.size, [2; 2]);
                graph.sum([tensors[network.finer(index) + 1], enlarged], wanted)
            }
            _ => convolve(&mut graph, layer, (input, &read), (wanted, &made)),
        });
        read = made;
    }
    graph.paced(tensors[tensors.len() - 1])
}

fn convolve(
    graph: &mut Graph,
    layer: &Layer,
    (input, read): (Tensor, &[Span]),
    (mut wanted, made): (Wanted, &[Span]),
) -> Tensor {
    let is_depthwise = matches!(layer.stage, Stage::Depthwise(_));
    if let Stage::Conv(_, slide) | Stage::Depthwise(slide) = layer.stage {
        wanted.window = [Axis {
            size: 3,
            stride: slide.stride,
            dilation: 1,
            padding: slide.padding,
        }; 2];
    }
    let one = |(channel, made): (usize, &Span)| {
        let (weights, bias) = layer.filter(channel);
        let read = if is_depthwise {
            &read[channel..=channel]
        } else {
            read
        };
        let terms = weights.zip(read.iter().cycle());
        let raised: f32 = terms
            .clone()
            .map(|(weight, span)| weight * span.least)
            .sum();
        let weights = terms.map(|(weight, span)| weight * span.step / input.scale.step);
        filter(
            weights,
            bias + raised - made.least,
            input.scale.step,
            made.step,
        )
    };
    let op = if is_depthwise {
        Op::Depthwise
    } else {
        Op::Conv
    };
    graph.convolve(
        op,
        input,
        wanted,
        &Vec::from_iter(made.iter().enumerate().map(one)),
    )
}
