//! The training loop: minibatches in parts, with a rate that warms up and then falls to zero.

use super::optimizer::{Moments, Parameter, Step};
use crate::base::progress::Progress;
use rayon::prelude::*;

/// A gradient for each of a network's parameters, in their order.
pub type Gradients = Vec<Vec<f32>>;

/// Something that the loop can train.
pub trait Network: Sync {
    /// All that is learnt, always in one order.
    fn parameters(&mut self) -> Vec<Parameter<'_>>;
}

/// How long and how hard a network is trained.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub batches: usize,
    /// The parts of a batch, which run side by side. Their number is fixed, so that the threads'
    /// does not change the result.
    pub parts: usize,
    /// The batches over which the rate rises from nothing.
    pub warmup: usize,
    /// The share of the full rates that it rises to.
    pub peak: f32,
    /// Adam's rate.
    pub rate: f32,
    /// Adam's weight decay.
    pub decay: f32,
}

/// One run of training, which may be paused between batches.
pub struct Run {
    schedule: Schedule,
    moments: Vec<Moments>,
    done: usize,
}

impl Run {
    pub fn new(schedule: Schedule) -> Self {
        Self {
            schedule,
            moments: Vec::new(),
            done: 0,
        }
    }

    /// Goes on until `end` batches are done, and tells `progress` of each. `gradients` gives those
    /// of a part, by its number in the whole run.
    pub fn until<N: Network>(
        &mut self,
        end: usize,
        network: &mut N,
        gradients: impl Fn(&N, usize) -> Gradients + Sync,
        progress: &dyn Progress,
    ) {
        let Schedule {
            batches,
            parts,
            warmup,
            peak,
            rate,
            decay,
        } = self.schedule;
        for done in self.done..end {
            let numbers = (done * parts..(done + 1) * parts).into_par_iter();
            let each: Vec<_> = numbers.map(|part| gradients(network, part)).collect();
            let falling = 1.0 - done as f32 / batches as f32;
            let step = Step {
                done,
                pace: peak * falling.min((done + 1) as f32 / warmup as f32),
                rate,
                decay,
            };
            let parameters = network.parameters();
            self.moments.resize_with(parameters.len(), Moments::default);
            let all = parameters.into_par_iter().zip(&mut self.moments);
            all.enumerate().for_each(|(index, (parameter, moments))| {
                let mut total = each[0][index].clone();
                for part in &each[1..] {
                    (total.iter_mut().zip(&part[index])).for_each(|(sum, more)| *sum += more);
                }
                moments.step(parameter, &total, step);
            });
            progress.step();
        }
        self.done = end;
    }
}
