//! Trains a fully convolutional network on views that are drawn afresh for each batch.

use super::fit::{Run, Schedule};
use super::fully_convolutional::{Batch, Network, Workspace};
use crate::learn::random::Random;
use rayon::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A run of this many batches learns at the optimiser's full rates, and a longer one by the root slower.
const FULL_RATE_BATCHES: f32 = 1500.0;
/// The full rate of the depthwise filters, the shifts and the last layer.
const ADAM_RATE: f32 = 0.01;
/// The share of the run after which the normalisation is fixed, so that the rest fits what a device has.
const SETTLED: f32 = 0.8;

/// What views are drawn from.
pub trait Source: Sync {
    /// The parts of a batch, which are normalised apart.
    const PARTS: usize;
    /// The parts that the fixed normalisation, and the ranges of the layers, are taken from.
    const MEASURED_PARTS: usize;
    /// What one thread draws with.
    type Tools: Default + Send;
    /// What a network should make of some of a part.
    type Target;

    /// Fills the empty `batch` with a part.
    fn part(
        &self,
        random: &mut Random,
        tools: &mut Self::Tools,
        batch: &mut Batch,
    ) -> Vec<Self::Target>;
}

/// Draws numbered parts from a source, each the same on any thread.
pub struct Teacher<S: Source> {
    pub source: S,
    seed: u64,
    spare: Mutex<Vec<(S::Tools, Batch, Workspace)>>,
}

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<S: Source> Teacher<S> {
    pub fn new(source: S, seed: u64) -> Self {
        Self {
            source,
            seed,
            spare: Mutex::default(),
        }
    }

    /// A run of so many `batches`, and the number of them after which to [settle](Self::settle).
    pub fn run(&self, batches: usize) -> (Run, usize) {
        let run = Run::new(Schedule {
            batches,
            parts: S::PARTS,
            warmup: (batches / 50).max(20),
            peak: (FULL_RATE_BATCHES / batches as f32).sqrt().min(1.0),
            rate: ADAM_RATE,
            decay: 0.0,
        });
        (run, (batches as f32 * SETTLED) as usize)
    }

    /// What `work` makes of the part of this `number`, drawn for this `purpose`.
    pub fn with_part<T>(
        &self,
        purpose: &str,
        number: usize,
        work: impl FnOnce(&Batch, &mut Workspace, &[S::Target]) -> T,
    ) -> T {
        let (mut tools, mut batch, mut workspace) = locked(&self.spare).pop().unwrap_or_default();
        let random = &mut Random::new(self.seed, purpose, number);
        batch.clear();
        let targets = self.source.part(random, &mut tools, &mut batch);
        let made = work(&batch, &mut workspace, &targets);
        locked(&self.spare).push((tools, batch, workspace));
        made
    }

    /// What `read` finds in the workspace after `network` has run each of some parts.
    pub fn measure<T: Send>(
        &self,
        network: &Network,
        purpose: &str,
        read: impl Fn(&Workspace) -> T + Sync,
    ) -> Vec<T> {
        let part = |number| {
            self.with_part(purpose, number, |batch, work, _| {
                network.forward(batch, work);
                read(work)
            })
        };
        (0..S::MEASURED_PARTS).into_par_iter().map(part).collect()
    }

    /// Fixes the normalisation of `network`.
    pub fn settle(&self, network: &mut Network) {
        network.settle(&self.measure(network, "norms", Workspace::norms));
    }
}
