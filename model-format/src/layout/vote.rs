//! A vote of networks, rules or both.
//!
//! The evidence for a class is a sum of log-odds:
//! `network_gain * networks + rule_gain * ln(votes + rule_prior) + offset`.

use super::head::{Boxes, Head};
use super::index::Index;
use super::learnt::Learnt;
use super::networks::Layers;
use super::record::record;
use super::rules::{self, Rules};
use crate::error::{Error, Part};
use serde::{Deserialize, Serialize};

/// A gain of one.
pub const UNIT_GAIN: u16 = 256;
/// The largest network gain. With outputs clamped to [`MAX_OUTPUT`], a product fits an `i32`.
pub const MAX_NETWORK_GAIN: u16 = 8 * UNIT_GAIN;
/// The largest rule gain. A logarithm of a `u32` is under 2^17 as a score, so a product fits.
pub const MAX_RULE_GAIN: u16 = 64 * UNIT_GAIN;
/// The largest magnitude of a network's output, as the bits of a score.
pub const MAX_OUTPUT: i32 = 1 << 19;
/// The largest magnitude of a class's offset, as the bits of a score.
pub const MAX_OFFSET: i32 = 1 << 24;

/// What a vote is given and what it decides between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// Inputs of each network.
    pub features: usize,
    /// Bytes that rules may test.
    pub operands: usize,
    /// Classes.
    pub classes: usize,
}

impl Shape {
    /// Outputs of each network: two classes share one, which speaks for the second.
    pub fn outputs(&self) -> usize {
        if self.classes == 2 { 1 } else { self.classes }
    }

    /// Whether rules take two bytes for an index.
    #[inline]
    pub fn is_wide(&self) -> bool {
        rules::is_wide(self.operands, self.classes)
    }
}

/// What the rules say when none of them fires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum NoRule {
    /// Nothing: the networks, offsets and the tie rule decide.
    #[default]
    Abstain,
    /// The nearest rule casts a vote of one.
    Nearest,
}

/// The settings of a vote. Its size is fixed, so a file's size is known before they are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// The weight of the networks, in 256ths.
    #[serde(with = "postcard::fixint::le")]
    pub network_gain: u16,
    /// The weight of the rules, in 256ths.
    #[serde(with = "postcard::fixint::le")]
    pub rule_gain: u16,
    /// Votes that every class starts with; at least one.
    #[serde(with = "postcard::fixint::le")]
    pub rule_prior: u16,
    /// What happens when no rule fires.
    pub no_rule: NoRule,
    /// The class that wins a tie that it is part of. Other ties go to the lowest index.
    #[serde(with = "postcard::fixint::le")]
    pub tie_class: u16,
    /// A score with fewer bits than this is "unsure".
    #[serde(with = "postcard::fixint::le")]
    pub unsure_below: u32,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            network_gain: UNIT_GAIN,
            rule_gain: UNIT_GAIN,
            rule_prior: 1,
            no_rule: NoRule::Abstain,
            tie_class: 0,
            unsure_below: 0,
        }
    }
}

/// A vote as it is stored.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stored<'a> {
    /// Its settings.
    pub policy: Policy,
    /// An `i32` for each class, or nothing if all are zero.
    pub offsets: &'a [u8],
    /// See [`networks`](super::networks).
    pub networks: &'a [u8],
    /// See [`rules`].
    pub rules: &'a [u8],
}

/// A checked vote.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Vote<'a> {
    /// Its bytes.
    pub stored: Stored<'a>,
    /// What it was checked against.
    pub shape: Shape,
    /// The number of networks.
    pub network_count: usize,
    /// The size of the widest hidden layer.
    pub widest: usize,
    /// The index of its rules, if the file has one.
    pub index: Option<Index<'a>>,
    /// What its evidence stands for.
    pub head: Head<'a>,
    /// What a device has learnt beside its boxes.
    pub learnt: Learnt<'a>,
}

impl<'a> Vote<'a> {
    /// Proves every index in `bytes` and every bound that the arithmetic relies on.
    pub fn check(bytes: &'a [u8], shape: Shape) -> Result<Self, Error> {
        let stored: Stored = record(bytes, Part::Vote)?;
        let (network_count, widest) =
            Layers::new(stored.networks, shape.features).check(shape.outputs())?;
        let vote = Self {
            stored,
            shape,
            network_count,
            widest,
            index: None,
            head: Head::Classes,
            learnt: Learnt::default(),
        };
        vote.rules().check(shape.operands, shape.classes)?;
        let policy = stored.policy;
        Part::Vote.require(
            policy.network_gain <= MAX_NETWORK_GAIN
                && policy.rule_gain <= MAX_RULE_GAIN
                && policy.rule_prior > 0
                && usize::from(policy.tie_class) < shape.classes
                && [0, 4 * shape.classes].contains(&stored.offsets.len())
                && vote
                    .offsets()
                    .all(|offset| (-MAX_OFFSET..=MAX_OFFSET).contains(&offset)),
        )?;
        Ok(vote)
    }

    /// Checks what a device has `learnt`, and has that count.
    #[inline(never)]
    pub(crate) fn take_up(&mut self, learnt: &'a [u8]) -> Result<(), Error> {
        Learnt(learnt).check(self.boxes().ok_or(Part::Vote)?, self.head.grid())?;
        self.learnt = Learnt(learnt);
        Ok(())
    }

    /// The layers of all its networks.
    #[inline]
    pub fn layers(&self) -> Layers<'a> {
        Layers::new(self.stored.networks, self.shape.features)
    }

    /// The boxes around the ordinary, if it has any.
    #[inline(always)]
    pub fn boxes(&self) -> Option<Boxes<'a>> {
        self.head.boxes(self.shape.operands)
    }

    /// The states that a device has learnt. A build that cannot learn can see that there are none.
    #[inline(always)]
    pub fn learnt_states(&self) -> impl Iterator<Item = Boxes<'a>> + use<'a> {
        let own = self.boxes().filter(|_| cfg!(feature = "learn"));
        let mut states = own.map(|own| self.learnt.states(own));
        core::iter::from_fn(move || states.as_mut()?.next())
    }

    /// Its own boxes, unless a device has started afresh.
    #[inline(always)]
    pub fn own_state(&self) -> Option<Boxes<'a>> {
        let is_replaced = cfg!(feature = "learn") && self.learnt.is_afresh();
        self.boxes().filter(|_| !is_replaced)
    }

    /// Its rules.
    pub fn rules(&self) -> Rules<'a> {
        Rules::new(self.stored.rules, self.shape.is_wide())
    }

    /// Each class's offset, or nothing if all are zero.
    #[inline]
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = i32> + use<'a> {
        self.stored
            .offsets
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| i32::from_le_bytes(bytes))
    }
}
