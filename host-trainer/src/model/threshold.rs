//! A classifier's threshold, which means one of three things.

use super::sections::Sections;
use super::trained::Trained;
use crate::base::error::{OptionFault, Result};
use tinyvote_format::layout::head::{Head, MAX_DISTANCE};
use tinyvote_format::layout::{header::tag, learnt::state_header, vote::MAX_OFFSET, vote::Vote};
use tinyvote_format::{Score, write};

/// What a classifier's threshold is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    /// The distance from the ordinary beyond which an input is novel.
    Distance,
    /// The log-odds beyond which it gives this one of its two classes: that which is not idle, or the second.
    Odds(usize),
    /// The lead below which its answer is unsure.
    Lead,
}

impl Trained {
    /// The threshold of this classifier, if it gives classes or novelty.
    pub(crate) fn cut(&self) -> Option<(Cut, Score)> {
        let model = self.model();
        let vote = model.vote();
        let (cut, bits) = match vote.head {
            _ if self.is_detector() => return None,
            Head::Number(_) | Head::Outputs => return None,
            Head::Novelty(..) => {
                let first = vote.own_state().or(vote.learnt_states().next());
                (Cut::Distance, first?.threshold as i32)
            }
            Head::Classes if vote.shape.classes == 2 => {
                let class = 1 - model.trigger().ok()?.idle.map_or(0, |it| usize::from(it.0));
                let offset = |class| vote.offsets().nth(class).unwrap_or(0);
                (Cut::Odds(class), offset(1 - class) - offset(class))
            }
            Head::Classes => (Cut::Lead, vote.stored.policy.unsure_below as i32),
        };
        Some((cut, Score::from_bits(bits)))
    }

    /// This classifier with another `threshold`, and no signature.
    pub(crate) fn with_cut(&self, threshold: Score) -> Result<Self> {
        let (model, bits) = (self.model(), threshold.to_bits());
        let Some((cut, old)) = self.cut() else {
            let only_for = "models that give classes, novelty or boxes";
            return Err(OptionFault::Unused {
                options: vec!["threshold"],
                only_for,
            }
            .into());
        };
        let least = if matches!(cut, Cut::Odds(_)) {
            -MAX_OFFSET
        } else {
            0
        };
        let expected = format_args!("from {} to 4095 for this model", Score::from_bits(least));
        OptionFault::check(
            (least..=MAX_DISTANCE as i32).contains(&bits),
            "threshold",
            expected,
        )?;
        let (mut vote, mut offsets) = (model.vote().stored, [[0; 4]; 2]);
        let sections = Sections::of(self)?;
        match (cut, model.vote().head) {
            (_, Head::Novelty(..)) if model.vote().own_state().is_none() => {
                let learnt = moved(model.vote(), bits - old.to_bits());
                return sections.with(tag::LEARNT, learnt).finish();
            }
            (_, Head::Novelty(_, boxes)) => {
                return sections
                    .with(tag::NOVELTY, write::novelty_beyond(boxes, bits as u32))
                    .finish();
            }
            (Cut::Odds(class), _) => {
                offsets[1 - class] = bits.to_le_bytes();
                vote.offsets = offsets.as_flattened();
            }
            _ => vote.policy.unsure_below = bits as u32,
        }
        sections.with(tag::VOTE, write::record(&vote)).finish()
    }
}

/// What a device has learnt afresh for `vote`, with each state's threshold higher `by` so much.
fn moved(vote: &Vote<'_>, by: i32) -> Vec<u8> {
    let (own, mut learnt) = (vote.boxes().map_or(0, |it| it.threshold), vec![1]);
    for state in vote.learnt_states() {
        let above = state.threshold as i32 + by - own as i32;
        learnt.extend(state_header(above, state.each().count() as u16));
        learnt.extend(state.each().flatten());
    }
    learnt
}
