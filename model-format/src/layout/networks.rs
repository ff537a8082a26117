//! Networks, as their layers end to end. An output layer ends a network.
//!
//! ```text
//! layer:  | neurons: u16 | activation | shift | neuron * neurons | weights |
//! neuron: | scale: u8 | bias: i32 |
//! ```
//!
//! A weight is a byte from 0 to 127 that stands for itself less 64. The spare top bit lets the
//! DSP kernel multiply a word of weights as loaded, and lets a Cortex-M0 load them unsigned.
//! Weights come in [blocks](block_size) of neurons: for each four inputs, four bytes for each neuron.

use crate::error::{Error, Part};
use crate::limits;

/// The weights' zero point: the stored byte of a weight of zero.
pub const ZERO_POINT: u8 = 64;
/// The largest magnitude of a bias, so that adding it cannot overflow.
pub const MAX_BIAS: i32 = 1 << 29;

/// What follows a layer's sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// Nothing: the sums are the network's log-odds.
    Output = 0,
    /// The logistic function, with 0 to 1 spread over -127 to 127.
    Sigmoid = 1,
    /// The rectifier, with 0 to 254/32 spread over -127 to 127.
    Relu = 2,
}

/// A neuron's scale and bias.
pub type Neuron = [u8; 5];

/// Splits a [`Neuron`].
#[inline]
pub fn neuron(&[scale, a, b, c, d]: &Neuron) -> (u8, i32) {
    (scale, i32::from_le_bytes([a, b, c, d]))
}

/// The size of the next block, with `neurons` left: eights, then a four, then ones.
#[inline]
pub fn block_size(neurons: usize) -> usize {
    match neurons {
        8.. => 8,
        4.. => 4,
        _ => 1,
    }
}

/// The words that hold `inputs` bytes.
#[inline(always)]
pub fn words(inputs: usize) -> usize {
    // No count is near overflow, which `div_ceil` spends instructions to allow for.
    (inputs + 3) >> 2
}

/// How far a dot product over `words` words of input is shifted down before it is scaled.
///
/// 1,024 inputs give at most 1024 * 64 * 127 * 255, just under 2^31; each doubling needs a bit.
#[inline]
pub fn headroom(words: usize) -> u32 {
    if words <= 256 {
        0
    } else {
        (words - 1).ilog2() - 7
    }
}

/// One layer. A neuron's sum, as the bits of a [`Score`](crate::Score), is
/// `((dot >> headroom) * scale >> shift) + bias`.
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    /// What follows the sums.
    pub activation: Activation,
    /// From 1 to 31.
    pub shift: u8,
    /// Each neuron's scale and bias.
    pub neurons: &'a [Neuron],
    /// Four bytes for each neuron and word of input.
    pub weights: &'a [u8],
}

impl Layer<'_> {
    /// Whether its shift, biases and weights are in their ranges.
    pub(crate) fn is_sound(&self) -> bool {
        (1..32).contains(&self.shift)
            && (self.neurons.iter()).all(|n| (-MAX_BIAS..=MAX_BIAS).contains(&neuron(n).1))
            && self.weights.iter().all(|&weight| weight < 2 * ZERO_POINT)
    }
}

/// An iterator over the layers of all networks of a vote.
#[derive(Clone, Debug)]
pub struct Layers<'a> {
    rest: &'a [u8],
    first_words: usize,
    words: usize,
}

impl<'a> Layers<'a> {
    /// The layers in `bytes`, for networks with `features` inputs.
    #[inline]
    pub fn new(bytes: &'a [u8], features: usize) -> Self {
        let words = words(features);
        Self {
            rest: bytes,
            first_words: words,
            words,
        }
    }

    /// The bytes of the layers that are still to come.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Checks every layer, for networks with `outputs` outputs. Returns the number of
    /// networks and the size of the widest hidden layer.
    pub(crate) fn check(mut self, outputs: usize) -> Result<(usize, usize), Error> {
        let (mut networks, mut widest, mut ended) = (0, 0, true);
        Part::Networks.require(self.rest.is_empty() || self.words > 0)?;
        for layer in self.by_ref() {
            let size = layer.neurons.len();
            ended = layer.activation == Activation::Output;
            if ended {
                networks += 1;
            } else {
                widest = widest.max(size);
            }
            Part::Networks
                .require((if ended { size == outputs } else { size > 0 }) && layer.is_sound())?;
        }
        Part::Networks.require(self.rest.is_empty() && ended && networks <= limits::NETWORKS)?;
        Ok((networks, widest))
    }
}

impl<'a> Iterator for Layers<'a> {
    type Item = Layer<'a>;

    #[inline]
    fn next(&mut self) -> Option<Layer<'a>> {
        let (&[low, high, activation, shift], rest) = self.rest.split_first_chunk()?;
        let size = usize::from(u16::from_le_bytes([low, high]));
        let activation = match activation {
            _ if size > limits::NEURONS => return None,
            0 => Activation::Output,
            1 => Activation::Sigmoid,
            2 => Activation::Relu,
            _ => return None,
        };
        let (neurons, rest) = rest.split_at_checked(size * size_of::<Neuron>())?;
        let (weights, rest) = rest.split_at_checked(size * self.words * 4)?;
        self.rest = rest;
        self.words = match activation {
            Activation::Output => self.first_words,
            _ => words(size),
        };
        Some(Layer {
            activation,
            shift,
            neurons: neurons.as_chunks().0,
            weights,
        })
    }
}

/// A network of one hidden layer and one output. Its layers are so small that
/// walking them with [`Layers`] would take a good part of its time.
#[derive(Clone, Copy, Debug)]
pub struct Shallow<'a> {
    /// The hidden layer.
    pub hidden: Layer<'a>,
    /// The output's scale and bias.
    pub output: &'a Neuron,
    /// Its shift.
    pub output_shift: u8,
    /// Its weight for each hidden neuron.
    pub output_weights: &'a [u8],
}

impl<'a> Shallow<'a> {
    /// The activation and the size of the hidden layer, if `layers` are those of such a network.
    pub fn hidden(mut layers: Layers<'_>) -> Option<(Activation, u8)> {
        let (hidden, output) = (layers.next()?, layers.next()?);
        let shallow = hidden.activation != Activation::Output
            && output.activation == Activation::Output
            && output.neurons.len() == 1
            && layers.rest.is_empty();
        Some((
            hidden.activation,
            u8::try_from(hidden.neurons.len())
                .ok()
                .filter(|_| shallow)?,
        ))
    }

    /// The network in `bytes`, which has that [`hidden`](Self::hidden) layer and `words` of input.
    #[inline(always)]
    pub fn new(
        bytes: &'a [u8],
        (activation, neurons): (Activation, u8),
        words: usize,
    ) -> Option<Self> {
        let neurons = usize::from(neurons);
        let (&[_, _, _, shift], rest) = bytes.split_first_chunk()?;
        let (units, rest) = rest.split_at_checked(neurons * size_of::<Neuron>())?;
        let (weights, rest) = rest.split_at_checked(neurons * 4 * words)?;
        let (&[_, _, _, output_shift, ref output @ ..], rest) = rest.split_first_chunk::<9>()?;
        Some(Self {
            hidden: Layer {
                activation,
                shift,
                neurons: units.as_chunks().0,
                weights,
            },
            output,
            output_shift,
            output_weights: rest.get(..neurons)?,
        })
    }
}
