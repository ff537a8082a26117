//! A fully convolutional network to a trunk: a paced one for a detector, or one that describes patches.
//!
//! Every tensor has its zero point at -128, which the kernels are fastest with. One that can be
//! negative is raised by its least value, channel by channel, and its reader takes that off again.

use super::trunk::filter;
use crate::base::error::{Result, TrainFault};
use crate::data::Trunk;
use crate::learn::nn::augment::LEVEL;
use crate::learn::nn::fully_convolutional::{Layer, Network, Stage, Workspace};
use crate::model::trunk::graph::{Graph, Paced, Tensor, Wanted};
use tinyvote_format::layout::layer::{Axis, Op, Size};
use tinyvote_format::layout::single_shot::{BOX_CHANNELS, BOX_STEPS, EVEN_ODDS, LOGIT_STEPS};
use tinyvote_format::layout::trunk::{Ending, Scale};

/// The least span of a tensor's values. One that is dead still needs a scale.
const LEAST_SPAN: f32 = 0.1;
/// The steps of a patch's outputs to one unit: of the log-odds of a defect, and of a filter.
pub const DEFECT_STEPS: f32 = 8.0;
const FILTER_STEPS: f32 = 40.0;

/// What the bytes of one channel stand for.
#[derive(Clone, Copy, Debug)]
struct Span {
    /// The value at the zero point.
    least: f32,
    step: f32,
    /// The steps from there to its mean value.
    usual: f32,
}

impl Span {
    fn of(Reached { least, most, mean }: Reached) -> Self {
        let step = (most - least).max(LEAST_SPAN) / 255.0;
        Self {
            least,
            step,
            usual: (mean - least) / step,
        }
    }

    /// That of this `channel` of a patch: the log-odds of a defect, and then filters.
    fn of_patch(channel: usize) -> Self {
        let step = 1.0
            / if channel == 0 {
                DEFECT_STEPS
            } else {
                FILTER_STEPS
            };
        Self {
            least: -128.0 * step,
            step,
            usual: 0.0,
        }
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
            usual: 0.0,
        }
    }
}

/// The byte that stands for this `value` in a `channel` of the output.
pub fn output_byte(channel: usize, value: f32) -> u8 {
    let Span { least, step, .. } = Span::of_output(channel);
    ((value - least) / step).round() as u8 ^ 0x80
}

/// The values of one channel.
#[derive(Clone, Copy, Default)]
struct Reached {
    least: f32,
    most: f32,
    mean: f32,
}

/// For each layer, what each channel reached in one batch.
pub struct Extremes(Vec<Vec<Reached>>);

impl Extremes {
    /// Those of the batch that `network` last ran in `work`.
    pub fn of(network: &Network, work: &Workspace) -> Self {
        let layer = |(layer, outputs): (&Layer, &[f32])| {
            let mut channels = vec![Reached::default(); layer.channels];
            let share = layer.channels as f32 / outputs.len() as f32;
            for pixel in outputs.chunks(layer.channels) {
                for (Reached { least, most, mean }, &value) in channels.iter_mut().zip(pixel) {
                    (*least, *most) = (least.min(value), most.max(value));
                    *mean += share * value;
                }
            }
            channels
        };
        Self(Vec::from_iter(
            network.layers.iter().zip(work.outputs()).map(layer),
        ))
    }
}

/// The span of each channel of the layer at `index`: all that these `batches` reach. The rarest peaks
/// are those of objects, so none is cut off.
fn spans(layer: &Layer, index: usize, batches: &[Extremes]) -> Vec<Span> {
    let reached = Vec::from_iter((0..layer.channels).map(|channel| {
        let each = batches.iter().map(|batch| batch.0[index][channel]);
        Reached {
            least: each.clone().map(|it| it.least).fold(0.0, f32::min),
            most: each.clone().map(|it| it.most).fold(0.0, f32::max),
            mean: each.map(|it| it.mean).sum::<f32>() / batches.len().max(1) as f32,
        }
    }));
    match layer.stage {
        Stage::Depthwise(_) => reached.into_iter().map(Span::of).collect(),
        _ => {
            let most = reached.iter().map(|it| it.most).fold(0.0, f32::max);
            Vec::from_iter(reached.iter().map(|&own| Span::of(Reached { most, ..own })))
        }
    }
}

