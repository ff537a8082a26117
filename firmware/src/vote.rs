//! Networks and rules to evidence for each class, and evidence to a decision.

use crate::curves::{CERTAIN, fine_sigmoid, ln};
use crate::network::{self, Input};
use crate::rules;
use crate::scratch::Arena;
use crate::trace::{Step, Trace};
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::layout::vote::{MAX_OUTPUT, Vote};
use tinyvote_format::{ClassId, Decision, Score};

/// A vote with the memory that it works in.
pub(crate) struct Ballot<'s> {
    /// The networks' input. Whoever fills it keeps its padding zero.
    pub features: &'s mut [u32],
    /// The rules' input.
    pub slots: &'s mut [u8],
    hidden: &'s mut [u32],
    dots: &'s mut [i32],
    votes: &'s mut [u32],
    evidence: &'s mut [i32],
}

impl<'s> Ballot<'s> {
    /// Takes from `arena` what `vote` needs.
    pub fn new(vote: &Vote<'_>, arena: &mut Arena<'s>) -> Self {
        let (shape, networks) = (vote.shape, vote.network_count > 0);
        let features = arena.take(if networks {
            shape.features.div_ceil(4)
        } else {
            0
        });
        if let Some(padded) = features.last_mut() {
            *padded = 0;
        }
        let slot_bytes = rules::slot_bytes(vote);
        Self {
            features,
            hidden: arena.take(vote.widest.div_ceil(4)),
            dots: arena.take(if networks {
                vote.widest.max(shape.outputs())
            } else {
                0
            }),
            votes: arena.take(if slot_bytes == 0 { 0 } else { shape.classes }),
            evidence: arena.take(shape.classes),
            slots: arena.take(slot_bytes),
        }
    }

    /// Runs `vote` on the features and slots.
    #[inline]
    pub fn decide(&mut self, vote: &Vote<'_>, trace: &mut impl Trace) -> Decision {
        let policy = &vote.stored.policy;
        self.run_networks(vote, trace);
        let mut fired = false;
        if !self.slots.is_empty() {
            fired = rules::count(vote, self.slots, self.votes, trace);
            let term = |votes| {
                (ln(votes + u32::from(policy.rule_prior)) * i32::from(policy.rule_gain)) >> 8
            };
            // With many classes most have no votes.
            let none = term(0);
            for (evidence, &votes) in self.evidence.iter_mut().zip(&*self.votes) {
                *evidence += if votes == 0 { none } else { term(votes) };
            }
        }
        self.evidence
            .iter_mut()
            .zip(vote.offsets())
            .for_each(|(sum, offset)| *sum += offset);
        trace.step(Step::Evidence(self.evidence));

        let (class, score) = winner(self.evidence, policy.tie_class.into());
        let unsure = (score as u32) < policy.unsure_below;
        Decision::new(
            ClassId(class as u16),
            Score::from_bits(score),
            fired,
            unsure,
        )
    }

    /// Sets the evidence to the networks' share. One network gives its outputs; several give
    /// the log-odds of their mean sigmoid output.
    #[inline]
    fn run_networks(&mut self, vote: &Vote<'_>, trace: &mut impl Trace) {
        let bagged = vote.network_count > 1;
        let unused = usize::from(vote.shape.classes == 2);
        let Some((first_class, outputs)) = self.evidence.split_at_mut_checked(unused) else {
            return;
        };
        if let [evidence] = first_class {
            *evidence = 0;
        }
        if vote.network_count != 1 {
            outputs.iter_mut().for_each(|sum| *sum = 0);
        }
        if vote.network_count == 0 {
            return;
        }
        let gain = i32::from(vote.stored.policy.network_gain);
        let features = Input::new(self.features);
        let mut input = features;
        for layer in vote.layers() {
            let dots = self.dots.get_mut(..layer.neurons.len()).unwrap_or_default();
            network::dots(&layer, input, dots);
            if layer.activation != Activation::Output {
                input = network::activate(&layer, dots, self.hidden);
                trace.step(Step::Hidden(
                    bytemuck::cast_slice(input.words)
                        .get(..dots.len())
                        .unwrap_or_default(),
                ));
                continue;
            }
            for ((neuron, &dot), sum) in layer.neurons.iter().zip(&*dots).zip(&mut *outputs) {
                let z = network::scaled(&layer, neuron, dot).clamp(-MAX_OUTPUT, MAX_OUTPUT);
                trace.step(Step::Output(Score::from_bits(z)));
                *sum = if bagged {
                    *sum + fine_sigmoid(z) as i32
                } else {
                    (z * gain) >> 8
                };
                network::keep_rolled();
            }
            input = features;
        }
        if bagged {
            let all = CERTAIN * vote.network_count as u32;
            for sum in outputs {
                *sum = ((ln(*sum as u32) - ln(all - *sum as u32)) * gain) >> 8;
            }
        }
    }
}

/// The class with the most evidence, and its lead. Evidence is under 2^25, so differences fit.
#[inline(always)]
fn winner(evidence: &[i32], tie_class: usize) -> (usize, i32) {
    if let [first, second] = evidence {
        let lead = second - first;
        return (usize::from(lead + tie_class as i32 > 0), lead.abs());
    }
    let (mut class, mut best, mut second) = (0, i32::MIN / 2, i32::MIN / 2);
    for (candidate, &evidence) in evidence.iter().enumerate() {
        second = second.max(evidence.min(best));
        if evidence > best || evidence == best && candidate == tie_class {
            (class, best) = (candidate, evidence);
        }
    }
    (class, best - second)
}
