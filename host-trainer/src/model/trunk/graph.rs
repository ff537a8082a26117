//! A trunk's layers, before their tensors have places.

use super::pace;
use super::plan::{self, Node};
use super::prune::prune;
use tinyvote_format::layout::layer::{Axis, Layer, Op, Operands, Rescale, Size, View};
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::write::trunk::{self as write, Filter};

/// What a layer has made, as its reader sees it. A reshaped tensor differs only in its size.
#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    /// The layer's index.
    pub node: usize,
    /// Its size.
    pub size: Size,
    /// What its values stand for.
    pub scale: Scale,
}

/// What a layer is to make.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// The output's size.
    pub size: Size,
    /// What its values stand for.
    pub scale: Scale,
    /// The least and greatest of them.
    pub range: [i8; 2],
    /// The pixels that each is made from, across and down.
    pub window: [Axis; 2],
}

impl Wanted {
    /// Any byte, from one pixel each.
    pub fn new(size: Size, scale: Scale) -> Self {
        Self {
            size,
            scale,
            range: [i8::MIN, i8::MAX],
            window: Default::default(),
        }
    }
}

/// Layers, each after those that it reads.
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    /// What the first layer makes.
    pub input: Tensor,
}

/// A trunk that takes frames of any size.
pub struct Paced {
    /// Its section.
    pub section: Vec<u8>,
    /// The pace of each layer.
    pub paces: Vec<u8>,
}

/// The settings of a sum of values of these `scales`, as TensorFlow Lite has them: both go to a step
/// of twice the larger, with 20 more bits.
pub fn addends(scales: [Scale; 2], sum: Scale, subtracts: bool) -> Operands {
    let [a, b] = scales.map(|scale| f64::from(scale.step));
    let common = 2.0 * a.max(b);
    let result = common / (f64::from(1 << 20) * f64::from(sum.step));
    Operands {
        rescales: [a / common, b / common, result].map(rescale),
        zero: scales[1].zero,
        subtracts,
    }
}

/// The nearest [`Rescale`] to `factor`, as TensorFlow Lite chooses it.
pub fn rescale(factor: f64) -> Rescale {
    let (fraction, exponent) = libm::frexp(factor);
    let rounded = (fraction * f64::from(1u32 << 31)).round() as i64;
    let carry = rounded >> 31;
    let (multiplier, shift) = match -exponent - carry as i32 {
        // This takes every sum to zero.
        shift if shift > 31 || rounded == 0 => (1 << 30, 31),
        shift => (rounded >> carry, shift.max(i8::MIN.into())),
    };
    Rescale {
        multiplier: multiplier as i32,
        shift: shift as i8,
    }
}

fn view(size: Size) -> View {
    View {
        size,
        ..View::default()
    }
}

impl Graph {
    /// Starts with an input. For pictures, `pixels` has each channel's values of black and white.
    pub fn new(size: Size, scale: Scale, pixels: &[(f32, f32)]) -> Self {
        let brightness = |&(black, white): &(f32, f32)| {
            let [black, white] =
                [black, white].map(|value| f64::from(value) / f64::from(scale.step));
            [(white - black) / 255.0, black + f64::from(scale.zero) + 0.5]
        };
        let fixed = pixels
            .iter()
            .flat_map(brightness)
            .map(|value| (value * 65536.0).round() as i32);
        Self {
            nodes: vec![Node {
                layer: Layer {
                    output: view(size),
                    ..Layer::default()
                },
                data: write::integers(fixed),
                sources: Vec::new(),
            }],
            input: Tensor {
                node: 0,
                size,
                scale,
            },
        }
    }

    /// Lets its input, which takes pictures, take a tensor a channel at a time.
    pub fn take_planes(&mut self) {
        self.nodes[0].data.push(1);
    }

    /// Adds a layer that reads one or two `inputs`.
    pub fn add(&mut self, op: Op, inputs: &[Tensor], wanted: Wanted, data: Vec<u8>) -> Tensor {
        let Wanted {
            size,
            scale,
            range,
            window,
        } = wanted;
        self.nodes.push(Node {
            layer: Layer {
                op,
                input: view(inputs[0].size),
                other: inputs
                    .get(1)
                    .map(|other| view(other.size))
                    .unwrap_or_default(),
                output: view(size),
                window,
                zero_points: [inputs[0].scale.zero, scale.zero],
                range,
                data: &[],
            },
            data,
            sources: inputs.iter().map(|input| input.node).collect(),
        });
        Tensor {
            node: self.nodes.len() - 1,
            size,
            scale,
        }
    }

