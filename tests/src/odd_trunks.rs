//! Random trunks of awkward sizes, with what a naive reference makes of one input. The reference
//! keeps whole tensors, and shares no arithmetic with the firmware.

use tinyvote::Trained;
use tinyvote::testing::graph::{Graph, Tensor, Wanted, rescale};
use tinyvote::testing::{Random, Sections};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::layer::{Axis, Op, Operands, Rescale, Size};
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::write::{self, trunk::Filter};

/// A tensor, and the reference's values.
type Known = (Tensor, Vec<i8>);

/// A model, an input, and the values of each of its layers.
pub struct OddTrunk {
    /// The model, which has no head.
    pub trained: Trained,
    /// The same without the channels that cannot change its outputs.
    pub pruned: Trained,
    /// The first is the input, and the last the outputs.
    pub layers: Vec<Vec<i8>>,
}

/// A value that is often at one of its ends.
fn byte(random: &mut Random, least: i32) -> i8 {
    [
        least,
        127,
        least + random.below((128 - least) as usize) as i32,
    ][random.below(4).min(2)] as i8
}

/// A half is rounded away from zero.
fn divided(value: i128, by: i128) -> i128 {
    value.signum() * ((2 * value.abs() + by) / (2 * by))
}

fn rescaled(op: Op, sum: i128, Rescale { multiplier, shift }: Rescale) -> i128 {
    let product = sum * i128::from(multiplier);
    match op {
        Op::Dense => divided(product, 1 << (31 + shift)),
        _ => divided(
            ((product << (-shift).max(0)) + (1 << 30)).div_euclid(1 << 31),
            1 << shift.max(0),
        ),
    }
}

/// The pixel under each tap of the output pixel at `at`, unless it is padding.
fn taps<'a>((input, values): &'a Known, wanted: &Wanted, at: usize) -> Vec<Option<&'a [i8]>> {
    let ([across, down], size) = (wanted.window, input.size);
    let place = |axis: Axis, output: usize, tap: usize, side: usize| {
        (output * axis.stride + tap * axis.dilation)
            .checked_sub(axis.padding)
            .filter(|&at| at < side)
    };
    let tap = |tap: usize| {
        let x = place(
            across,
            at % wanted.size.width,
            tap % across.size,
            size.width,
        )?;
        let y = place(down, at / wanted.size.width, tap / across.size, size.height)?;
        values.chunks(size.channels).nth(y * size.width + x)
    };
    (0..across.size * down.size).map(tap).collect()
}

/// The usual side of a depthwise window, with any padding. It shortens `side` to the outputs.
fn three_taps(side: &mut usize, same: bool, random: &mut Random) -> Axis {
    let (stride, padding) = match same {
        true => (1, 1),
        false => (1 + random.below(2), random.below(2)),
    };
    let after = if same { 1 } else { random.below(2) };
    *side = (*side + padding + after).saturating_sub(3) / stride + 1;
    Axis {
        size: 3,
        stride,
        dilation: 1,
        padding,
    }
}

/// A filter as training leaves them, or now and then one that is dead or has an extreme rescale.
fn filter(terms: usize, random: &mut Random) -> Filter {
    let mut filter = Filter {
        weights: (0..terms).map(|_| byte(random, -127)).collect(),
        bias: random.below(20_001) as i32 - 10_000,
        rescale: Rescale::default(),
    };
    let mut factor = 0.004 / (terms as f64).sqrt();
    match random.below(24) {
        0 | 1 => factor = 1.0,
        2 => filter.weights.fill(0),
        3 => (filter.bias, filter.weights) = (0, vec![0; terms]),
        4 => {
            (filter.bias, factor) = (
                filter.bias * 150_000,
                0.5f64.powi(15 + random.below(17) as i32),
            )
        }
        5 => factor = 0.5f64.powi(14 + random.below(5) as i32),
        // Many sums are then exactly a half.
        6 => {
            return Filter {
                weights: (0..terms).map(|term| i8::from(term == terms / 2)).collect(),
                bias: random.below(9) as i32 - 4,
                rescale: rescale(0.25),
            };
        }
        _ => {}
    }
    filter.rescale = rescale(f64::from(random.between(0.5, 1.5)) * factor);
    filter
}

