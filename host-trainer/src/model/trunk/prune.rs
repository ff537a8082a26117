//! Drops the channels that cannot change a trunk's outputs, so that every output stays as it is.
//!
//! Training with weight decay leaves filters that are all zero, or that a rectifier always cuts off.
//! Such a channel is constant, and goes into the biases of the filters that read it. Padding reads as
//! the zero point, so a padded window can take in only that constant. A channel that no filter
//! weighs goes too.

use super::plan::Node;
use tinyvote_firmware::trainer::{halved, twice};
use tinyvote_format::layout::layer::{Layer, Op, Rescale, channel};
use tinyvote_format::write::trunk::{self as write, Filter};

/// The least and greatest value that a channel can have.
type Bounds = [i8; 2];

/// Prunes `nodes`. Those in `outputs` keep all their channels.
pub fn prune(nodes: &mut [Node], outputs: &[usize]) {
    let mut bounds: Vec<Vec<Bounds>> = Vec::new();
    for node in &*nodes {
        let source = node.sources.first().map(|&source| &*bounds[source]);
        bounds.push(channel_bounds(node, source.unwrap_or_default()));
    }
    // From the last, so that a reader has lost its own dead filters before it is asked.
    for maker in (0..nodes.len()).rev() {
        if let Some(family) = Family::of(nodes, maker, outputs) {
            let kept = family.needed(nodes, &bounds);
            if kept.contains(&false) {
                family.keep(&kept, nodes, &bounds);
            }
        }
    }
}

/// The layers that share the channels of one convolution.
struct Family {
    /// That convolution, and the layers after it that work within each channel.
    members: Vec<usize>,
    /// The convolutions that read any of them.
    readers: Vec<usize>,
}

fn mixes_channels(op: Op) -> bool {
    matches!(op, Op::Conv | Op::Dense)
}

impl Family {
    /// Gives `None` if its channels must stay, since they are outputs or go into another kind of layer.
    fn of(nodes: &[Node], maker: usize, outputs: &[usize]) -> Option<Self> {
        let (mut members, mut readers) = (vec![maker], Vec::new());
        let channels = nodes[maker].layer.output.size.channels;
        for (index, Node { layer, sources, .. }) in nodes.iter().enumerate() {
            if sources.iter().any(|source| members.contains(source)) {
                match layer.op {
                    _ if layer.input.size.channels != channels => return None,
                    Op::Conv | Op::Dense => readers.push(index),
                    Op::Depthwise | Op::Max | Op::Average | Op::Mean | Op::Table | Op::Enlarge => {
                        members.push(index);
                    }
                    _ => return None,
                }
            }
        }
        let is_inner = !outputs.iter().any(|output| members.contains(output));
        (is_inner && mixes_channels(nodes[maker].layer.op)).then_some(Self { members, readers })
    }

    /// For each channel, whether a reader needs it. One always stays.
    fn needed(&self, nodes: &[Node], bounds: &[Vec<Bounds>]) -> Vec<bool> {
        let channels = bounds[self.members[0]].len();
        let mut needed = vec![false; channels];
        for node in self.readers.iter().map(|&reader| &nodes[reader]) {
            let varies = |channel: usize| {
                let [low, high] = as_read(&node.layer, bounds[node.sources[0]][channel]);
                low != high
            };
            for filter in filters(node) {
                for (term, &weight) in filter.weights.iter().enumerate() {
                    needed[term % channels] |= weight != 0 && varies(term % channels);
                }
            }
        }
        needed[0] |= !needed.contains(&true);
        needed
    }

    fn keep(&self, kept: &[bool], nodes: &mut [Node], bounds: &[Vec<Bounds>]) {
        let count = kept.iter().filter(|&&kept| kept).count();
        for &reader in &self.readers {
            let node = &mut nodes[reader];
            let mut filters = filters(node);
            for filter in &mut filters {
                let mut terms = kept.iter().zip(&bounds[node.sources[0]]).cycle();
                filter.weights.retain(|&weight| {
                    let (&stays, &[value, _]) = terms.next().expect("it cycles");
                    let constant = i32::from(weight) * i32::from(value) * i32::from(!stays);
                    filter.bias = filter.bias.saturating_add(constant);
                    stays
                });
            }
            node.data = write::filters(&filters, 0, false);
            node.layer.input.size.channels = count;
        }
        for &member in &self.members {
            let node = &mut nodes[member];
            let op = node.layer.op;
            if mixes_channels(op) || op == Op::Depthwise {
                let own = filters(node).into_iter().zip(kept).filter(|one| *one.1);
                let own = Vec::from_iter(own.map(|one| one.0));
                node.data = write::filters(&own, 0, op == Op::Depthwise);
            }
            if !mixes_channels(op) {
                node.layer.input.size.channels = count;
            }
            node.layer.output.size.channels = count;
        }
    }
}

