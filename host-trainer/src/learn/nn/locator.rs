//! A convolutional network that says which object a patch shows, if any, and where it lies.

use super::block::Stage;
use super::convolutional::{Network, PARTS, Readout, schedule};
use super::fit::Run;
use super::loss::{huber_gradient, logistic_gradient};
use crate::base::progress::Progress;
use crate::learn::layer::{Layer, Unit};
use crate::learn::random::Random;
use rayon::prelude::*;
use tinyvote_format::layout::judge::{CORRECTIONS, FIRST_MAP};
use tinyvote_format::layout::layer::Size;
use tinyvote_format::layout::networks::Activation;

/// The patches in each part of a batch.
const PART: usize = 32;
/// The patches in a batch.
pub const BATCH: usize = PARTS * PART;
/// The parts that the final normalisation is taken from.
const SETTLING_PARTS: usize = 64;
/// The output layer's weights count for this much, which slows their learning: a class's, and a
/// correction's.
const CLASS_SCALE: f32 = 0.15;
const CORRECTION_SCALE: f32 = 0.02;
/// A correction's loss is its squared error up to this, and grows in a line from there.
const BEND: f32 = 0.1;
/// The slope of that line.
const CORRECTION_COST: f32 = 1.5;
/// The targets of an object's own class and of any other. Neither is sure, since some labels are wrong.
const TARGETS: [f32; 2] = [0.998, 0.00025];

/// What a patch shows: the index of an object's kind, and the corrections that lead to it.
pub type Truth = Option<(usize, [f32; CORRECTIONS])>;

/// Appends the patch for a place in a batch, and returns what it shows.
pub type Draw<'a> = dyn Fn(usize, &mut Random, &mut Vec<f32>) -> Truth + Sync + 'a;

/// One that is being trained.
pub struct Locator {
    network: Network,
    run: Run,
    seed: u64,
}

impl Locator {
    /// For so many `kinds` of object, and `batches` in all.
    pub fn new(stages: &[Stage], kinds: usize, batches: usize, seed: u64) -> Self {
        let input = Size {
            width: FIRST_MAP.side,
            height: FIRST_MAP.side,
            channels: FIRST_MAP.channels,
        };
        let random = &mut Random::new(seed, "locator", 0);
        Self {
            network: Network::new(input, stages, Readout::Flatten, scales(kinds), random),
            run: Run::new(schedule(batches)),
            seed,
        }
    }

    /// Learns until `end` batches are done.
    pub fn learn(&mut self, end: usize, draw: &Draw, progress: &dyn Progress) {
        let gradients = |network: &Network, number: usize| {
            let (patches, truths) = part(self.seed, number, draw);
            network.gradients(&patches, |place, outputs| gradient(outputs, &truths[place]))
        };
        self.run.until(end, &mut self.network, gradients, progress);
    }

    /// Its layers as they stand: a convolution for each stage, and the outputs.
    pub fn layers(&self, draw: &Draw) -> Vec<Layer> {
        let patches = (0..SETTLING_PARTS)
            .into_par_iter()
            .flat_map_iter(|number| part(self.seed, self.run.parts_done() + number, draw).0);
        let mut network = self.network.clone();
        network.settle(&patches.collect::<Vec<_>>());
        let filters = network.blocks.iter().map(|block| Layer {
            activation: Activation::Relu,
            units: Vec::from_iter(
                (0..block.output.channels).map(|channel| unit(block.filter(channel))),
            ),
        });
        let outputs = Layer {
            activation: Activation::Output,
            units: network.output_layer().map(unit).collect(),
        };
        filters.chain([outputs]).collect()
    }
}

fn unit((weights, bias): (impl Iterator<Item = f32>, f32)) -> Unit {
    let weights = weights.collect();
    Unit { weights, bias }
}

fn scales(kinds: usize) -> Vec<f32> {
    [
        vec![CORRECTION_SCALE; CORRECTIONS],
        vec![CLASS_SCALE; kinds],
    ]
    .concat()
}

fn part(seed: u64, number: usize, draw: &Draw) -> (Vec<f32>, Vec<Truth>) {
    let (random, mut patches) = (&mut Random::new(seed, "patches", number), Vec::new());
    let truths = Vec::from_iter((0..PART).map(|place| draw(place, random, &mut patches)));
    (patches, truths)
}

/// The gradient of the loss at the `outputs`: the corrections, and then a logit for each kind.
fn gradient(outputs: &[f32], truth: &Truth) -> Vec<f32> {
    let each = |(index, &value): (usize, &f32)| match (index.checked_sub(CORRECTIONS), truth) {
        (Some(kind), Some((own, _))) if kind == *own => logistic_gradient(value, TARGETS[0]),
        (Some(_), _) => logistic_gradient(value, TARGETS[1]),
        (None, Some((_, wanted))) => CORRECTION_COST * huber_gradient(value - wanted[index], BEND),
        (None, None) => 0.0,
    };
    outputs.iter().enumerate().map(each).collect()
}

#[cfg(test)]
mod tests {
    use super::super::convolutional::tests::check_loss;
    use super::super::loss::tests::{huber, logistic};
    use super::*;

    #[test]
    fn the_gradients_are_those_of_the_loss() {
        let truths = [
            None,
            Some((0, [0.05; CORRECTIONS])),
            Some((1, [-0.4; CORRECTIONS])),
            None,
        ];
        let cost = |place: usize, outputs: &[f32]| {
            let (corrections, logits) = outputs.split_at(CORRECTIONS);
            let truth = truths[place];
            let target = |kind| TARGETS[usize::from(truth.is_none_or(|truth| truth.0 != kind))];
            let classes: f64 = (0..2)
                .map(|kind| logistic(logits[kind], target(kind)))
                .sum();
            let misses = truth
                .iter()
                .flat_map(|truth| corrections.iter().zip(truth.1));
            let misses: f64 = misses
                .map(|(said, wanted)| huber(said - wanted, BEND))
                .sum();
            classes + f64::from(CORRECTION_COST) * misses
        };
        let loss = |place: usize, outputs: &[f32]| gradient(outputs, &truths[place]);
        check_loss(Readout::Flatten, scales(2), loss, cost);
    }
}