/// Adds the sum of two tensors of one size, as an import does.
fn sum(graph: &mut Graph, [a, b]: [&Known; 2], random: &mut Random) -> Known {
    let step =
        |random: &mut Random| [1.0, f64::from(random.between(0.01, 2.0))][random.below(4).min(1)];
    let (steps, subtracts) = ([step(random), step(random)], random.below(5) == 0);
    let (common, zero) = (2.0 * steps[0].max(steps[1]), byte(random, -128) / 2);
    let result = f64::from(random.between(1.0, 3.0)) / f64::from(1 << 20);
    let settings = Operands {
        rescales: [steps[0] / common, steps[1] / common, result].map(rescale),
        zero: b.0.scale.zero,
        subtracts,
    };
    let wanted = Wanted {
        range: [[-128, 127], [-60, 100]][random.below(2)],
        ..Wanted::new(a.0.size, Scale { step: 1.0, zero })
    };
    let addend = |(tensor, values): &Known, at: usize, rescale: Rescale| {
        let distance = i128::from(values[at]) - i128::from(tensor.scale.zero);
        rescaled(Op::Add, distance << 20, rescale)
    };
    let value = |at: usize| {
        let [first, second, result] = settings.rescales;
        let total = addend(a, at, first) + [1, -1][usize::from(subtracts)] * addend(b, at, second);
        let [low, high] = wanted.range.map(i128::from);
        (rescaled(Op::Add, total, result) + i128::from(zero)).clamp(low, high) as i8
    };
    let data = write::trunk::operands(settings, &[]);
    (
        graph.add(Op::Add, &[a.0, b.0], wanted, data),
        (0..a.1.len()).map(value).collect(),
    )
}

/// Adds a random layer with a window. It keeps the width and height if `same`.
fn windowed(graph: &mut Graph, from: &Known, same: bool, random: &mut Random) -> Known {
    let (input, op) = (
        from.0,
        [
            Op::Conv,
            Op::Conv,
            Op::Dense,
            Op::Depthwise,
            Op::Depthwise,
            Op::Max,
            Op::Average,
        ][random.below(7)],
    );
    let (mut size, has_filters) = (input.size, !matches!(op, Op::Max | Op::Average));
    let is_common = op == Op::Depthwise && random.below(3) > 0;
    let window = [&mut size.width, &mut size.height].map(|side| {
        if is_common {
            return three_taps(side, same, random);
        }
        let (size, dilation) = (
            1 + random.below(4),
            1 + usize::from(has_filters) * random.below(2),
        );
        let stride = if same { 1 } else { 1 + random.below(3) / 2 };
        *side = side.div_ceil(stride);
        Axis {
            size,
            stride,
            dilation,
            padding: random.below(size) * dilation,
        }
    });
    if matches!(op, Op::Conv | Op::Dense) {
        size.channels = [1, 2, 3, 5, 8, 17, 35][random.below(7)];
    }
    let scale = Scale {
        step: 1.0,
        zero: byte(random, -128) / 2,
    };
    let range = [[-128, 127], [-128, 127], [-90, 77]][random.below(3)];
    let wanted = Wanted {
        size,
        scale,
        range,
        window,
    };
    let terms = window[0].size
        * window[1].size
        * if op == Op::Depthwise {
            1
        } else {
            input.size.channels
        };
    let mut filters = Vec::from_iter((0..size.channels).map(|_| filter(terms, random)));
    if op != Op::Depthwise && input.size.channels > 1 && random.below(2) == 0 {
        let unread = random.below(input.size.channels);
        let taps = filters
            .iter_mut()
            .flat_map(|filter| filter.weights.chunks_mut(input.size.channels));
        taps.for_each(|tap| tap[unread] = 0);
    }
    let value = |at: usize| {
        let (taps, channel) = (taps(from, &wanted, at / size.channels), at % size.channels);
        let own = || {
            taps.iter()
                .flatten()
                .map(|pixel| i128::from(pixel[channel]))
        };
        let read = if op == Op::Depthwise {
            channel..channel + 1
        } else {
            0..input.size.channels
        };
        let distance = |pixel: &Option<&[i8]>, at: usize| {
            pixel.map_or(0, |p| i128::from(p[at]) - i128::from(input.scale.zero))
        };
        let inputs = taps
            .iter()
            .flat_map(|pixel| read.clone().map(move |at| distance(pixel, at)));
        let Filter {
            weights,
            bias,
            rescale,
        } = &filters[channel];
        let sum = inputs
            .zip(weights)
            .map(|(x, &w)| x * i128::from(w))
            .sum::<i128>()
            + i128::from(*bias);
        let value = match op {
            Op::Max => own().max().unwrap(),
            Op::Average => divided(own().sum(), own().count() as i128),
            _ => rescaled(op, sum, *rescale) + i128::from(scale.zero),
        };
        value.clamp(range[0].into(), range[1].into()) as i8
    };
    let values = (0..size.values()).map(value).collect();
    match has_filters {
        true => (graph.convolve(op, input, wanted, &filters), values),
        false => (graph.add(op, &[input], wanted, Vec::new()), values),
    }
}

