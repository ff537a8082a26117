//! A convolutional network in floats: a row of blocks, and a linear output layer.

use super::block::{Block, Norm, Pass, Stage, means};
use super::fit::{self, Gradients, Schedule};
use super::optimizer::Parameter;
use crate::learn::random::Random;
use rayon::prelude::*;
use tinyvote_format::layout::layer::Size;

/// The parts of a batch, which are normalised apart.
pub const PARTS: usize = 4;
/// The pictures that are normalised together, when the normalisation is fixed.
const SETTLING_BATCH: usize = 64;

/// The schedule of any convolutional network. Muon moves its filters, so Adam's settings matter little.
pub fn schedule(batches: usize) -> Schedule {
    Schedule {
        batches,
        parts: PARTS,
        warmup: 20,
        peak: 1.0,
        rate: 0.01,
        decay: 0.0,
    }
}

/// The network.
#[derive(Clone, Debug)]
pub struct Network {
    pub blocks: Vec<Block>,
    /// For each output, a weight for each feature and then a bias.
    output: Vec<f32>,
}

impl fit::Network for Network {
    fn parameters(&mut self) -> Vec<Parameter<'_>> {
        let plain = |values| Parameter {
            values,
            filters: None,
        };
        let blocks = self.blocks.iter_mut().flat_map(|block| {
            let filters = Parameter {
                values: &mut block.weights,
                filters: Some(block.output.channels),
            };
            [filters, plain(&mut block.shifts)]
        });
        blocks.chain([plain(&mut self.output)]).collect()
    }
}

impl Network {
    /// Random filters, and so many `outputs` of zero.
    pub fn new(mut input: Size, stages: &[Stage], outputs: usize, random: &mut Random) -> Self {
        let block = |&stage: &Stage| {
            let block = Block::random(input, stage, random);
            input = block.output;
            block
        };
        let blocks = stages.iter().map(block).collect();
        let output = vec![0.0; outputs * (input.channels + 1)];
        Self { blocks, output }
    }

    fn last(&self) -> Size {
        self.blocks[self.blocks.len() - 1].output
    }

    /// Runs a batch of pictures through the blocks.
    pub fn forward(&self, pictures: &[f32]) -> Vec<Pass> {
        let mut passes: Vec<Pass> = Vec::new();
        for block in &self.blocks {
            passes.push(block.forward(passes.last().map_or(pictures, |pass| &pass.outputs)));
        }
        passes
    }

    /// What the output layer reads, for each picture of a batch: each channel's mean.
    pub fn features(&self, passes: &[Pass]) -> Vec<Vec<f32>> {
        let maps = passes[passes.len() - 1]
            .outputs
            .chunks(self.last().values());
        Vec::from_iter(maps.map(|map| means(map, map, self.last().channels, |value, _| value)))
    }

    /// The outputs for one picture's `features`.
    pub fn outputs(&self, features: &[f32]) -> Vec<f32> {
        let output = |row: &[f32]| {
            row.iter().zip(features).map(|(w, x)| w * x).sum::<f32>() + row[features.len()]
        };
        self.output.chunks(features.len() + 1).map(output).collect()
    }

    /// The gradients of a batch's summed loss. `loss` gives the gradient at one picture's outputs,
    /// from its place in the batch and those outputs.
    pub fn gradients(
        &self,
        pictures: &[f32],
        loss: impl Fn(usize, &[f32]) -> Vec<f32>,
    ) -> Gradients {
        let (passes, count) = (self.forward(pictures), self.last().channels);
        let (mut output, mut above) = (vec![0.0; self.output.len()], Vec::new());
        let pooled = self.last().values() / count;
        for (place, features) in self.features(&passes).iter().enumerate() {
            let (errors, mut back) = (loss(place, &self.outputs(features)), vec![0.0; count]);
            let rows = output
                .chunks_mut(count + 1)
                .zip(self.output.chunks(count + 1));
            for ((gradient, weights), error) in rows.zip(errors) {
                gradient[count] += error;
                (gradient.iter_mut().zip(features)).for_each(|(sum, x)| *sum += error * x);
                (back.iter_mut().zip(weights))
                    .for_each(|(sum, w)| *sum += error * w / pooled as f32);
            }
            above.extend(back.repeat(pooled));
        }
        let mut all = vec![output];
        for (index, (block, pass)) in self.blocks.iter().zip(&passes).enumerate().rev() {
            let own = block.backward(pass, above, index > 0);
            all.extend([own.shifts, own.weights]);
            above = own.inputs;
        }
        all.reverse();
        all
    }

    /// Fixes each block's normalisation at its mean over batches of `pictures`.
    pub fn settle(&mut self, pictures: &[f32]) {
        let norms = |batch| Vec::from_iter(self.forward(batch).into_iter().map(|pass| pass.norms));
        let size = SETTLING_BATCH * self.blocks[0].input.values();
        let all: Vec<Vec<Vec<Norm>>> = pictures.par_chunks(size).map(norms).collect();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.norms = Some(Norm::means(&all, index));
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::super::loss::tests::check;
    use super::*;

    /// Holds the gradients of a small network on four pictures to the summed `cost` of its outputs.
    #[track_caller]
    pub fn check_loss(
        outputs: usize,
        loss: impl Fn(usize, &[f32]) -> Vec<f32>,
        cost: impl Fn(usize, &[f32]) -> f64,
    ) {
        let size = Size {
            width: 7,
            height: 5,
            channels: 3,
        };
        let random = &mut Random::new(0, "test", 0);
        let stages = [Stage::new(8, true), Stage::new(24, false)];
        let mut network = Network::new(size, &stages, outputs, random);
        network.output.fill_with(|| random.between(-1.0, 1.0));
        let pictures = Vec::from_iter((0..4 * size.values()).map(|_| random.between(-1.0, 1.0)));
        check(&network, network.gradients(&pictures, loss), |network| {
            let features = network.features(&network.forward(&pictures));
            let each = features.iter().enumerate();
            each.map(|(place, features)| cost(place, &network.outputs(features)))
                .sum()
        });
    }
}
