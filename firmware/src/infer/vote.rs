//! Networks and rules to evidence for each class, and evidence to a decision.

use super::dense::{self, Input};
use super::trace::{Step, Trace};
use super::{novelty, rules};
use crate::input::codes::Codes;
use crate::math::curves::{CERTAIN, fine_sigmoid, ln, sigmoid};
use crate::math::kernel::Sieve;
use crate::math::scratch::Arena;
use tinyvote_format::layout::head::Head;
use tinyvote_format::layout::networks::{Activation, Shallow, words};
use tinyvote_format::layout::vote::{MAX_OUTPUT, Policy, Vote};
use tinyvote_format::proved::{Proved, broken, paired};
use tinyvote_format::{ClassId, Decision, Score};

/// The most votes that count towards a number, so that their product with a gain fits.
const MOST_ADDED: u32 = 1 << 17;

/// What the rules were given, and whether any fired.
struct Voted<'c> {
    operands: &'c [u8],
    fired: bool,
}

/// The scratch of a vote.
pub(crate) struct Ballot<'s> {
    hidden: &'s mut [u32],
    dots: &'s mut [i32],
    votes: &'s mut [u32],
    evidence: &'s mut [i32],
    /// What the rules' index is walked in, and then the nearest boxes are ranked in. The scores of any
    /// patches lie after those ranks.
    sieve: &'s mut [u32],
    /// The vote's network, if it is one shallow network of sigmoids and nothing else.
    lone: Option<Shallow<'s>>,
}

impl<'s> Ballot<'s> {
    /// Takes from `arena` what `vote` needs.
    pub fn new(vote: &Vote<'s>, arena: &mut Arena<'s>) -> Self {
        let (shape, networks) = (vote.shape, vote.network_count > 0);
        let rules = !vote.stored.rules.is_empty();
        let sieve = vote.index.map_or(0, |_| size_of::<Sieve>() / 4);
        Self {
            hidden: arena.take(vote.widest.div_ceil(4)),
            dots: arena.take(if networks {
                vote.widest.max(shape.outputs())
            } else {
                0
            }),
            votes: arena.take(if rules { shape.classes } else { 0 }),
            evidence: arena.take(shape.classes),
            sieve: arena.take(
                sieve.max(vote.boxes().map_or(0, |boxes| boxes.nearest)) + vote.head.grid().count(),
            ),
            lone: Shallow::hidden(vote.layers())
                .filter(|&(activation, _)| activation == Activation::Sigmoid)
                .filter(|_| !rules && vote.stored.offsets.is_empty() && vote.boxes().is_none())
                .and_then(|hidden| {
                    Shallow::new(vote.stored.networks, hidden, words(shape.features))
                }),
        }
    }

    /// Runs `vote` on `codes`.
    #[inline(always)]
    pub fn decide<T: Trace>(
        &mut self,
        vote: &Vote<'_>,
        codes: &Codes<'_>,
        trace: &mut T,
    ) -> Decision {
        let Some(network) = self.lone.as_ref().filter(|_| !T::LISTENS) else {
            // From here, so that less of the stack lies under the networks.
            if vote.network_count > 0 {
                self.run_networks(vote, codes.into(), trace);
            }
            return self.decide_together(vote, codes, trace);
        };
        // Its hidden values are not stored.
        let dots = self.dots.get_mut(..network.hidden.neurons.len()).proved();
        dense::dots(&network.hidden, codes.into(), dots);
        let output = dense::shallow_output(network, dots, |neuron, dot| {
            sigmoid(dense::scaled(network.hidden.shift, neuron, dot))
        });
        let policy = &vote.stored.policy;
        let lead = (output * i32::from(policy.network_gain)) >> 8;
        decision(policy, winner(&[0, lead], policy.tie_class.into()), false)
    }

