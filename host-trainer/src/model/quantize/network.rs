//! Float layers to the file's integer ones.

use crate::learn::layer::{self, Unit};
use tinyvote_format::layout::networks::{Activation, MAX_BIAS, headroom};
use tinyvote_format::write::{Layer, Neuron};

/// The bits of a score of one.
pub const ONE: f64 = 4096.0;
/// The largest weight in either direction.
const REACH: f64 = 63.0;

/// How the floats that a layer was trained on relate to the integers that it will be given:
/// `float = step * (integer - zero)`.
#[derive(Clone, Copy, Debug)]
pub struct InputScale<'a> {
    /// The float value of one integer step.
    pub step: f64,
    /// For each input, the integer at which the float is zero. The last one serves the rest.
    pub zeros: &'a [f32],
}

impl InputScale<'_> {
    /// Fills `floats` from `integers`, given a zero for each.
    pub fn to_floats(self, integers: &[i8], floats: &mut [f32]) {
        for ((float, &integer), zero) in floats.iter_mut().zip(integers).zip(self.zeros) {
            *float = (f32::from(integer) - zero) * self.step as f32;
        }
    }

    /// The scale of a sigmoid layer's outputs.
    const SIGMOID: InputScale<'static> = InputScale {
        step: 1.0 / 254.0,
        zeros: &[-127.0],
    };

    /// The scale of a rectifier layer's outputs.
    const RELU: InputScale<'static> = InputScale {
        step: 1.0 / 32.0,
        zeros: &[-127.0],
    };
}

/// Integer layers, and what did not fit them.
#[derive(Clone, Debug, Default)]
pub struct Quantized {
    /// The layers, end to end.
    pub layers: Vec<Layer>,
    /// The weights and biases that were beyond the format's range.
    pub clipped: usize,
}

impl Quantized {
    /// Appends the `layers` of one network.
    pub fn add_network(&mut self, layers: &[layer::Layer], mut input: InputScale<'_>) {
        let mut typical = input.zeros;
        for layer in layers {
            self.add_layer(&layer.units, layer.activation, input, typical);
            (input, typical) = match layer.activation {
                Activation::Relu => (InputScale::RELU, &[-112.0]),
                _ => (InputScale::SIGMOID, &[0.0]),
            };
        }
    }

    /// Appends a layer of `units`.
    ///
    /// Each neuron gets its own scale, so a large weight coarsens no other neuron. Biases have
    /// the resolution of a score whatever the weights' size, and absorb the rounding of the
    /// weights at the `typical` integer inputs (of which the last serves the rest).
    fn add_layer(
        &mut self,
        units: &[Unit],
        activation: Activation,
        input: InputScale<'_>,
        typical: &[f32],
    ) {
        let at = |values: &[f32], index: usize| f64::from(values[index.min(values.len() - 1)]);
        let width = units.first().map_or(0, |unit| unit.weights.len());
        let lost = f64::from(1 << headroom(width.div_ceil(4)));
        // What one step of the dot product must be worth for a neuron's largest weight to fit.
        let needed = |weights: &[f32]| {
            f64::from(weights.iter().fold(0.0, |most, w| w.abs().max(most)))
                * input.step
                * ONE
                * lost
                / REACH
        };
        let largest = units
            .iter()
            .map(|unit| needed(&unit.weights))
            .fold(0.0, f64::max);
        let shift = (1..32)
            .rfind(|&shift| largest * (1u64 << shift) as f64 <= 255.0)
            .unwrap_or(1);
        let divisor = (1u64 << shift) as f64;
        let mut fit = |value: f64, limit: f64| {
            self.clipped += usize::from(value.round().abs() > limit);
            value.round().clamp(-limit, limit)
        };
        let neurons = units.iter().map(
            |Unit {
                 weights: floats,
                 bias,
             }| {
                let scale = (needed(floats) * divisor).ceil().clamp(1.0, 255.0);
                let worth = scale / divisor / lost;
                let mut bias = f64::from(*bias) * ONE;
                let weights = floats.iter().enumerate().map(|(index, &float)| {
                    let exact = f64::from(float) * input.step * ONE;
                    let weight = fit(exact / worth, REACH);
                    bias += (exact - weight * worth) * at(typical, index)
                        - exact * at(input.zeros, index);
                    weight as i8
                });
                Neuron {
                    weights: weights.collect(),
                    scale: scale as u8,
                    bias: fit(bias, MAX_BIAS.into()) as i32,
                }
            },
        );
        let neurons = neurons.collect();
        self.layers.push(Layer {
            activation,
            shift,
            neurons,
        });
    }
}

/// The bytes of a layer of `neurons` over `inputs`.
pub fn layer_bytes(inputs: usize, neurons: usize) -> usize {
    4 + neurons * (5 + inputs.next_multiple_of(4))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::random::Random;

    #[test]
    fn biases_far_larger_and_far_smaller_than_the_weights_keep_the_error_bound() {
        let mut random = Random::new(1, "test", 0);
        for (size, bias) in [(1e-4, 100.0), (30.0, 1e-3), (1.0, -1.0), (1e-4, 1e-3)] {
            let floats: Vec<f32> = (0..30).map(|_| random.between(-size, size)).collect();
            let mut quantized = Quantized::default();
            let scale = InputScale {
                step: 1.0 / 64.0,
                zeros: &[0.0],
            };
            quantized.add_layer(
                &[Unit {
                    weights: floats.clone(),
                    bias,
                }],
                Activation::Output,
                scale,
                &[0.0],
            );
            let (layer, neuron) = (&quantized.layers[0], &quantized.layers[0].neurons[0]);
            for reach in [0, 1, 127] {
                let input: Vec<i32> = (0..30)
                    .map(|_| random.below(2 * reach + 1) as i32 - reach as i32)
                    .collect();
                let dot: i32 = neuron
                    .weights
                    .iter()
                    .zip(&input)
                    .map(|(&w, x)| i32::from(w) * x)
                    .sum();
                let integer =
                    f64::from(((dot * i32::from(neuron.scale)) >> layer.shift) + neuron.bias) / ONE;
                let float = bias
                    + floats
                        .iter()
                        .zip(&input)
                        .map(|(w, &x)| w * x as f32 / 64.0)
                        .sum::<f32>();
                let mass = input.iter().map(|x| f64::from(x.abs()) / 64.0).sum::<f64>();
                assert!(
                    (integer - f64::from(float)).abs()
                        <= mass * f64::from(size) / 124.0 + 2.0 / ONE
                );
            }
            assert_eq!(quantized.clipped, 0);
        }
    }
}
