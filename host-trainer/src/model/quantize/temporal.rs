//! A float temporal network to a streaming trunk.
//!
//! Each layer reads the few rows that its window spans, and the layer before writes the last of
//! them. After each slice the firmware moves the others up.

use super::trunk::filter;
use crate::data::Trunk;
use crate::learn::nn::temporal::Network;
use tinyvote_format::layout::layer::{Axis, Layer, Op, Size, View};
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::write::trunk::{self as write, Filter};

/// The bits of a score in one step of the logit, which then spans 16 either way.
pub const LOGIT_GAIN: u16 = 512;

/// The largest output of each layer of `network` on some `batches` of sequences of so many `rows`.
pub fn peaks(network: &Network, batches: &[Vec<f32>], rows: usize) -> Vec<f32> {
    // A layer that is dead still needs a scale.
    let mut peaks = vec![0.1f32; network.layers.len()];
    for batch in batches {
        for (peak, pass) in peaks.iter_mut().zip(network.forward(batch, rows)) {
            *peak = pass.outputs.iter().copied().fold(*peak, f32::max);
        }
    }
    peaks
}

/// `network` in integers, for inputs of this `step` and layers with these `peaks`, if it is within
/// the format's limits. Only its first layer may have a stride, which is the rows of a slice.
pub fn quantized(network: &Network, step: f32, peaks: &[f32]) -> Option<Trunk> {
    let logit = Scale {
        step: f32::from(LOGIT_GAIN) / 4096.0,
        zero: 0,
    };
    let hidden = peaks.iter().map(|peak| Scale {
        step: peak / 255.0,
        zero: i8::MIN,
    });
    let scales = Vec::from_iter(
        [Scale { step, zero: 0 }]
            .into_iter()
            .chain(hidden)
            .chain([logit]),
    );
    // For each convolution: the tensor that it reads, its window, and its filters.
    let mut convolutions: Vec<(Size, [Axis; 2], Vec<Filter>)> = Vec::new();
    for (layer, scales) in network.layers.iter().zip(scales.windows(2)) {
        let (stage, (width, channels)) = (layer.stage, layer.inputs);
        let (size, stride) = stage.across_of(width);
        let across = Axis {
            size,
            stride,
            ..Axis::default()
        };
        let down = Axis {
            size: stage.taps,
            stride: stage.stride,
            dilation: stage.dilation,
            padding: 0,
        };
        let filters = (0..stage.channels).map(|channel| {
            let (weights, bias) = layer.filter(channel);
            filter(
                weights.map(|it| (it, 0.0)),
                bias,
                scales[0].step,
                scales[1].step,
            )
        });
        let input = Size {
            width,
            height: stage.span(),
            channels,
        };
        convolutions.push((input, [across, down], filters.collect()));
    }
    convolutions[0]
        .2
        .iter_mut()
        .for_each(|filter| balance(&mut filter.weights));
    let (&bias, weights) = network.output.split_last()?;
    let last = filter(
        weights.iter().map(|&it| (it, 0.0)),
        bias,
        scales[peaks.len()].step,
        logit.step,
    );
    let pixel = |channels| Size {
        width: 1,
        height: 1,
        channels,
    };
    convolutions.push((pixel(weights.len()), Default::default(), vec![last]));

    let (mut kept, mut memory) = (Vec::new(), 0);
    for size in convolutions.iter().map(|it| it.0).chain([pixel(1)]) {
        kept.push(View {
            size,
            offset: memory,
            rows: size.height,
        });
        memory += size.values().next_multiple_of(4);
    }
    let newest = |view: View, rows: usize| View {
        size: Size {
            height: rows,
            ..view.size
        },
        offset: view.row(view.rows - rows),
        rows,
    };
    let each = convolutions.iter().zip(&scales);
    let data = Vec::from_iter(
        each.map(|((.., filters), scale)| write::filters(filters, scale.zero, false)),
    );
    let mut layers = vec![Layer {
        output: newest(kept[0], network.layers[0].stage.stride),
        ..Layer::default()
    }];
    layers.extend((0..data.len()).map(|at| Layer {
        op: Op::Conv,
        input: kept[at],
        output: newest(kept[at + 1], 1),
        window: convolutions[at].1,
        zero_points: [scales[at].zero, scales[at + 1].zero],
        range: [i8::MIN, i8::MAX],
        data: &data[at],
        ..Layer::default()
    }));
    let turns = Vec::from_iter(layers.iter().map(|layer| 0..layer.output.rows).enumerate());
    let ending = Ending::Logits {
        zero: 0,
        gain: LOGIT_GAIN,
    };
    Trunk::new(write::trunk(
        &layers,
        &turns,
        memory,
        (ending, [scales[0], logit]),
    ))
}

/// Makes `weights` that added up to zero before they were rounded do so again, so that no volume
/// changes their sum. The largest, to which a step matters least, give way.
fn balance(weights: &mut [i8]) {
    let sum: i32 = weights.iter().copied().map(i32::from).sum();
    let sign = sum.signum() as i8;
    let mut all = Vec::from_iter(weights.iter_mut().filter(|it| **it != -127 * sign));
    all.sort_by_key(|weight| -sign * **weight);
    (all.into_iter().take(sum.unsigned_abs() as usize)).for_each(|weight| *weight -= sign);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::nn::temporal::tests::network;
    use crate::learn::random::Random;

    #[test]
    fn slice_by_slice_it_gives_the_logits_of_the_floats_at_any_volume() {
        let (network, batch) = network(&mut Random::new(2, "test", 0));
        let levels = Vec::from_iter(batch.iter().map(|value| (64.0 * value) as i8));
        let batch = [Vec::from_iter(
            levels.iter().map(|&it| f32::from(it) / 64.0),
        )];
        let network = network.settled(&batch, 60);
        let trunk = quantized(&network, 1.0 / 64.0, &peaks(&network, &batch, 60)).unwrap();
        let streamed = &trunk.stream(&levels).unwrap()[5..];
        let floats = network.logits(&network.forward(&batch[0], 60));
        assert_eq!(streamed.len(), floats.len());
        for (&integer, float) in streamed.iter().zip(floats) {
            assert!(
                (f32::from(integer) / 8.0 - float).abs() < 0.25,
                "{integer} {float}"
            );
        }
        let louder = Vec::from_iter(levels.iter().map(|level| level + 60));
        assert_eq!(&trunk.stream(&louder).unwrap()[5..], streamed);
    }
}