/// `network` in integers, with room for the values that it reached in some `batches`.
pub fn quantized(network: &Network, batches: &[Extremes]) -> Paced {
    let halvings = network.layers.iter().map(|layer| layer.halvings);
    let (unit, colours) = (1 << halvings.max().unwrap_or(0), network.layers[0].inputs);
    let input = Size {
        width: unit,
        height: 1,
        channels: colours,
    };
    let (graph, output) = graph(network, batches, input, Span::of_output);
    graph.paced(output)
}

/// The same for a network that describes the patches of pictures of this `size`.
pub fn of_patches(network: &Network, batches: &[Extremes], size: Size) -> Result<Trunk> {
    let (graph, output) = graph(network, batches, size, Span::of_patch);
    let trunk = Trunk::new(graph.section(output, Ending::Features));
    Ok(trunk.ok_or_else(|| TrainFault::Malformed("a layer's sums must fit 32 bits".into()))?)
}

/// The layers of `network` on this `input`, and what they make, whose channels have the spans of `output`.
fn graph(
    network: &Network,
    batches: &[Extremes],
    input: Size,
    output: fn(usize) -> Span,
) -> (Graph, Tensor) {
    let colours = input.channels;
    let size = |halvings: u32, channels: usize| Size {
        width: input.width.div_ceil(1 << halvings),
        height: input.height.div_ceil(1 << halvings),
        channels,
    };
    let (step, pixels) = (LEVEL, vec![(-128.0 * LEVEL, 127.0 * LEVEL); colours]);
    let mut graph = Graph::new(size(0, colours), Scale { step, zero: 0 }, &pixels);
    let pixel = Span {
        least: 0.0,
        step,
        usual: 0.0,
    };
    let (mut read, mut tensors) = (vec![pixel; colours], vec![graph.input]);
    for (index, layer) in network.layers.iter().enumerate() {
        let made = match layer.stage {
            Stage::Output(count) => Vec::from_iter((0..count.next_multiple_of(4)).map(output)),
            _ => spans(layer, index, batches),
        };
        let input = tensors[index];
        let scale = Scale {
            step: made.iter().map(|span| span.step).fold(0.0, f32::max),
            zero: i8::MIN,
        };
        let wanted = Wanted::new(size(layer.halvings, made.len()), scale);
        tensors.push(match layer.stage {
            Stage::Merge => {
                let enlarged = graph.enlarge(input, wanted.size, [2; 2]);
                graph.sum([tensors[network.addend(index) + 1], enlarged], wanted)
            }
            Stage::Residual(_) => graph.sum([tensors[network.addend(index) + 1], input], wanted),
            _ => convolve(&mut graph, layer, (input, &read), (wanted, &made)),
        });
        read = made;
    }
    (graph, tensors[tensors.len() - 1])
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
            size: slide.size,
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
        filter(
            terms.map(|(weight, span)| (weight * span.step / input.scale.step, span.usual)),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::{nn::maps::Slide, random::Random};

    #[test]
    fn a_peak_that_one_batch_in_many_reaches_has_a_byte() {
        let slide = Slide {
            size: 3,
            stride: 1,
            padding: 1,
        };
        let stages = [Stage::Depthwise(slide), Stage::Pointwise(8)];
        let network = Network::new(8, &stages, &mut Random::new(0, "test", 0));
        let batches = Vec::from_iter([1.0, 1.0, 5.0, 1.0].map(|most| {
            let layer = |least| {
                vec![
                    Reached {
                        least,
                        most,
                        mean: 0.5
                    };
                    8
                ]
            };
            Extremes(vec![layer(-most), layer(0.0)])
        }));
        for (index, least) in [(0, -5.0), (1, 0.0)] {
            for span in spans(&network.layers[index], index, &batches) {
                assert_eq!(span.least, least);
                assert!((span.least + 255.0 * span.step - 5.0).abs() < 1e-4);
                assert!((span.least + span.usual * span.step - 0.5).abs() < 1e-4);
            }
        }
    }
}
