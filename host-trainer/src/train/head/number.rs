//! The head for a number: networks and rules that add up, mixed on rows that they did not learn from.

use super::job::Job;
use super::outcome::Outcome;
use super::plan::INNER_FOLDS;
use crate::base::{error::Result, progress::Progress};
use crate::learn::layer::Layer;
use crate::learn::rules::additive::{self, STEP};
use crate::learn::vmse::{Examples, bagging::Member};
use crate::learn::{mix, random::Random, split};
use crate::measure::number::warning;
use crate::model::quantize::network::{ONE, Quantized};
use rayon::prelude::*;
use tinyvote_format::layout::vote::UNIT_GAIN;
use tinyvote_format::write;

/// The most rows of a fold that are looked at.
const MOST_ROWS: usize = 4000;

impl Job<'_> {
    /// Learns, mixes and quantizes a vote whose lead is the label's value.
    pub fn number(&self, progress: &dyn Progress) -> Result<Outcome> {
        let (bags, rounds) = (self.plan.bags, self.plan.rounds);
        progress.begin(
            "learning rules and networks",
            bags + (INNER_FOLDS + 1) * rounds,
        );
        let (members, (mut rules, mut by_rules)) = rayon::join(
            || self.networks(0..bags, progress),
            || self.added_rules(progress),
        );
        if !members.is_empty() {
            by_rules.retain(|&(row, _)| strangers(&members, row).next().is_some());
        }
        let opinion = |&(row, rules): &(usize, f32)| {
            (
                [self.by_networks(&members, row), rules].map(f64::from),
                f64::from(self.encoded.values[row]),
            )
        };
        let (mut gains, r2) = mix::least_squares(&Vec::from_iter(by_rules.iter().map(opinion)));
        if gains == [0.0; 2] {
            rules.truncate(1);
        } else if gains[1] == 0.0 {
            rules.clear();
        }
        gains = gains.map(|gain| gain * f64::from(UNIT_GAIN));

        let mut vote = write::Vote {
            rules,
            ..write::Vote::default()
        };
        vote.policy.network_gain = gains[0].round() as u16;
        vote.policy.rule_gain = (gains[1] * f64::from(STEP) * ONE).round() as u16;
        if let Some(layers) =
            side_by_side(&members).filter(|_| gains[0] > 0.0 || vote.rules.is_empty())
        {
            let mut quantized = Quantized::default();
            quantized.add_network(&layers, self.encoded.scale());
            vote.layers = quantized.layers;
        }
        self.trim(&mut vote)?;
        Ok(Outcome {
            held_out_r2: Some(r2),
            warnings: Vec::from_iter(warning(r2)),
            ..Outcome::of(self.hastened(self.sections(&vote).finish()?, &vote)?)
        })
    }

    /// As many rules as do best on the inner folds, and what stand-ins say of the rows of those.
    fn added_rules(&self, progress: &dyn Progress) -> (Vec<write::Rule>, Vec<(usize, f32)>) {
        let (rows, values) = (self.encoded.rows(), &self.encoded.values[..]);
        let boost = |fold: usize| {
            let (training, held) = split::apart(&self.folds, |other| other == fold);
            let random = &mut Random::new(self.options.seed, "added rules", fold);
            let limits = (self.plan.rounds, self.plan.rule_bytes);
            (
                additive::boost((rows, values), &training, limits, random, progress),
                random.sample(&held, MOST_ROWS),
            )
        };
        // The last leaves out no fold, and is the model's own.
        let mut folds: Vec<_> = (0..=INNER_FOLDS).into_par_iter().map(boost).collect();
        let mut own = folds.pop().unwrap_or_default().0;
        let held = folds
            .iter()
            .flat_map(|(rules, held)| held.iter().map(move |&row| (row, rules)));
        let held = Vec::from_iter(held);
        let (mut sums, mut best) = (vec![0.0; held.len()], (f32::MAX, 0, vec![0.0; held.len()]));
        for count in 1..=own.len() {
            let mut error = 0.0;
            for (sum, &(row, rules)) in sums.iter_mut().zip(&held) {
                *sum += rules
                    .get(count - 1)
                    .map_or(0.0, |rule| additive::added(rule, rows.row(row)));
                error += (*sum - values[row]) * (*sum - values[row]);
            }
            if error < best.0 {
                best = (error, count, sums.clone());
            }
        }
        own.truncate(best.1);
        (
            additive::merged(&own),
            held.iter().map(|&(row, _)| row).zip(best.2).collect(),
        )
    }

    /// The mean output for `row` of the networks that did not learn from it.
    fn by_networks(&self, members: &[Member], row: usize) -> f32 {
        let output = |member: &Member| {
            let mut pass = member.network.pass();
            self.encoded.input(row, pass.input());
            member.network.forward(&mut pass);
            pass.sums[0]
        };
        let outputs = Vec::from_iter(strangers(members, row).map(output));
        outputs.iter().sum::<f32>() / outputs.len().max(1) as f32
    }
}

fn strangers(members: &[Member], row: usize) -> impl Iterator<Item = &Member> {
    members
        .iter()
        .filter(move |member| member.left_out.binary_search(&row).is_ok())
}

/// One wide network whose output is the mean of theirs, if there are any `members`.
fn side_by_side(members: &[Member]) -> Option<[Layer; 2]> {
    let joined = |[mut hidden, mut output]: [Layer; 2], [more, other]: [Layer; 2]| {
        hidden.units.extend(more.units);
        output.units[0].weights.extend(&other.units[0].weights);
        output.units[0].bias += other.units[0].bias;
        [hidden, output]
    };
    let mut layers = members
        .iter()
        .map(|member| member.network.layers())
        .reduce(joined)?;
    let unit = &mut layers[1].units[0];
    (unit.weights.iter_mut().chain([&mut unit.bias]))
        .for_each(|value| *value /= members.len() as f32);
    Some(layers)
}