    /// Adds the rules' evidence to that of the networks, which have run.
    #[inline(never)]
    fn decide_together<T: Trace>(
        &mut self,
        vote: &Vote<'_>,
        codes: &Codes<'_>,
        trace: &mut T,
    ) -> Decision {
        let policy = &vote.stored.policy;
        let networks = vote.network_count > 0;
        let mut fired = false;
        if !vote.stored.rules.is_empty() {
            fired = rules::count(vote, codes.operands, self.votes, self.sieve, trace);
            if vote.head.scale().is_some() {
                self.add_up(policy.rule_gain, networks);
            } else {
                let term = |votes| {
                    (ln(votes + u32::from(policy.rule_prior)) * i32::from(policy.rule_gain)) >> 8
                };
                // Rules that decide alone need the evidence of two classes only, unless those tie.
                if !T::LISTENS && !networks && is_bare(vote, codes) {
                    let (class, [most, next]) = most_voted(self.votes);
                    if let lead @ 1.. = term(most) - term(next) {
                        return decision(policy, Winner { class, lead }, fired);
                    }
                }
                // With many classes most have no votes.
                let none = term(0);
                for (evidence, &votes) in paired(&mut *self.evidence, &*self.votes) {
                    let rules = if votes == 0 { none } else { term(votes) };
                    *evidence = if networks { *evidence + rules } else { rules };
                }
            }
        } else if !networks {
            self.evidence.fill(0);
        }
        if !vote.stored.offsets.is_empty() {
            paired(&mut *self.evidence, vote.offsets()).for_each(|(sum, offset)| *sum += offset);
        }
        #[cfg(feature = "conv")]
        if !codes.evidence.is_empty() {
            paired(&mut *self.evidence, &*codes.evidence).for_each(|(sum, own)| *sum += own);
        }
        trace.step(Step::Evidence(self.evidence));

        if cfg!(feature = "heads") && matches!(vote.head, Head::Novelty(..)) {
            return self.unless_novel(
                vote,
                Voted {
                    operands: codes.operands,
                    fired,
                },
                trace,
            );
        }
        decision(
            policy,
            winner(self.evidence, policy.tie_class.into()),
            fired,
        )
    }

    /// Puts the votes for a number into the evidence, beside that of any `networks`.
    #[inline(never)]
    fn add_up(&mut self, gain: u16, networks: bool) {
        for (evidence, &votes) in paired(&mut *self.evidence, &*self.votes) {
            let rules = ((votes.min(MOST_ADDED) * u32::from(gain)) >> 8) as i32;
            *evidence = if networks { *evidence + rules } else { rules };
        }
    }

    /// The words that the nearest boxes of `vote` are ranked in, and the score of each of its patches.
    #[inline(always)]
    pub fn ranks(&mut self, vote: &Vote<'_>) -> (&mut [u32], &mut [i32]) {
        let start = self.sieve.len().wrapping_sub(vote.head.grid().count());
        let (ranks, scores) = self.sieve.split_at_mut_checked(start).proved();
        (ranks, bytemuck::try_cast_slice_mut(scores).ok().proved())
    }

