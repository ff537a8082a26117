//! Translates the operators that have a window or weights.

use super::checks::{Result, require};
use super::flow::{Flow, Step, dimension, size};
use crate::base::error::ImportFault;
use crate::model::trunk::graph::{Tensor, Wanted, rescale};
use tinyvote_format::layout::layer::{Axis, MAX_SIDE, MAX_STEP, MAX_TERMS, Op};
use tinyvote_format::limits;
use tinyvote_format::write::trunk::Filter;

/// The window of `taps` across and down, and the shape that it leaves of `flow`.
fn window(step: &Step<'_>, flow: &Flow, taps: [usize; 2]) -> Result<([Axis; 2], Vec<usize>)> {
    step.support(
        flow.shape.len() == 4 && flow.shape[0] == 1,
        "works on a batch",
    )?;
    let (options, mut shape) = (&step.operator.options, flow.shape.clone());
    let mut axis = |at: usize| -> Result<Axis> {
        let stride = options.stride[at] as usize;
        let own = options.dilation.map_or(1, |both| both[at]) as usize;
        let dilation = own.saturating_mul(flow.dilation.map_or(1, |opened| opened[at]));
        require(stride > 0 && dilation > 0 && taps[at] > 0)?;
        let is_small =
            stride.max(dilation) <= MAX_STEP && (taps[at] - 1).saturating_mul(dilation) < MAX_SIDE;
        step.support(is_small, "has a vast stride or window")?;
        let (side, span) = (&mut shape[2 - at], (taps[at] - 1) * dilation + 1);
        let outputs = match options.is_unpadded {
            false => side.div_ceil(stride),
            true => (*side + stride).saturating_sub(span) / stride,
        };
        require(outputs > 0)?;
        let padding = ((outputs - 1) * stride + span).saturating_sub(*side) / 2;
        step.support(
            flow.dilation.is_none() || stride == 1 && options.is_unpadded,
            "follows a SPACE_TO_BATCH_ND",
        )?;
        *side = outputs;
        Ok(Axis {
            size: taps[at],
            stride,
            dilation,
            padding,
        })
    };
    Ok(([axis(0)?, axis(1)?], shape))
}

/// A window that does for itself what a layer of padding did before it.
struct Unpadded {
    input: Tensor,
    window: [Axis; 2],
}

/// If `input` is another tensor with padding: `window` on that one, and the padding's value.
fn padding(step: &Step<'_>, input: Tensor, window: &[Axis; 2]) -> Option<(Unpadded, i8)> {
    let padder = &step.known.graph.nodes[input.node];
    if !step.known.paddings.contains(&input.node) || padder.layer.output.size != input.size {
        return None;
    }
    let unpadded = Unpadded {
        input: Tensor {
            node: padder.sources[0],
            size: padder.layer.input.size,
            ..input
        },
        window: [0, 1].map(|axis| Axis {
            padding: window[axis].padding + padder.layer.window[axis].padding,
            ..window[axis]
        }),
    };
    Some((unpadded, padder.layer.zero_points[0]))
}

/// A filter for each of `count` outputs, in which `weight` says where each of `terms` weights lies.
fn filters(
    step: &Step<'_>,
    input: Tensor,
    count: usize,
    terms: usize,
    weight: impl Fn(usize, usize) -> Option<usize>,
) -> Result<Vec<Filter>> {
    if terms > MAX_TERMS || count * terms > limits::MODEL_BYTES {
        return Err(ImportFault::Limit(
            "at most 65,536 weights in a filter, and 16 MiB of them",
        ));
    }
    let weights = step.constant(1)?;
    let (scales, zero_point) = weights.scales()?;
    step.support(
        zero_point == 0 && !weights.data.contains(&0x80),
        "has weights that are not symmetric",
    )?;
    let biases = match step.operator.inputs.get(2) {
        Some(0..) => step.integers(2)?,
        _ => vec![0; count],
    };
    require(biases.len() == count && [1, count].contains(&scales.len()))?;
    let (input_scale, output_scale) = (
        f64::from(input.scale.step),
        f64::from(step.output_scale()?.step),
    );
    let filter = |output: usize| Filter {
        weights: (0..terms)
            .map(|term| weight(output, term).map_or(0, |at| weights.data[at] as i8))
            .collect(),
        bias: biases[output],
        rescale: rescale(input_scale * f64::from(scales[output % scales.len()]) / output_scale),
    };
    Ok((0..count).map(filter).collect())
}

