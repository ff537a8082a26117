//! Layers without a window.

use super::bench::shared;
use crate::math::kernel::conv as kernel;
use crate::math::kernel::work::{Addition, Runs, cells};
use crate::math::rescale::{Outlet, halved, product, reciprocal, twice_quickly};
use core::cell::Cell;
use tinyvote_format::layout::layer::{Layer, Op, Operands, Rescale, View};
use tinyvote_format::proved::{Proved, paired};

fn pixel<'m>(memory: &'m [Cell<u8>], view: &View, (x, y): (usize, usize)) -> &'m [Cell<u8>] {
    cells(memory, view.pixel(x, y), view.size.channels)
}

/// The usual sum, with its addends in the kernel's order: both are whole tensors, and that with the
/// larger step is rescaled by a half.
fn plain_addition<'l>(layer: &'l Layer, operands: &Operands) -> Option<(Addition, [&'l View; 2])> {
    const HALF: Rescale = Rescale {
        multiplier: 1 << 30,
        shift: 0,
    };
    let ([own, other, result], size) = (operands.rescales, layer.output.size);
    let (a, b) = (layer.zero_points[0], operands.zero);
    let (zero_points, second, views) = match (own, other) {
        (HALF, second) => ([a, b], second, [&layer.input, &layer.other]),
        (second, HALF) => ([b, a], second, [&layer.other, &layer.input]),
        _ => return None,
    };
    let is_plain = layer.op == Op::Add
        && !operands.subtracts
        && (1..=Addition::MOST_SHIFT).contains(&result.shift)
        && views.iter().all(|view| view.size == size && view.rows > 0);
    let addition = Addition {
        zero_points,
        second,
        result,
        outlet: Outlet::of(layer),
    };
    is_plain.then_some((addition, views))
}

/// Makes row `y` of a sum or a product.
#[inline(never)]
pub fn pair(layer: &Layer<'_>, y: usize, memory: &mut [u8]) {
    let (memory, outlet) = (shared(memory), Outlet::of(layer));
    let (operands, constant) = layer.operands().proved();
    if let Some((addition, [first, second])) = plain_addition(layer, &operands) {
        let row = |view: &View| cells(memory, view.row(y), layer.output.size.row());
        kernel::add(&addition, [row(first), row(second)], row(&layer.output));
        return outlet.hold(row(&layer.output));
    }
    let [first, second, result] = operands.rescales;
    let sign = if operands.subtracts { -1 } else { 1 };
    for x in 0..layer.output.size.width {
        // Where an operand's pixel starts, and its step from one channel to the next.
        let walk = |view: &View| {
            let size = view.size;
            let start = view.pixel(x.min(size.width - 1), y.min(size.height - 1));
            (start, usize::from(size.channels > 1))
        };
        let ((mut at, step), (mut other_at, other_step)) = (walk(&layer.input), walk(&layer.other));
        for output in pixel(memory, &layer.output, (x, y)) {
            let other = match layer.other.rows {
                0 => constant.get(other_at).copied(),
                _ => memory.get(other_at).map(Cell::get),
            };
            let a = i32::from(memory.get(at).map(Cell::get).proved() as i8)
                - i32::from(layer.zero_points[0]);
            let b = i32::from(other.proved() as i8) - i32::from(operands.zero);
            let joined = match layer.op {
                Op::Add => {
                    twice_quickly(a << Addition::HEADROOM, first)
                        + sign * twice_quickly(b << Addition::HEADROOM, second)
                }
                _ => a * b,
            };
            output.set(outlet.byte(twice_quickly(joined, result)));
            (at, other_at) = (at + step, other_at + other_step);
        }
    }
}

/// Makes row `y` by looking each value up.
#[inline(never)]
pub fn table(layer: &Layer<'_>, y: usize, memory: &mut [u8]) {
    let (memory, length) = (shared(memory), layer.output.size.row());
    let row = |view: &View| cells(memory, view.row(y), length);
    for (to, from) in paired(row(&layer.output), row(&layer.input)) {
        let place = usize::from(from.get() ^ 0x80);
        to.set(layer.data.get(place).copied().proved());
    }
}

/// Makes row `y` of probabilities, in 256ths less 128.
#[inline(never)]
pub fn softmax(layer: &Layer<'_>, y: usize, memory: &mut [u8]) {
    let (memory, powers) = (shared(memory), layer.data.as_chunks().0);
    for x in 0..layer.output.size.width {
        let values = pixel(memory, &layer.input, (x, y));
        let most = values
            .iter()
            .fold(i8::MIN, |most, v| most.max(v.get() as i8));
        // With 31 bits of fraction; their sum has 19.
        let power = |value: &Cell<u8>| {
            let power = powers.get(usize::from(most.abs_diff(value.get() as i8)));
            i32::from_le_bytes(power.copied().proved()).max(0)
        };
        let parts = values.iter().map(|v| halved(power(v).into(), 12) as u32);
        let sum = parts.fold(0, u32::saturating_add).max(1);
        let inverse = reciprocal((sum << sum.leading_zeros() & !(1 << 31)) as i32);
        for (to, from) in paired(pixel(memory, &layer.output, (x, y)), values) {
            let share = halved(
                product(inverse, power(from)).into(),
                35 - sum.leading_zeros(),
            );
            to.set(share.min(255) as u8 ^ 0x80);
        }
    }
}

/// Makes row `y` of the input's channels followed by the other's.
#[inline(never)]
pub fn join(layer: &Layer<'_>, y: usize, memory: &mut [u8]) {
    let memory = shared(memory);
    let (size, mut to) = (layer.output.size, layer.output.row(y));
    for view in [&layer.input, &layer.other] {
        let (from, length, mut x) = (view.row(y), view.size.channels, 0);
        while x < size.width {
            let runs = Runs {
                count: (size.width - x).min(255) as u8,
                length,
                from_step: length,
                to_step: size.channels,
            };
            let (from, to) = (from + x * length, to + x * size.channels);
            kernel::copy(memory.get(from..).proved(), memory.get(to..).proved(), runs);
            x += 255;
        }
        to += length;
    }
}

/// Makes row `y` of the input's values in another order.
#[inline(never)]
pub fn transpose(layer: &Layer<'_>, y: usize, memory: &mut [u8]) {
    let (memory, [down, across, deeper]) = (shared(memory), layer.steps().proved());
    for x in 0..layer.output.size.width {
        let first = layer.input.offset + y * down + x * across;
        for (channel, to) in pixel(memory, &layer.output, (x, y)).iter().enumerate() {
            to.set(memory.get(first + channel * deeper).map(Cell::get).proved());
        }
    }
}