    /// The nearest state of `vote` to the `operands` of an input, or of its worst patch.
    pub fn nearest<'v>(&mut self, vote: &Vote<'v>, operands: &[u8]) -> novelty::Nearest<'v> {
        let (ranks, scores) = self.ranks(vote);
        novelty::nearest(vote, novelty::worst(scores), operands, ranks)
    }

    /// The class after the vote's own, if `operands` are far from all its boxes, and else its winner.
    #[inline(never)]
    fn unless_novel(
        &mut self,
        vote: &Vote<'_>,
        Voted { operands, fired }: Voted<'_>,
        trace: &mut impl Trace,
    ) -> Decision {
        let (policy, boxes) = (&vote.stored.policy, &vote.boxes().proved());
        let mut decided = decision(
            policy,
            winner(self.evidence, policy.tie_class.into()),
            fired,
        );
        let novelty::Nearest { excess, number, .. } = self.nearest(vote, operands);
        trace.step(Step::Outside {
            nearest: number,
            distance: Score::from_bits(boxes.threshold as i32 + excess),
        });
        let own = self.evidence.len() as u16;
        if excess > 0 {
            (decided.class, decided.unsure) = (ClassId(own), false);
        }
        // One class alone has no runner-up to lead.
        if excess > 0 || own == 1 {
            decided.score = Score::from_bits(excess.abs());
        }
        decided
    }

    /// Sets the evidence to the networks' share. One network gives its outputs; several give
    /// the log-odds of their mean sigmoid output.
    #[inline(never)]
    fn run_networks(&mut self, vote: &Vote<'_>, features: Input<'_>, trace: &mut impl Trace) {
        let bagged = vote.network_count > 1;
        let unused = usize::from(vote.shape.classes == 2);
        let Some((first_class, outputs)) = self.evidence.split_at_mut_checked(unused) else {
            return broken();
        };
        if let [evidence] = first_class {
            *evidence = 0;
        }
        if bagged {
            outputs.fill(0);
        }
        let gain = i32::from(vote.stored.policy.network_gain);

        let mut input = features;
        for layer in vote.layers() {
            let dots = self.dots.get_mut(..layer.neurons.len()).proved();
            dense::dots(&layer, input, dots);
            if layer.activation != Activation::Output {
                input = dense::activate(&layer, dots, self.hidden);
                trace.step(Step::Hidden(
                    bytemuck::cast_slice(input.words).get(..dots.len()).proved(),
                ));
                continue;
            }
            for ((neuron, &dot), sum) in paired(paired(layer.neurons, &*dots), &mut *outputs) {
                let z = dense::scaled(layer.shift, neuron, dot).clamp(-MAX_OUTPUT, MAX_OUTPUT);
                trace.step(Step::Output(Score::from_bits(z)));
                *sum = if bagged {
                    *sum + fine_sigmoid(z) as i32
                } else {
                    (z * gain) >> 8
                };
                dense::keep_rolled();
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

/// Whether `vote` is between more than two classes, and has nothing added to its networks and rules.
#[inline(always)]
fn is_bare(vote: &Vote<'_>, codes: &Codes<'_>) -> bool {
    matches!(vote.head, Head::Classes)
        && vote.shape.classes > 2
        && vote.stored.offsets.is_empty()
        && !codes.has_evidence()
}

/// A class with the most `votes`, and then its votes and the runner-up's.
#[inline(always)]
fn most_voted(votes: &[u32]) -> (usize, [u32; 2]) {
    let (mut class, mut most, mut next) = (0, 0, 0);
    for (candidate, &votes) in votes.iter().enumerate() {
        if votes > next {
            dense::keep_rolled();
            next = votes.min(most);
            if votes > most {
                (class, most) = (candidate, votes);
            }
        }
    }
    (class, [most, next])
}

/// The class with the most evidence.
struct Winner {
    class: usize,
    /// Its evidence less the runner-up's.
    lead: i32,
}

#[inline(always)]
fn decision(policy: &Policy, Winner { class, lead }: Winner, fired: bool) -> Decision {
    let unsure = (lead as u32) < policy.unsure_below;
    Decision::new(ClassId(class as u16), Score::from_bits(lead), fired, unsure)
}

/// Evidence is under 2^25, so differences fit.
#[inline(always)]
fn winner(evidence: &[i32], tie_class: usize) -> Winner {
    if let [first, second] = evidence {
        let lead = second - first;
        return Winner {
            class: usize::from(lead + tie_class as i32 > 0),
            lead: lead.abs(),
        };
    }
    let (mut class, mut best, mut second) = (0, i32::MIN / 2, i32::MIN / 2);
    for (candidate, &evidence) in evidence.iter().enumerate() {
        if evidence > second || candidate == tie_class && evidence == best {
            second = evidence.min(best);
            if evidence > best || evidence == best && candidate == tie_class {
                (class, best) = (candidate, evidence);
            }
        }
    }
    Winner {
        class,
        lead: best - second,
    }
}
