//! A convolutional network that says which object a patch shows, if any, and where it lies.

use super::convolutions::{LANES, Network, Stage};
use super::muon::{Descent, settle};
use crate::learn::layer::{Layer, Unit, sigmoid};
use crate::learn::random::Random;
use rayon::prelude::*;
use tinyvote_format::layout::judge::{CORRECTIONS, FIRST_MAP};
use tinyvote_format::layout::layer::Size;
use tinyvote_format::layout::networks::Activation;

/// A batch has this many parts, which are normalised apart and so can run side by side.
const PARTS: usize = 4;
const PART: usize = 32;
/// The patches in a batch.
pub const BATCH: usize = PARTS * PART;
/// The output layer's weights count for this much, which slows their learning: a class's, and a
/// correction's.
const CLASS_SCALE: f32 = 0.15;
const CORRECTION_SCALE: f32 = 0.02;
/// A correction's cost is its squared error up to this, and grows in a line from there.
const BEND: f32 = 0.1;
/// The slope of that line.
const CORRECTION_COST: f32 = 1.5;
/// No label is surer than one less this, since some are wrong.
const DOUBT: f32 = 0.002;

/// What a patch shows: the index of an object's kind, and the corrections that lead to it.
pub type Truth = Option<(usize, [f32; CORRECTIONS])>;

/// Appends the patch for a place in a batch, and returns what it shows.
pub type Draw<'a> = dyn Fn(usize, &mut Random, &mut Vec<f32>) -> Truth + Sync + 'a;

/// One that is being trained.
pub struct Locator {
    /// Its teacher is the output layer, over the whole last map.
    network: Network,
    descent: Descent,
    seed: u64,
    parts: usize,
}

fn scale(output: usize) -> f32 {
    if output < CORRECTIONS {
        CORRECTION_SCALE
    } else {
        CLASS_SCALE
    }
}

/// Summed in lanes, in one order.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in (a.as_chunks::<LANES>().0.iter()).zip(b.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}

impl Locator {
    /// For so many `kinds` of object, and `batches` in all.
    pub fn new(stages: &[Stage], kinds: usize, batches: usize, seed: u64) -> Self {
        let input = Size {
            width: FIRST_MAP.side,
            height: FIRST_MAP.side,
            channels: FIRST_MAP.channels,
        };
        let mut network = Network::new(input, stages, 0, &mut Random::new(seed, "locator", 0));
        network.teacher = vec![0.0; (CORRECTIONS + kinds) * (network.last().values() + 1)];
        Self {
            descent: Descent::new(&mut network, batches),
            network,
            seed,
            parts: 0,
        }
    }

    fn part(&self, index: usize, draw: &Draw) -> (Vec<f32>, Vec<Truth>) {
        let random = &mut Random::new(self.seed, "patches", self.parts + index);
        let mut patches = Vec::new();
        let truths = Vec::from_iter((0..PART).map(|place| draw(place, random, &mut patches)));
        (patches, truths)
    }

    /// Learns from one batch.
    pub fn learn(&mut self, draw: &Draw) {
        let slopes = |index| {
            let (patches, truths) = self.part(index, draw);
            slopes(&self.network, &patches, &truths)
        };
        let parts: Vec<_> = (0..PARTS).into_par_iter().map(slopes).collect();
        self.descent.step(&mut self.network, &parts);
        self.parts += PARTS;
    }

    /// Its layers as they stand: a convolution for each stage, and the outputs.
    pub fn layers(&self, draw: &Draw) -> Vec<Layer> {
        let patches = (0..64)
            .into_par_iter()
            .flat_map_iter(|index| self.part(index, draw).0);
        let mut network = self.network.clone();
        settle(&mut network, &patches.collect::<Vec<_>>());
        let filters = network.blocks.iter().map(|block| Layer {
            activation: Activation::Relu,
            units: Vec::from_iter((0..block.output.channels).map(|channel| {
                let (weights, bias) = block.filter(channel);
                let weights = weights.collect();
                Unit { weights, bias }
            })),
        });
        let width = network.last().values();
        let output = |(index, row): (usize, &[f32])| Unit {
            weights: row[..width]
                .iter()
                .map(|weight| weight * scale(index))
                .collect(),
            bias: row[width],
        };
        let outputs = Layer {
            activation: Activation::Output,
            units: network
                .teacher
                .chunks(width + 1)
                .enumerate()
                .map(output)
                .collect(),
        };
        filters.chain([outputs]).collect()
    }
}

/// The slope of the cost at output `index`, if that has this `value`.
fn error(index: usize, value: f32, truth: &Truth) -> f32 {
    match (index.checked_sub(CORRECTIONS), truth) {
        (Some(kind), Some((own, _))) if kind == *own => sigmoid(value) - 1.0 + DOUBT,
        (Some(_), _) => sigmoid(value) - DOUBT / 8.0,
        (None, Some((_, wanted))) => {
            CORRECTION_COST * ((value - wanted[index]) / BEND).clamp(-1.0, 1.0)
        }
        (None, None) => 0.0,
    }
}

fn slopes(network: &Network, patches: &[f32], truths: &[Truth]) -> Vec<Vec<f32>> {
    let (passes, width) = (network.forward(patches), network.last().values());
    let maps = passes[passes.len() - 1].outputs.chunks(width);
    let (mut teacher, mut above) = (
        vec![0.0; network.teacher.len()],
        vec![0.0; truths.len() * width],
    );
    for ((map, truth), above) in maps.zip(truths).zip(above.chunks_mut(width)) {
        let rows = network
            .teacher
            .chunks(width + 1)
            .zip(teacher.chunks_mut(width + 1));
        for (index, (weights, slopes)) in rows.enumerate() {
            let error = error(
                index,
                scale(index) * dot(weights, map) + weights[width],
                truth,
            );
            let scaled = error * scale(index);
            slopes[width] += error;
            (slopes.iter_mut().zip(map)).for_each(|(slope, value)| *slope += scaled * value);
            (above.iter_mut().zip(weights)).for_each(|(slope, weight)| *slope += scaled * weight);
        }
    }
    network.backward(&passes, above, teacher)
}
