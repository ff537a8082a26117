//! The parts of a vote and of a cascade's stage, in the user's units.

use super::quantize::network::ONE;
use crate::base::text::{counted, listed};
use serde::Serialize;
use std::fmt;
use tinyvote_format::Score;
use tinyvote_format::layout::cascade::{Settings, Source, Stage};
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::layout::vote::{NoRule, UNIT_GAIN, Vote};

/// The size and parts of a vote.
#[derive(Clone, Debug, Serialize)]
pub struct VoteSummary {
    /// Each network's layer sizes, inputs first.
    pub networks: Vec<Vec<usize>>,
    pub network_bytes: usize,
    pub rule_count: usize,
    pub rule_bytes: usize,
    pub network_gain: f64,
    pub rule_gain: f64,
    pub nearest_rule_decides: bool,
    pub offsets: Vec<f64>,
    pub unsure_below_score: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub novelty: Option<NoveltySummary>,
}

/// The boxes around the ordinary.
#[derive(Clone, Debug, Serialize)]
pub struct NoveltySummary {
    pub boxes: usize,
    pub nearest: usize,
    pub threshold: f64,
    /// The patches across and down, if a frame is scored by the worst.
    pub patches: Option<(u8, u8)>,
    /// Whether each of those has a box of its own.
    pub placed: bool,
    /// The states that a device has learnt, and whether they replace these boxes.
    pub learnt_states: Vec<StateSummary>,
    pub afresh: bool,
}

/// A state that a device has learnt.
#[derive(Clone, Debug, Serialize)]
pub struct StateSummary {
    pub boxes: usize,
    pub threshold: f64,
}

impl NoveltySummary {
    /// When an input is novel, in words.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.afresh {
            lines.push(format!(
                "novel: beyond a mean distance of {:.3} from the nearest {} of the boxes",
                self.threshold, self.nearest
            ));
        }
        if !self.learnt_states.is_empty() {
            let how = if self.afresh { "in place of" } else { "beside" };
            let states = counted(self.learnt_states.len(), "state");
            let each = self
                .learnt_states
                .iter()
                .map(|it| format!("{:.3}", it.threshold));
            lines.push(format!(
                "learnt on a device: {states}, {how} what was trained; novel beyond a distance of {}",
                listed(Vec::from_iter(each), "and")
            ));
        }
        if let Some((across, down)) = self.patches {
            let boxes = match self.placed {
                true => "each has a box of its own, as for a part that is always in one place",
                false => "all share the boxes, as for a texture",
            };
            lines.push(format!(
                "patches: the worst of {across}x{down} decides; {boxes}"
            ));
        }
        lines
    }
}

impl VoteSummary {
    pub fn new(vote: &Vote<'_>) -> Self {
        let layers: Vec<_> = vote.layers().collect();
        let networks = layers.split_inclusive(|layer| layer.activation == Activation::Output);
        let (policy, grid) = (vote.stored.policy, vote.head.grid());
        Self {
            networks: networks
                .map(|layers| {
                    [vote.shape.features]
                        .into_iter()
                        .chain(layers.iter().map(|layer| layer.neurons.len()))
                        .collect()
                })
                .collect(),
            network_bytes: vote.stored.networks.len(),
            rule_count: vote.rules().count(),
            rule_bytes: vote.stored.rules.len(),
            network_gain: f64::from(policy.network_gain) / f64::from(UNIT_GAIN),
            rule_gain: f64::from(policy.rule_gain) / f64::from(UNIT_GAIN),
            nearest_rule_decides: policy.no_rule == NoRule::Nearest,
            offsets: vote
                .offsets()
                .map(|offset| f64::from(offset) / ONE)
                .collect(),
            unsure_below_score: f64::from(policy.unsure_below) / ONE,
            novelty: vote.boxes().map(|boxes| NoveltySummary {
                boxes: boxes.each().count(),
                nearest: boxes.nearest,
                threshold: f64::from(boxes.threshold) / ONE,
                patches: (grid.count() > 0).then_some((grid.across, grid.down)),
                placed: grid.is_placed,
                learnt_states: Vec::from_iter(vote.learnt_states().map(|state| StateSummary {
                    boxes: state.each().count(),
                    threshold: f64::from(state.threshold) / ONE,
                })),
                afresh: vote.own_state().is_none(),
            }),
        }
    }
}

impl fmt::Display for VoteSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        for same in self.networks.chunk_by(|a, b| a == b) {
            let sizes: Vec<String> = same[0].iter().map(usize::to_string).collect();
            parts.push(format!(
                "{} of {}",
                counted(same.len(), "network"),
                sizes.join("-")
            ));
        }
        if self.rule_count > 0 {
            parts.push(counted(self.rule_count, "rule"));
        }
        if let Some(novelty) = &self.novelty {
            let learnt = novelty.learnt_states.iter().map(|state| state.boxes);
            let boxes = usize::from(!novelty.afresh) * novelty.boxes + learnt.sum::<usize>();
            parts.push(format!("{boxes} box{}", if boxes == 1 { "" } else { "es" }));
        }
        if parts.is_empty() {
            return f.write_str("none: the largest output of the trunk wins");
        }
        f.write_str(&listed(parts, "and"))
    }
}

/// One stage of a cascade.
#[derive(Clone, Debug, Serialize)]
pub struct StageSummary {
    input: &'static str,
    vote: VoteSummary,
    pub threshold: f64,
}

impl StageSummary {
    pub fn new(settings: &Settings, index: usize, stage: &Stage<'_>) -> Option<Self> {
        Some(Self {
            input: match stage.source {
                Source::Half => "half-size window",
                Source::Window => "window",
                Source::Scores => "earlier scores",
            },
            vote: VoteSummary::new(&stage.vote(settings.shape(stage.source, index))?),
            threshold: Score::from_bits(stage.threshold).to_num(),
        })
    }
}

impl fmt::Display for StageSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on the {}", self.vote, self.input)
    }
}