/// `CONV_2D` and `DEPTHWISE_CONV_2D`. Groups and depth multipliers become weights of zero.
pub fn convolve(step: &mut Step<'_>) -> Result<Flow> {
    let (flow, is_depthwise) = (step.any_flow(0)?, step.operator.name != "CONV_2D");
    let [first, down, across, last] = step.constant(1)?.shape[..] else {
        return Err(ImportFault::Damaged);
    };
    let (mut input, channels, taps) = (flow.tensor, flow.tensor.size.channels, across * down);
    let (mut window, mut shape) = window(step, &flow, [across, down])?;
    let (count, groups) = if is_depthwise {
        (last, channels)
    } else {
        (first, channels / last)
    };
    require(
        groups > 0
            && count % groups == 0
            && if is_depthwise {
                first == 1
            } else {
                channels % last == 0
            },
    )?;
    let (op, filters) = match is_depthwise && count == channels {
        true => (
            Op::Depthwise,
            filters(step, input, count, taps, |output, tap| {
                Some(tap * count + output)
            }),
        ),
        false => {
            let each = channels / groups;
            let weight = |output: usize, term: usize| {
                let (tap, channel) = (term / channels, term % channels);
                (channel / each == output / (count / groups)).then(|| match is_depthwise {
                    true => tap * count + output,
                    false => (output * taps + tap) * each + channel % each,
                })
            };
            (
                Op::Conv,
                filters(step, input, count, taps * channels, weight),
            )
        }
    };
    if let Some((unpadded, value)) = padding(step, input, &window)
        && value == input.scale.zero
    {
        (input, window) = (unpadded.input, unpadded.window);
    }
    shape[3] = count;
    let wanted = Wanted {
        window,
        ..step.wanted(&shape)?
    };
    Ok(Flow {
        dilation: flow.dilation,
        ..Flow::new(
            step.known.graph.convolve(op, input, wanted, &filters?),
            shape,
        )?
    })
}

/// `FULLY_CONNECTED`.
pub fn dense(step: &mut Step<'_>) -> Result<Flow> {
    let (flow, options) = (step.flow(0)?, &step.operator.options);
    let [count, terms] = step.constant(1)?.shape[..] else {
        return Err(ImportFault::Damaged);
    };
    step.support(!options.has_shuffled_weights, "has shuffled weights")?;
    let mut shape = match options.keep_dims && flow.shape.last() == Some(&terms) {
        true => flow.shape.clone(),
        false => vec![flow.tensor.size.values() / terms, terms],
    };
    let input = Flow::new(flow.tensor, shape.clone())?.tensor;
    let filters = filters(step, input, count, terms, |output, term| {
        Some(output * terms + term)
    })?;
    shape.splice(shape.len() - 1.., [count]);
    let wanted = step.wanted(&shape)?;
    Flow::new(
        step.known
            .graph
            .convolve(Op::Dense, input, wanted, &filters),
        shape,
    )
}

/// `MAX_POOL_2D` and `AVERAGE_POOL_2D`.
pub fn pool(step: &mut Step<'_>) -> Result<Flow> {
    let (flow, options) = (step.flow(0)?, &step.operator.options);
    let taps = options.filter.map(|side| side as usize);
    let ((mut window, shape), mut input) = (window(step, &flow, taps)?, flow.tensor);
    let op = if step.operator.name == "MAX_POOL_2D" {
        Op::Max
    } else {
        Op::Average
    };
    // PyTorch pads with the least value, which a maximum can leave out if it has any other.
    if let (Op::Max, Some((unpadded, i8::MIN))) = (op, padding(step, input, &window)) {
        let sides = [unpadded.input.size.width, unpadded.input.size.height];
        let has_pixels = |at: usize| {
            let axis = unpadded.window[at];
            axis.padding < axis.size && (shape[2 - at] - 1) * axis.stride < sides[at] + axis.padding
        };
        if has_pixels(0) && has_pixels(1) {
            (input, window) = (unpadded.input, unpadded.window);
        }
    }
    let wanted = Wanted {
        window,
        ..step.wanted(&shape)?
    };
    Flow::new(
        step.known.graph.add(op, &[input], wanted, Vec::new()),
        shape,
    )
}

