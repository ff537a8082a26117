//! The head for a number: networks and rules that add up, mixed on rows that they did not learn from.

use super::options::Options;
use crate::base::error::{Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::Dataset;
use crate::frontend::Fitted;
use crate::learn::layer::Layer;
use crate::learn::rules::additive::{self, STEP};
use crate::learn::vmse::bagging::{Member, out_of_bag};
use crate::learn::vmse::{Examples, Network};
use crate::learn::{mix, random::Random, split::Split, split::Splitter};
use crate::model::Trained;
use crate::model::quantize::{knots::moments, network::ONE, network::Quantized};
use crate::task::describe::{describe, names};
use crate::task::learner::Context;
use crate::task::vote::{INNER_FOLDS, Job, Recipe};
use rayon::prelude::*;
use std::borrow::Cow;
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::UNIT_GAIN;
use tinyvote_format::write;

/// The most rows of a fold that are looked at.
const MOST_ROWS: usize = 4000;
/// A curve takes more units and rules than a boundary does, so each row counts this many times.
const ROWS_FACTOR: usize = 4;
/// The fewest and the most rules to grow, unless the user says.
const ROUNDS: (usize, usize) = (500, 3000);
/// What is chosen on the inner folds: where each of five networks stops, the rules, and two gains.
const CHOICES: f64 = 8.0;
/// What the file calls the two sides of its vote, whose difference is the number.
const SIDES: [&str; 2] = ["low", "high"];

/// The values of `data`, if there is anything to learn in them.
pub fn values(data: &Dataset) -> Result<&[f32], TrainFault> {
    let values = data
        .targets
        .values()
        .ok_or(TrainFault::OtherLabels("numbers"))?;
    let varies = values.iter().any(|&value| value != values[0]);
    varies.then_some(values).ok_or(TrainFault::OneValue)
}

/// The model, and the R2 of its parts on the rows that each did not learn from.
pub fn fit(
    fitted: &Fitted<'_>,
    options: &Options,
    context: &Context<'_>,
) -> Result<(Trained, f64)> {
    let data = &*fitted.data;
    let (centre, deviation) = moments(values(data)?);
    let method = fitted.trained.as_ref().map_or(options.method(), |_| "cnn");
    let described = describe(data, &fitted.front_end, method, context)
        .with(tag::NAMES, names(&data.schema, &SIDES))
        .with(tag::NUMBER, write::number(centre, deviation / ONE as f32));
    let recipe = Recipe {
        classes: SIDES.len(),
        networks: options.networks(),
        rows_factor: ROWS_FACTOR,
        rounds: (options.rounds())
            .unwrap_or((ROWS_FACTOR * data.row_count()).clamp(ROUNDS.0, ROUNDS.1)),
        useful_rule_bytes: usize::MAX,
        has_offsets: true,
        boxes: None,
    };
    Job::prepare(
        Cow::Borrowed(data),
        &fitted.front_end,
        described,
        &recipe,
        context,
    )?
    .regression(context.progress)
}

impl Job<'_> {
    /// Learns, mixes and quantizes a vote whose lead is the label's value.
    fn regression(&self, progress: &dyn Progress) -> Result<(Trained, f64)> {
        let (bags, rounds) = (self.plan.bags, self.plan.rounds);
        progress.begin(
            "learning rules and networks",
            bags + (INNER_FOLDS + 1) * rounds,
        );
        let (members, (mut rules, mut by_rules)) = rayon::join(
            || self.networks(0..bags, &[1.0], progress),
            || self.added_rules(progress),
        );
        if !members.is_empty() {
            by_rules.retain(|&(row, _)| out_of_bag(&members, row).next().is_some());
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
        // Akaike's correction, for the choices that were made on the very rows that gave this figure.
        let samples = self.data.row_count() as f64 / Splitter::new(&self.data).rows_per_sample();
        Ok((
            self.finish(&vote)?,
            1.0 - (1.0 - r2) * (1.0 + 2.0 * CHOICES / samples),
        ))
    }

    /// As many rules as do best on the inner folds, and what stand-ins say of the rows of those.
    fn added_rules(&self, progress: &dyn Progress) -> (Vec<write::Rule>, Vec<(usize, f32)>) {
        let (rows, values) = (self.encoded.rows(), &self.encoded.values[..]);
        let boost = |fold: usize| {
            let Split { training, held } = self.folds.apart(fold);
            let random = &mut Random::new(self.seed, "added rules", fold);
            let (rounds, bytes) = (self.plan.rounds, self.plan.rule_bytes);
            (
                additive::boost(rows, values, &training, rounds, bytes, random, progress),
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
        let output = |network: &Network| {
            let mut pass = network.pass();
            self.encoded.input(row, pass.input());
            network.forward(&mut pass);
            pass.sums[0]
        };
        let outputs = Vec::from_iter(out_of_bag(members, row).map(output));
        outputs.iter().sum::<f32>() / outputs.len().max(1) as f32
    }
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
