//! The stages after the pre-filter.

use super::draft::Draft;
use super::grow::{Grower, Mining, Recipe};
use super::windows::WindowSet;
use crate::base::error::Result;
use crate::learn::rules::rule::{Coverage, Rows};
use crate::learn::rules::{globoost, selection};
use crate::task::detection::options::Verifier;
use tinyvote_firmware::Score;
use tinyvote_firmware::trainer::score_feature;
use tinyvote_format::layout::cascade::Source;
use tinyvote_format::layout::vote::{NoRule, Policy};
use tinyvote_format::limits::STAGES;
use tinyvote_format::write;

/// The least score of a hit of the wide network. It is low because a box sums its hits' margins.
const HIT: Score = Score::lit("-1.75");
/// The share of the validation windows that reach a rule vote which count as its hits.
const RULE_RECALL: f32 = 0.95;
/// And the share that each network before the vote keeps, which leaves the deciding to the rules.
const MEMBER_RECALL: f32 = 0.98;
/// A verifier is retrained on the windows to which it gives at least this score.
const NEAR_MISS: Score = Score::NEG_ONE;
/// The windows of each class that rules are learnt from, the rounds, and the bytes of rules kept.
const RULE_WINDOWS: usize = 3000;
const RULE_ROUNDS: usize = 600;
const RULE_BYTES: usize = 2500;

/// A larger window gets fewer neurons, so that the model still fits a 64 KiB slot.
fn width(grower: &Grower<'_>, neurons: usize) -> usize {
    let pixels = grower.objects.inputs(Source::Window).max(300);
    (neurons * 300 / pixels / 8 * 8).max(8)
}

/// The finished cascade: the stages of `grower`, a narrow network, and a wide one or else a rule vote.
pub(crate) fn add(mut grower: Grower<'_>, verifier: Verifier) -> Result<Draft> {
    let (narrow, medium) = ([width(&grower, 24)], [width(&grower, 48)]);
    let wide = [width(&grower, 96), 32];
    grower.mine(Mining::NARROW)?;
    grower.add_filter(
        Recipe::filter(Source::Window, &narrow, 12.0),
        &[0, 0, 0, 1],
        1.0,
    )?;
    grower.mine(Mining::VERIFIER)?;
    grower.draft.settings.revisit = grower.draft.stages.len() as u8 - 1;
    if verifier == Verifier::Globoost {
        while grower.draft.stages.len() < STAGES - 1 {
            add_mined(&mut grower, Recipe::verifier(&medium, 8.0), 1)?;
            grower.keep(MEMBER_RECALL, 1.0)?;
        }
        grower.mine(Mining::RULES)?;
        add_rules(&mut grower)?;
        grower.keep(RULE_RECALL, 1.0)?;
    } else {
        add_mined(&mut grower, Recipe::verifier(&wide, 12.0), 2)?;
        grower.draft.set_last_threshold(HIT);
    }
    Ok(grower.draft)
}

/// Appends a network, and `rounds` times trains it further with its own near misses added.
fn add_mined(grower: &mut Grower<'_>, recipe: Recipe<'_>, rounds: usize) -> Result<()> {
    let mut network = grower.new_network(recipe);
    let mut mix = vec![0, 0, 0, 1];
    grower.add_network(&mut network, recipe, &mix);
    for round in 0..rounds {
        grower.draft.set_last_threshold(NEAR_MISS);
        grower.mine(Mining::VERIFIER)?;
        grower.draft.stages.pop();
        mix.iter_mut().for_each(|back| *back += 1);
        mix.extend(if round == 0 { &[0, 0][..] } else { &[0] });
        grower.add_network(&mut network, recipe, &mix);
    }
    Ok(())
}

/// Appends a GloBoost vote over the scores of all earlier stages.
fn add_rules(grower: &mut Grower<'_>) -> Result<()> {
    let (mut operands, mut labels) = (Vec::new(), Vec::new());
    let classes: [&WindowSet; 2] = [
        &grower.negatives[grower.negatives.len() - 1],
        &grower.objects,
    ];
    for (label, windows) in (0..).zip(classes) {
        let stride = windows.len().div_ceil(RULE_WINDOWS);
        for scores in grower
            .draft
            .scores(&windows.filtered(|index| index % stride == 0)?, 0)?
        {
            let codes = scores
                .iter()
                .map(|&score| 127u8.wrapping_add_signed(score_feature(score)));
            operands.extend(codes.flat_map(|code| [code, 254 - code]));
            labels.push(label);
        }
    }
    let rows = Rows {
        operands: &operands,
        width: 2 * grower.draft.stages.len(),
        labels: &labels,
    };
    let all = Vec::from_iter(0..labels.len());
    grower.progress.begin("learning rules", RULE_ROUNDS);
    let rules = globoost::grow(
        rows,
        &all,
        0..RULE_ROUNDS,
        grower.views.seed,
        grower.progress,
    );
    let coverage = Coverage::new(rows, &all);
    let weighed = globoost::weigh(
        rules.into_iter().map(|rule| (rule, 1.0)),
        globoost::Weights::Coverage,
        &coverage,
    );
    let chosen = selection::choose(&weighed, &coverage, RULE_BYTES, false);
    let vote = write::Vote {
        policy: Policy {
            rule_prior: chosen.typical_weight.max(1).into(),
            no_rule: NoRule::Abstain,
            ..Policy::default()
        },
        rules: chosen.rules,
        ..write::Vote::default()
    };
    grower.draft.push(Source::Scores, &vote);
    Ok(())
}