/// The filters of a convolution, with the input's zero in their biases, as they are stored.
fn filters(node: &Node) -> Vec<Filter> {
    let layer = Layer {
        data: &node.data,
        ..node.layer
    };
    let ((channels, words), terms) = (layer.filters(), layer.terms());
    let weight = |index: usize, term: usize| match layer.op {
        Op::Depthwise => words[index / 4 * terms + term][index % 4],
        _ => words[index * terms.div_ceil(4) + term / 4][term % 4],
    };
    let filter = |(index, (bias, rescale))| Filter {
        weights: (0..terms).map(|term| weight(index, term) as i8).collect(),
        bias,
        rescale,
    };
    (channels.iter().map(channel).enumerate())
        .map(filter)
        .collect()
}

/// The `bounds` of an input's channel, with the zero point if any window of `layer` meets padding.
fn as_read(layer: &Layer<'_>, [low, high]: Bounds) -> Bounds {
    let (input, output, [across, down]) = (layer.input.size, layer.output.size, layer.window);
    let is_padded = across.padding + down.padding > 0
        || across.tap(output.width - 1, across.size - 1) >= input.width
        || down.tap(output.height - 1, down.size - 1) >= input.height;
    let zero = layer.zero_points[0];
    match is_padded {
        true => [low.min(zero), high.max(zero)],
        false => [low, high],
    }
}

/// The bounds of each channel that `node` makes, given those of its source.
fn channel_bounds(node: &Node, source: &[Bounds]) -> Vec<Bounds> {
    let (layer, channels) = (&node.layer, node.layer.output.size.channels);
    let [least, most] = layer.range.map(i64::from);
    let held = |value: i64| value.max(least).min(most) as i8;
    // A sum that could wrap has no order.
    let rescaled = |sums: [i64; 2], rescale: Rescale| {
        let byte = |sum: i64| {
            let sum = i32::try_from(sum).ok().filter(|_| rescale.shift >= -30)?;
            let (raised, shift) = (i64::from(sum) << -rescale.shift.min(0), rescale.shift);
            let value = match layer.op {
                Op::Dense => {
                    let exact = i64::from(sum) * i64::from(rescale.multiplier);
                    halved(exact, (31 + shift) as u32)
                }
                _ => i32::try_from(raised)
                    .map(|_| twice(sum, rescale))
                    .ok()?
                    .into(),
            };
            Some(held(value + i64::from(layer.zero_points[1])))
        };
        Option::zip(byte(sums[0]), byte(sums[1])).map_or(layer.range, Into::into)
    };
    let weighed = |(index, filter): (usize, Filter)| {
        let mut sums = [filter.bias.into(); 2];
        for (term, &weight) in filter.weights.iter().enumerate() {
            let is_own = layer.op == Op::Depthwise;
            let read = as_read(
                layer,
                source[if is_own { index } else { term % source.len() }],
            );
            let [a, b] = read.map(|value| i64::from(value) * i64::from(weight));
            sums = [sums[0] + a.min(b), sums[1] + a.max(b)];
        }
        rescaled(sums, filter.rescale)
    };
    let each = |map: &dyn Fn(Bounds) -> Bounds| source.iter().copied().map(map).collect();
    match layer.op {
        _ if source.len() != layer.input.size.channels => vec![[i8::MIN, i8::MAX]; channels],
        Op::Conv | Op::Dense | Op::Depthwise => {
            filters(node).into_iter().enumerate().map(weighed).collect()
        }
        Op::Max | Op::Average | Op::Enlarge => {
            each(&|bounds| bounds.map(|value| held(value.into())))
        }
        Op::Mean => each(&|bounds| {
            let distance = |value| i64::from(value) - i64::from(layer.zero_points[0]);
            let sums = as_read(layer, bounds).map(|value| layer.taps() as i64 * distance(value));
            rescaled(
                sums,
                Rescale::read(node.data.first_chunk().expect("it has one")),
            )
        }),
        Op::Table => each(&|[low, high]| {
            let entries =
                (low..=high).map(|value| node.data[usize::from(value as u8 ^ 0x80)] as i8);
            entries.fold([i8::MAX, i8::MIN], |[low, high], entry| {
                [low.min(entry), high.max(entry)]
            })
        }),
        _ => vec![[i8::MIN, i8::MAX]; channels],
    }
}
