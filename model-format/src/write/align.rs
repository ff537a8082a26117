//! Puts the weights of a cascade's stages on a word, where a Cortex-M0+ multiplies them faster.
//!
//! The padding is spare bytes in a varint, which every reader passes over.

use crate::layout::cascade::{Cascade, Stage};
use crate::layout::networks::{Layers, block_size};
use crate::layout::vote::Stored;
use alloc::vec::Vec;
use serde::Serialize;

fn record(record: &impl Serialize) -> Option<Vec<u8>> {
    postcard::to_allocvec(record).ok()
}

/// The cascade `section`, for a file that has its tag `at` that offset, if it is sound.
pub(super) fn aligned(section: &[u8], at: usize) -> Option<Vec<u8>> {
    let cascade = Cascade::check(section).ok()?;
    let with = |stages: &[u8]| record(&Cascade { stages, ..cascade });
    let mut stages = cascade.stages.to_vec();
    // Padding may lengthen the varints before the stages, which moves them.
    for _ in 0..2 {
        let start = at + record(&(0u8, with(&stages)?))?.len() - stages.len();
        stages.clear();
        for (index, stage) in cascade.stages().enumerate() {
            let features = cascade.settings.shape(stage.source, index).features;
            let padded = padded(&stage, features, start + stages.len());
            stages.extend(padded.or_else(|| record(&stage))?);
        }
    }
    with(&stages)
}

/// The record of `stage`, for the offset `at`, if it starts with a block of eight neurons.
fn padded(stage: &Stage<'_>, features: usize, at: usize) -> Option<Vec<u8>> {
    let vote: Stored = postcard::from_bytes(stage.vote).ok()?;
    let first = Layers::new(vote.networks, features).next()?;
    (vote.offsets.is_empty() && block_size(first.neurons.len()) == 8).then_some(())?;
    let before = first.weights.as_ptr().addr() - vote.networks.as_ptr().addr();
    let from_weights = vote.networks.len() - before + record(&vote.rules)?.len();
    let (policy, rest) = (record(&vote.policy)?, record(&(vote.networks, vote.rules))?);
    (0..4).find_map(|padding| {
        // The length of its offsets, which is zero.
        let vote = &[&policy, &[0x80; 3][..padding], &[0], &rest].concat();
        let stage = record(&Stage { vote, ..*stage })?;
        (at + stage.len() - from_weights)
            .is_multiple_of(4)
            .then_some(stage)
    })
}
