//! A trained layer in floats: what every learner of networks hands to the quantizer.

use tinyvote_format::layout::networks::Activation;

/// A dense layer.
#[derive(Clone, Debug)]
pub struct Layer {
    pub activation: Activation,
    pub units: Vec<Unit>,
}

/// One neuron.
#[derive(Clone, Debug)]
pub struct Unit {
    /// A weight for each input.
    pub weights: Vec<f32>,
    pub bias: f32,
}

/// The logistic function, to about one part in a million, from plain arithmetic that vectorises.
#[inline(always)]
pub fn sigmoid(z: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let exponent = -z.clamp(-20.0, 20.0) * std::f32::consts::LOG2_E;
    let rounded = exponent + ROUNDER;
    let x = (exponent - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0
        + x * (1.0
            + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x / 720.0)))));
    1.0 / (1.0 + series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23))
}
