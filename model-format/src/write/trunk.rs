//! Writes a trunk, and the data of its layers.

use crate::layout::layer::{Layer, Operands, Rescale, View};
use crate::layout::trunk::{Ending, Scale, Trunk};
use alloc::vec::Vec;
use core::ops::Range;

/// The section of a trunk. Each turn is a layer's index, and at most 255 of its rows.
pub fn trunk(
    layers: &[Layer<'_>],
    turns: &[(usize, Range<usize>)],
    memory: usize,
    (ending, scales): (Ending, [Scale; 2]),
) -> Vec<u8> {
    let (mut records, mut data) = (Vec::new(), Vec::new());
    let long = |value: usize| [value & 0xFFFF, value >> 16];
    let pair = |bytes: [i8; 2]| usize::from(u16::from_le_bytes(bytes.map(i8::cast_unsigned)));
    for layer in layers {
        let mut words = Vec::from([layer.op as usize]);
        for View { size, offset, rows } in [layer.input, layer.other, layer.output] {
            words.extend(long(offset));
            words.extend([size.width, size.height, size.channels, rows]);
        }
        words.extend(layer.window.map(|axis| axis.size));
        words.extend(layer.window.map(|axis| axis.stride));
        words.extend(layer.window.map(|axis| axis.dilation));
        words.extend(layer.window.map(|axis| axis.padding));
        words.extend([layer.zero_points, layer.range].map(pair));
        words.extend([data.len(), layer.data.len()].into_iter().flat_map(long));
        records.extend(words.iter().flat_map(|&word| (word as u16).to_le_bytes()));
        data.extend(layer.data);
    }
    let turn = |(layer, rows): &(usize, Range<usize>)| {
        let [low, high] = (rows.start as u16).to_le_bytes();
        [*layer as u8, rows.len() as u8, low, high]
    };
    super::parts::record(&Trunk {
        ending,
        scales,
        memory: memory as u32,
        layers: &records,
        turns: &Vec::from_iter(turns.iter().flat_map(turn)),
        data: &data,
    })
}

/// One output of a convolution.
#[derive(Clone, Debug)]
pub struct Filter {
    /// For each tap, row by row, the weight of each channel that it reads. None is -128.
    pub weights: Vec<i8>,
    /// What is added to the sum of the weights times the inputs' distances from their zero.
    pub bias: i32,
    /// What the result is multiplied by.
    pub rescale: Rescale,
}

/// The data of a convolution whose input has this `zero`. The zero goes into the biases, so that a
/// device multiplies the inputs as they are.
pub fn filters(filters: &[Filter], zero: i8, depthwise: bool) -> Vec<u8> {
    let mut data = Vec::new();
    for filter in filters {
        let sum: i32 = filter.weights.iter().copied().map(i32::from).sum();
        let bias = (filter.bias).saturating_sub(sum.saturating_mul(zero.into()));
        data.extend(bias.to_le_bytes());
        data.extend(rescale(filter.rescale));
    }
    for group in filters.chunks(if depthwise { 4 } else { 1 }) {
        let weight = |lane: usize, at: usize| Some(*group.get(lane)?.weights.get(at)? as u8);
        let length = group[0].weights.len();
        match depthwise {
            true => data.extend((0..4 * length).map(|at| weight(at % 4, at / 4).unwrap_or(0))),
            false => {
                data.extend((0..length.next_multiple_of(4)).map(|at| weight(0, at).unwrap_or(0)))
            }
        }
    }
    data
}

/// The bytes of a rescale, which are the data of a `Mean`.
pub fn rescale(rescale: Rescale) -> [u8; Rescale::SIZE] {
    let [a, b, c, d] = rescale.multiplier.to_le_bytes();
    [a, b, c, d, rescale.shift as u8]
}

/// The data of a sum or product, with the values of a `constant` operand.
pub fn operands(operands: Operands, constant: &[u8]) -> Vec<u8> {
    let rest = [operands.zero as u8, operands.subtracts.into()];
    [
        operands.rescales.map(rescale).as_flattened(),
        &rest,
        constant,
    ]
    .concat()
}

/// The data of a softmax, or the gains and offsets of an input.
pub fn integers(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    values.into_iter().flat_map(i32::to_le_bytes).collect()
}