/// The trunk of this `seed`: a chain with some branches that are joined again.
pub fn odd_trunk(seed: u64) -> OddTrunk {
    let random = &mut Random::new(seed, "trunk", 0);
    let channels = [1, 3, 4, 6, 131][random.below(5)];
    let most = if channels > 100 { 3 } else { 13 };
    // A long row is made in several pieces.
    let is_long = channels < 100 && random.below(4) == 0;
    let size = Size {
        width: 1 + random.below(if is_long { 150 } else { most }),
        height: 1 + random.below(if is_long { 4 } else { most + 2 }),
        channels,
    };
    let mut graph = Graph::new(
        size,
        Scale {
            step: 1.0,
            zero: byte(random, -128),
        },
        &[],
    );
    let mut last: Known = (
        graph.input,
        (0..size.values()).map(|_| byte(random, -128)).collect(),
    );
    let mut layers = vec![last.1.clone()];
    while layers.len() < 5 || last.1.len() > 1024 {
        let branches = layers.len() < 5 && random.below(3) == 0;
        let mut next = windowed(&mut graph, &last, branches, random);
        layers.push(next.1.clone());
        if branches && last.0.size == next.0.size {
            next = sum(&mut graph, [&last, &next], random);
            layers.push(next.1.clone());
        } else if branches {
            let (a, b) = (last.0.size.channels, next.0.size.channels);
            let values = last
                .1
                .chunks(a)
                .zip(next.1.chunks(b))
                .flat_map(|(a, b)| [a, b].concat())
                .collect();
            let wanted = Wanted::new(
                Size {
                    channels: a + b,
                    ..last.0.size
                },
                last.0.scale,
            );
            next = (
                graph.add(Op::Join, &[last.0, next.0], wanted, Vec::new()),
                values,
            );
            layers.push(next.1.clone());
        }
        last = next;
    }
    let trained = headless(&graph, last.0);
    graph.prune(&[last.0]);
    OddTrunk {
        trained,
        pruned: headless(&graph, last.0),
        layers,
    }
}

/// A model whose evidence is `output`.
pub fn headless(graph: &Graph, output: Tensor) -> Trained {
    let (outputs, mut columns) = (output.size.values(), Vec::new());
    (0..outputs).for_each(|_| write::numeric_column(&mut columns, 0, &[]));
    let sections = Sections::default()
        .with(
            tag::NAMES,
            write::names("", vec![""; outputs.max(2)], vec![""; outputs]),
        )
        .with(tag::COLUMNS, columns)
        .with(
            tag::VOTE,
            write::Vote::default().to_bytes(Default::default()),
        )
        .with(
            tag::TRUNK,
            graph.section(output, Ending::Logits { zero: 0, gain: 100 }),
        );
    sections.finish().unwrap()
}
