//! One layer of a network, in integers.

use crate::input::codes::Codes;
pub(crate) use crate::math::curves::scaled;
use crate::math::{curves, kernel};
use tinyvote_format::layout::networks::{
    self, Activation, Layer, Neuron, Shallow, ZERO_POINT, headroom,
};
use tinyvote_format::layout::vote::MAX_OUTPUT;
use tinyvote_format::proved::{Proved, paired};

/// A layer's input.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    /// Values from -127 to 127, four to a word, padded with zeros.
    pub words: &'a [u32],
    /// Their sum.
    pub sum: i32,
}

impl<'a> From<&'a Codes<'_>> for Input<'a> {
    #[inline(always)]
    fn from(codes: &'a Codes<'_>) -> Self {
        Self {
            words: codes.features,
            sum: codes.sum,
        }
    }
}

/// Sets `dots` to each neuron's dot product with `input`, at most `64 * 127` for each input.
#[cfg_attr(kernel = "helium", inline(always))]
#[cfg_attr(not(kernel = "helium"), inline)]
pub(crate) fn dots(layer: &Layer<'_>, input: Input<'_>, dots: &mut [i32]) {
    kernel::layer(
        layer.weights,
        input.words,
        -i32::from(ZERO_POINT) * input.sum,
        dots,
    );
    if let shift @ 1.. = headroom(input.words.len()) {
        dots.iter_mut().for_each(|dot| *dot >>= shift);
    }
}

/// Keeps a loop from being unrolled, or turned into a call. Those over neurons and classes are
/// short, and either costs more than it saves.
#[inline(always)]
pub(crate) fn keep_rolled() {
    core::hint::black_box(());
}

/// Applies a hidden layer's scales and activation to its `dots`, making the next layer's input.
#[inline]
pub(crate) fn activate<'a>(layer: &Layer<'_>, dots: &[i32], words: &'a mut [u32]) -> Input<'a> {
    #[inline(always)]
    fn each(layer: &Layer<'_>, dots: &[i32], values: &mut [i8], curve: impl Fn(i32) -> i8) -> i32 {
        let mut sum = 0;
        debug_assert!(values.len() >= dots.len());
        for ((neuron, &dot), value) in paired(layer.neurons, dots).zip(values) {
            *value = curve(scaled(layer.shift, neuron, dot));
            sum += i32::from(*value);
            keep_rolled();
        }
        sum
    }
    let words = words.get_mut(..networks::words(dots.len())).proved();
    if let Some(padded) = words.last_mut() {
        *padded = 0;
    }
    let values = bytemuck::cast_slice_mut(words);
    let sum = match layer.activation {
        Activation::Relu => each(layer, dots, values, curves::relu),
        Activation::Sigmoid | Activation::Output => each(layer, dots, values, curves::sigmoid),
    };
    Input { words, sum }
}

/// The bits of the output of `network`, whose hidden layer has these `dots` and this `curve`.
#[inline(always)]
pub(crate) fn shallow_output(
    network: &Shallow<'_>,
    dots: &[i32],
    curve: impl Fn(&Neuron, i32) -> i8,
) -> i32 {
    let mut sum = 0;
    for ((neuron, &dot), &weight) in
        paired(paired(network.hidden.neurons, dots), network.output_weights)
    {
        sum += i32::from(curve(neuron, dot)) * (i32::from(weight) - i32::from(ZERO_POINT));
    }
    clamped(scaled(network.output_shift, network.output, sum))
}

/// An output within its bounds, where it nearly always is already.
#[inline(always)]
pub(crate) fn clamped(z: i32) -> i32 {
    if (-MAX_OUTPUT..MAX_OUTPUT).contains(&z) {
        return z;
    }
    keep_rolled();
    z.clamp(-MAX_OUTPUT, MAX_OUTPUT)
}