    /// Adds a `Conv`, `Dense` or `Depthwise` layer.
    pub fn convolve(
        &mut self,
        op: Op,
        input: Tensor,
        wanted: Wanted,
        filters: &[Filter],
    ) -> Tensor {
        let data = write::filters(filters, input.scale.zero, op == Op::Depthwise);
        self.add(op, &[input], wanted, data)
    }

    /// Adds the sum of two `inputs`.
    pub fn sum(&mut self, inputs: [Tensor; 2], wanted: Wanted) -> Tensor {
        let settings = addends(inputs.map(|input| input.scale), wanted.scale, false);
        self.add(Op::Add, &inputs, wanted, write::operands(settings, &[]))
    }

    /// Adds `input` at `size`, with each pixel repeated so many `times`, across and down.
    pub fn enlarge(&mut self, input: Tensor, size: Size, times: [usize; 2]) -> Tensor {
        let wanted = Wanted {
            window: times.map(|stride| Axis {
                stride,
                ..Axis::default()
            }),
            ..Wanted::new(size, input.scale)
        };
        self.add(Op::Enlarge, &[input], wanted, Vec::new())
    }

    /// Adds the mean of each window, in the wanted scale.
    pub fn mean(&mut self, input: Tensor, wanted: Wanted) -> Tensor {
        let taps = wanted.window[0].size * wanted.window[1].size;
        let whole = rescale(f64::from(input.scale.step) / f64::from(wanted.scale.step));
        // TensorFlow Lite divides the multiplier, and not the factor.
        let more = (taps.ilog2() as i32).min(31 - i32::from(whole.shift));
        let divided = Rescale {
            multiplier: ((i64::from(whole.multiplier) << more) / taps as i64) as i32,
            shift: whole.shift + more as i8,
        };
        self.add(Op::Mean, &[input], wanted, write::rescale(divided).into())
    }

    /// Drops the channels that cannot change `outputs`. Other tensors may then have fewer than they say.
    pub fn prune(&mut self, outputs: &[Tensor]) {
        let outputs = Vec::from_iter(outputs.iter().map(|output| output.node));
        prune(&mut self.nodes, &outputs);
    }

    /// The layers that `outputs` depend on, in order, with their sources numbered afresh; and the
    /// numbers of those outputs.
    pub(crate) fn leading_to(&self, outputs: &[Tensor]) -> (Vec<Node>, Vec<usize>) {
        let mut needed = vec![false; self.nodes.len()];
        outputs.iter().for_each(|output| needed[output.node] = true);
        for index in (0..needed.len()).rev() {
            for &source in &self.nodes[index].sources {
                needed[source] |= needed[index];
            }
        }
        let place = |&index: &usize| needed[..index].iter().filter(|&&kept| kept).count();
        let kept = self.nodes.iter().zip(&needed).filter(|(_, kept)| **kept);
        let renumbered = |(node, _): (&Node, _)| Node {
            sources: node.sources.iter().map(place).collect(),
            ..node.clone()
        };
        let outputs = outputs.iter().map(|output| place(&output.node));
        (kept.map(renumbered).collect(), outputs.collect())
    }

    /// The section of the trunk that makes `output`.
    pub fn section(&self, output: Tensor, ending: Ending) -> Vec<u8> {
        self.section_of_all(&[output], ending).0
    }

    /// The same for several `outputs`, and the layer that makes each.
    pub fn section_of_all(&self, outputs: &[Tensor], ending: Ending) -> (Vec<u8>, Vec<usize>) {
        let (nodes, places) = self.leading_to(outputs);
        let (layers, turns, memory) = plan::plan(&nodes);
        let last = outputs.iter().max_by_key(|output| output.node);
        let scales = [self.input.scale, last.unwrap_or(&self.input).scale];
        (
            write::trunk(&layers, &turns, memory, (ending, scales)),
            places,
        )
    }

    /// The trunk that makes `output` from frames of any size. The input is a unit wide, each tensor is
    /// one row high, and each stride is a power of two.
    pub fn paced(&self, output: Tensor) -> Paced {
        let (nodes, _) = self.leading_to(&[output]);
        let (layers, paces, memory) = pace::plan(&nodes);
        let ends = (Ending::Features, [self.input.scale, output.scale]);
        let section = write::trunk(&layers, &[], memory, ends);
        Paced { section, paces }
    }
}