/// `MEAN` and `REDUCE_MAX`, across, down or both.
pub fn reduce(step: &mut Step<'_>) -> Result<Flow> {
    let flow = step.flow(0)?;
    let (mut shape, mut window, rank) =
        (flow.shape.clone(), [Axis::default(); 2], flow.shape.len());
    let axes = step
        .integers(1)?
        .into_iter()
        .map(|axis| dimension(axis, rank));
    let axes = axes.collect::<Result<Vec<_>>>()?;
    for &axis in &axes {
        let is_spatial =
            axis + 2 == rank || axis + 3 == rank && flow.shape[axis] == flow.tensor.size.height;
        step.support(is_spatial, "runs over channels or a batch")?;
        (window[rank - 2 - axis].size, shape[axis]) = (flow.shape[axis], 1);
    }
    let wanted = Wanted {
        window,
        ..step.wanted(&shape)?
    };
    let tensor = match step.operator.name.as_str() {
        "MEAN" => step.known.graph.mean(flow.tensor, wanted),
        _ => step
            .known
            .graph
            .add(Op::Max, &[flow.tensor], wanted, Vec::new()),
    };
    if !step.operator.options.keep_dims {
        shape = (0..rank)
            .filter(|at| !axes.contains(at))
            .map(|at| shape[at])
            .collect();
    }
    Flow::new(tensor, shape)
}

/// `PAD`, `PADV2`, and `SPACE_TO_BATCH_ND`, which pads and opens a dilated convolution. It becomes a
/// convolution that copies each channel.
pub fn pad(step: &mut Step<'_>) -> Result<Flow> {
    let (flow, mut dilation) = (step.flow(0)?, None);
    let (mut shape, rank) = (flow.shape.clone(), flow.shape.len());
    let mut amounts = step.integers(1)?;
    // The copy takes the padding's value for its zero, on both sides.
    let mut padded = flow.tensor;
    if step.operator.name == "PADV2" {
        padded.scale.zero = step.constant(2)?.data[0] as i8;
    } else if step.operator.name != "PAD" {
        let gap = |from_end: usize| {
            amounts
                .iter()
                .nth_back(from_end)
                .map_or(1, |&gap| gap as usize)
        };
        dilation = Some([gap(0), gap(1)]);
        amounts = [&[0, 0][..], &step.integers(2)?, &[0, 0]].concat();
    }
    require(
        amounts.len() == 2 * rank
            && amounts
                .iter()
                .all(|amount| (0..=MAX_SIDE as i32).contains(amount)),
    )?;
    step.support(
        (3..=4).contains(&rank) && shape[0] == 1 && amounts[..2] == [0, 0],
        "works on a batch",
    )?;
    (shape.iter_mut().zip(amounts.chunks(2)))
        .for_each(|(side, both)| *side += (both[0] + both[1]) as usize);
    let before = |from_end: usize| amounts[2 * (rank - 1 - from_end)] as usize;
    let (inputs, outputs) = (flow.tensor.size.channels, size(&shape)?.channels);
    let wanted = Wanted {
        window: [1, 2].map(|axis| Axis {
            padding: before(axis),
            ..Axis::default()
        }),
        ..Wanted::new(size(&shape)?, padded.scale)
    };
    let op = if inputs == outputs {
        Op::Depthwise
    } else {
        Op::Conv
    };
    step.support(
        op == Op::Depthwise || inputs * outputs <= 1 << 20,
        "adds to very many channels",
    )?;
    let filter = |output: usize| Filter {
        weights: match op {
            Op::Depthwise => vec![1],
            _ => (0..inputs)
                .map(|input| i8::from(input + before(0) == output))
                .collect(),
        },
        bias: 0,
        rescale: rescale(1.0),
    };
    let mut tensor = (step.known.graph).convolve(
        op,
        padded,
        wanted,
        &Vec::from_iter((0..outputs).map(filter)),
    );
    tensor.scale = flow.tensor.scale;
    step.known
        .paddings
        .extend((op == Op::Depthwise).then_some(tensor.node));
    Ok(Flow {
        dilation,
        ..Flow::new(tensor, shape)?
    })
}

/// `BATCH_TO_SPACE_ND`, which closes a dilated convolution and drops its last rows and columns.
pub fn close(step: &mut Step<'_>) -> Result<Flow> {
    let (
        Flow {
            mut tensor,
            mut shape,
            dilation,
        },
        crops,
    ) = (step.any_flow(0)?, step.integers(2)?);
    let is_fresh = tensor.node + 1 == step.known.graph.nodes.len()
        && !step.known.paddings.contains(&tensor.node);
    let at_the_ends =
        crops.len() + 4 == 2 * shape.len() && crops.iter().step_by(2).all(|&crop| crop == 0);
    step.support(
        dilation.is_some() && is_fresh && at_the_ends,
        "does not end a dilated convolution",
    )?;
    (shape[1..].iter_mut().zip(crops.chunks(2)))
        .for_each(|(side, both)| *side = side.saturating_sub(both[1] as usize));
    tensor.size = size(&shape)?;
    step.known.graph.nodes[tensor.node].layer.output.size = tensor.size;
    step.known
        .flows
        .retain(|_, flow| flow.tensor.node != tensor.node);
    Flow::new(tensor, shape)
}
