//! Functions of one byte, worked out for all 256 with the arithmetic of TensorFlow Lite's reference kernels.

use super::checks::{Result, require};
use super::flow::{Flow, Step};
use crate::data::tensors::nearest;
use crate::model::trunk::graph::rescale;
use tinyvote_firmware::trainer::{halved, product, twice};
use tinyvote_format::layout::layer::{Op, Rescale};
use tinyvote_format::write::trunk::integers;

/// An activation, or a change of scale.
pub fn map(step: &mut Step<'_>) -> Result<Flow> {
    let (flow, name) = (step.flow(0)?, step.operator.name.as_str());
    let wanted = step.wanted(&flow.shape)?;
    let (from, to) = (flow.tensor.scale, wanted.scale);
    let slope: f32 = if name == "LEAKY_RELU" {
        step.operator.options.alpha
    } else {
        1.0
    };
    require((from.step * slope.abs().max(1.0) / to.step) < 1e6 && slope.is_finite())?;
    let smooth = |value: f32| (value * (1.0 / to.step)).round() as i32;
    let mapped = |steps: i32| match name {
        "LOGISTIC" => smooth(1.0 / (1.0 + libm::expf(-from.step * steps as f32))),
        "TANH" => smooth(libm::tanhf(from.step * steps as f32)),
        "HARD_SWISH" => hard_swish(steps, from.step, to.step),
        "QUANTIZE" => twice(steps, rescale(f64::from(from.step) / f64::from(to.step))),
        _ if steps < 0 => twice(steps, rescale((from.step * slope / to.step).into())),
        _ => twice(steps, rescale((from.step / to.step).into())),
    };
    let (low, high) = match name {
        "RELU" => (0.0, f32::MAX),
        "RELU6" => (0.0, 6.0),
        "RELU_0_TO_1" => (0.0, 1.0),
        "RELU_N1_TO_1" => (-1.0, 1.0),
        _ => (f32::MIN, f32::MAX),
    };
    let [low, high] = [low, high].map(|value| nearest(to, value).into());
    let byte = |value: i32| {
        mapped(value - i32::from(from.zero))
            .saturating_add(to.zero.into())
            .clamp(low, high) as u8
    };
    let table = (-128..128).map(byte).collect();
    Flow::new(
        step.known
            .graph
            .add(Op::Table, &[flow.tensor], wanted, table),
        flow.shape,
    )
}

/// `x relu6(x + 3) / 6` in 16 bits, for `steps` of size `from`, in steps of size `to`.
fn hard_swish(steps: i32, from: f32, to: f32) -> i32 {
    let (fine, fine_step) = (i64::from(steps) << 7, from / 128.0);
    let times = |value: i64, by: Rescale| {
        let short = ((i64::from(by.multiplier) + (1 << 15)) >> 16).min(i16::MAX.into());
        (value * short + (1 << 14)) >> 15
    };
    let raised =
        |value: i64, bits: i8| (value << bits.clamp(0, 31)).clamp(i16::MIN.into(), i16::MAX.into());
    let (output, ramp) = (
        rescale((fine_step / to).into()),
        rescale((fine_step / (3.0 / 32768.0)).into()),
    );
    // From -1 at -3 to 1 at 3, and then from 0 to 1.
    let partly = times(raised(fine, -(ramp.shift + 1)), ramp);
    let slope = match ramp.shift {
        ..0 => raised(partly, 1),
        shift => halved(partly, shift as u32),
    };
    let share = (slope + (1 << 15)) >> 1;
    halved(
        share * times(fine, output) / (1 << 15),
        output.shift.max(0) as u32,
    ) as i32
}

/// `SOFTMAX`: the power of each distance below the largest value.
pub fn softmax(step: &mut Step<'_>) -> Result<Flow> {
    let flow = step.flow(0)?;
    let beta: f32 = step.operator.options.beta;
    let factor = f64::from(beta) * f64::from(flow.tensor.scale.step) * f64::from(1 << 26);
    require(factor > 1.0)?;
    let factor = rescale(factor.min(i32::MAX.into()));
    let farthest = (31i64 << 26) >> -factor.shift;
    let power = |distance: i32| match i64::from(distance) <= farthest {
        true => exp(twice(-distance, factor)),
        false => 0,
    };
    let wanted = step.wanted(&flow.shape)?;
    let powers = integers((0..256).map(power));
    Flow::new(
        step.known
            .graph
            .add(Op::Softmax, &[flow.tensor], wanted, powers),
        flow.shape,
    )
}

/// `e^x` with 31 bits of fraction, for an `x` from -32 to 0 with 26. A series about -1/8 gives the
/// last quarter, and each higher bit multiplies it by a constant.
fn exp(x: i32) -> i32 {
    if x == 0 {
        return i32::MAX;
    }
    let fixed = |value: f64| (value * f64::from(1u32 << 31)).round() as i32;
    let last = (x & ((1 << 24) - 1)) - (1 << 24);
    let offset = (last << 5) + (1 << 28);
    let square = product(offset, offset);
    let higher = halved(product(square, square).into(), 2) as i32 + product(square, offset);
    let series = offset + halved((product(higher, fixed(1.0 / 3.0)) + square).into(), 1) as i32;
    let centre = fixed(libm::exp(-0.125));
    let bits = (24..31).filter(|bit| last.wrapping_sub(x) >> bit & 1 == 1);
    bits.fold(centre + product(centre, series), |result, bit| {
        product(result, fixed(libm::exp(-libm::ldexp(1.0, bit - 26))))
    })
}
