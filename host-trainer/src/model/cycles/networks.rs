//! The cycles of dense networks.

use super::cpu::Cycles;
use tinyvote_format::layout::networks::{Activation, Layer, Shallow};
use tinyvote_format::layout::vote::Vote;

const CALL: Cycles = Cycles(130.0, 55.0);
/// A block of eight neurons, of four and of one, and then each word of its input.
const EIGHT: [Cycles; 2] = [Cycles(95.0, 55.0), Cycles(140.0, 42.3)];
const FOUR: [Cycles; 2] = [Cycles(60.0, 40.0), Cycles(77.0, 24.5)];
const ONE: [Cycles; 2] = [Cycles(55.0, 35.0), Cycles(29.0, 13.0)];
/// What a word of a block of eight saves if its weights lie on a word.
const ALIGNED: Cycles = Cycles(-38.0, 0.0);
/// Finding a layer, and a hidden neuron's curve or an output's share of the evidence.
const LAYER: Cycles = Cycles(150.0, 120.0);
const NEURON: Cycles = Cycles(54.0, 25.0);
/// A neuron of a lone network of one hidden layer, with its part of the output.
const LONE_NEURON: Cycles = Cycles(55.0, 24.0);
/// An output's sigmoid in a bag, and the logarithms of their mean.
const BAGGED: [Cycles; 2] = [Cycles(35.0, 30.0), Cycles(200.0, 80.0)];

/// The dot products of `layer`, which lies in `file`.
pub fn dots(layer: &Layer<'_>, file: &[u8]) -> Cycles {
    let neurons = layer.neurons.len();
    let words = layer.weights.len() / (4 * neurons).max(1);
    let block = |[start, word]: [Cycles; 2]| start + word * words;
    let offset = layer
        .weights
        .as_ptr()
        .addr()
        .wrapping_sub(file.as_ptr().addr());
    let eight = block(EIGHT) + ALIGNED * (words * usize::from(offset.is_multiple_of(4)));
    CALL + eight * (neurons / 8) + block(FOUR) * (neurons / 4 % 2) + block(ONE) * (neurons % 4)
}

/// All the networks of `vote`, which lies in `file`.
pub fn vote(vote: &Vote<'_>, file: &[u8]) -> Cycles {
    let is_alone = vote.stored.rules.is_empty() && vote.stored.offsets.is_empty();
    if let Some((Activation::Sigmoid, neurons)) = Shallow::hidden(vote.layers())
        && let Some(hidden) = vote.layers().next().filter(|_| is_alone)
    {
        return dots(&hidden, file) + LONE_NEURON * usize::from(neurons);
    }
    let layer = |layer: Layer<'_>| LAYER + dots(&layer, file) + NEURON * layer.neurons.len();
    let bagging = match vote.network_count {
        0 | 1 => Cycles::default(),
        count => (BAGGED[0] * count + BAGGED[1]) * vote.shape.outputs(),
    };
    bagging + vote.layers().map(layer).sum()
}
