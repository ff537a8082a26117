//! Chooses a network's input and blocks, for the budgets of bytes and instructions.

use super::{job::Job, options::Convolutions};
use crate::base::error::{Result, TrainFault};
use crate::data::Dataset;
use crate::learn::nn::convolutional::Network;
use crate::learn::nn::{LANES, Stage, augment::Images};
use crate::learn::random::Random;
use crate::model::cycles::trunk::{self, instructions};
use crate::model::quantize::trunk::FloatTrunk;
use rayon::prelude::*;
use tinyvote_format::layout::layer::Size;

/// The longer sides that are tried, unless a size is asked for.
pub const SIDES: [u16; 5] = [48, 40, 32, 24, 16];
/// The channels of each block of the usual network, and of a shallow one for small budgets.
const CHANNELS: [&[usize]; 2] = [&[16, 24, 32, 48, 64], &[16, 32, 64]];
/// Those of a network over a sequence, each of whose blocks but the last halves it.
const SEQUENCE: [&[usize]; 2] = [&[48, 48, 64, 64], &[48, 64, 64]];
/// Their channels are scaled by these many eighths.
const EIGHTHS: [usize; 11] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16];
/// The least bytes that a good head needs: in all, for each class, and for each feature.
const HEAD_BYTES: [usize; 3] = [300, 40, 80];
/// The instructions that reading a pixel of the frame takes, and each byte of the head.
const READING: (usize, usize) = (150, 6);

/// A network that has yet to be trained.
#[derive(Clone, Debug)]
pub struct Shape {
    pub input: Size,
    pub stages: Vec<Stage>,
    /// For one picture.
    pub multiplications: u64,
    /// Those of the trunk, and the least that a good head needs.
    bytes: usize,
    instructions: u64,
}

impl Shape {
    /// With `fixed` bytes of the head that do not depend on the features.
    fn new(input: Size, channels: &[usize], eighths: usize, fixed: usize) -> Option<Self> {
        let (mut size, mut stages) = (input, Vec::new());
        for (index, usual) in channels.iter().enumerate() {
            // Each block halves a picture that is longer than this.
            let longest = match channels.len() {
                3 => [8, 4, usize::MAX][index],
                _ => [15, 24, 7, 8, usize::MAX][index],
            };
            let pools = match input.width {
                1 => size.height >= 8 && index + 1 < channels.len(),
                _ => size.width.max(size.height) > longest && size.width.min(size.height) >= 4,
            };
            stages.push(Stage::new(
                (usual * eighths / 8).next_multiple_of(LANES),
                pools,
            ));
            size = stages[index].after(size);
        }
        let random = &mut Random::new(0, "shape", 0);
        let network = Network::new(input, &stages, 0, random);
        let none = Images {
            size: input,
            pixels: &[],
        };
        let trunk = FloatTrunk::new(network, none, &[]).quantized()?;
        let head = fixed + HEAD_BYTES[2] * size.channels;
        let layers = || trunk.view().layers();
        Some(Self {
            input,
            stages,
            multiplications: layers().map(|layer| layer.multiplications()).sum(),
            bytes: trunk.section().len() + head,
            // With a tenth for the estimate's error, the reading of a frame of this size, and a head
            // that reads each of its bytes once.
            instructions: instructions(trunk::trunk(trunk.view())) * 11 / 10
                + (READING.0 * input.width * input.height + READING.1 * head) as u64,
        })
    }

    /// The largest network on any of these `inputs` that the budgets allow, before a head for `data`.
    /// If they allow none, that is an error only where convolutions were asked for.
    pub fn choose(inputs: &[Size], data: &Dataset, job: &Job<'_>) -> Result<Option<Self>> {
        let names = data
            .schema
            .classes
            .iter()
            .map(|name| name.len() + HEAD_BYTES[1]);
        let fixed = HEAD_BYTES[0] + job.text_bytes + names.sum::<usize>();
        match Self::largest(inputs, fixed, job) {
            Err(_) if job.options.convolutions == Convolutions::Auto => Ok(None),
            shape => Ok(Some(shape?)),
        }
    }

    fn largest(inputs: &[Size], fixed: usize, job: &Job<'_>) -> Result<Self, TrainFault> {
        let depths = |input: &Size| {
            let usual = if input.width == 1 { SEQUENCE } else { CHANNELS };
            usual.map(|channels| (*input, channels))
        };
        let shapes = inputs
            .par_iter()
            .flat_map_iter(depths)
            .flat_map_iter(|(input, channels)| {
                EIGHTHS
                    .into_iter()
                    .filter_map(move |eighths| Self::new(input, channels, eighths, fixed))
            });
        let (mut shapes, max_bytes): (Vec<_>, _) = (shapes.collect(), job.max_bytes);
        let smallest = shapes
            .iter()
            .map(|shape| shape.bytes)
            .min()
            .unwrap_or(usize::MAX);
        shapes.retain(|shape| shape.bytes <= max_bytes);
        let fastest = shapes.iter().map(|shape| shape.instructions).min();
        let fastest = fastest.ok_or_else(|| TrainFault::too_small(max_bytes, smallest))?;
        shapes.retain(|shape| {
            job.options
                .budget
                .is_none_or(|millions| shape.instructions as f64 <= 1e6 * millions)
        });
        // Depth is worth more than the width that it costs.
        let worth =
            |shape: &Self| shape.multiplications * (shape.bytes * shape.stages.len().pow(2)) as u64;
        let best = shapes.into_iter().max_by_key(worth);
        best.ok_or(TrainFault::TooSlow((fastest as f64 / 1e4).ceil() / 100.0))
    }
}
