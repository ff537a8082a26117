//! One run of training, in three steps so that the middle one can be shared out:
//! prepare, learn the independent members, and finish.

use super::options::{Method, Options, SLOT_BYTES};
use super::plan::{KNOTS, Plan, network_bytes};
use super::threshold::Threshold;
use super::{Outcome, validation};
use crate::dataset::Dataset;
use crate::learn::bagging::{Bag, Member};
use crate::learn::random::Random;
use crate::learn::rule::{Coverage, Rule};
use crate::learn::selection::{self, Chosen};
use crate::learn::{adaboost_mg, globoost, split};
use crate::progress::Progress;
use crate::quantize::encoding::{self, Encoded};
use crate::quantize::file::Sections;
use crate::quantize::gate::FloatTwin;
use crate::quantize::network::{ONE, Quantized};
use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, ops::Range};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::{NoRule, Policy, Shape, UNIT_GAIN};
use tinyvote_format::{Provenance, limits, write};

/// Folds of the inner validation.
pub const INNER_FOLDS: usize = 5;
/// Rules are chosen and ordered on at most this many rows.
const JUDGING_ROWS: usize = 20_000;
/// Room for the length prefixes to grow.
const SLACK: usize = 6;

/// Rules, each with the alpha of its round, and networks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Members {
    pub rules: Vec<(Rule, f64)>,
    pub networks: Vec<Member>,
}

/// Everything that follows from the table and the options alone.
pub struct Job<'a> {
    pub options: &'a Options,
    /// The rows to learn from.
    pub data: Cow<'a, Dataset>,
    pub encoded: Encoded,
    pub plan: Plan,
    pub class_weights: Option<Vec<f32>>,
    /// Each row's inner fold.
    pub folds: Vec<usize>,
    threshold: Option<Threshold>,
    sections: Sections,
    max_bytes: usize,
}

impl<'a> Job<'a> {
    /// Fits the encoding and makes the plan. `extra` is further sections for the file.
    pub fn prepare(all: &'a Dataset, options: &'a Options, extra: Sections) -> Result<Self> {
        all.check()?;
        let classes = all.schema.classes.len();
        options.check(classes)?;
        let (data, threshold) = Threshold::hold_out(all, options)?;
        let class_weights = options.class_weights(&data)?;
        let max_bytes = options.max_bytes.unwrap_or(SLOT_BYTES);

        let described = describe(all, options, extra);
        let offsets = vec![
            1;
            if class_weights.is_some() || threshold.is_some() {
                classes
            } else {
                0
            }
        ];
        let empty_vote = write::Vote {
            offsets,
            ..write::Vote::default()
        }
        .to_bytes(Shape::default());
        let size = |columns: &[u8]| {
            described
                .clone()
                .with(tag::COLUMNS, columns.to_vec())
                .with(tag::VOTE, empty_vote.clone())
                .size()
        };
        // Knots beyond the two that a column needs get a share of what the vote could have had.
        let plainest = encoding::fit(&data, 2);
        let shape = encoding::shape(&plainest, classes)?;
        let fixed = options.hidden.or(options.bags).map_or(0, |_| {
            options.bags.unwrap_or(1) * network_bytes(shape, options.hidden.unwrap_or(1))
        });
        let spare = max_bytes.saturating_sub(size(&plainest) + fixed + 512) * 3 / 20;
        let richer = KNOTS
            .iter()
            .map(|&most| encoding::fit(&data, most))
            .find(|columns| columns.len() <= plainest.len() + spare);
        let columns = richer.unwrap_or(plainest);

        ensure!(
            shape.features > 0,
            "every column is constant or empty, so there is nothing to learn from"
        );

        let plan = Plan::new(
            options,
            shape,
            data.row_count(),
            max_bytes.saturating_sub(size(&columns) + SLACK),
        );
        let network_bytes = plan.bags * network_bytes(shape, plan.network.hidden);
        // Too large by far is known before any training; the last bytes are settled in `finish`.
        if network_bytes > max_bytes {
            return Err(too_small(
                max_bytes,
                size(&columns) + network_bytes + prefix_growth(empty_vote.len(), network_bytes),
            ));
        }
        let random = &mut Random::new(options.seed, "inner folds", 0);
        let folds = split::stratified(&data.labels, data.groups.as_deref(), INNER_FOLDS, random);
        let encoded = Encoded::new(&columns, shape, &data);
        let sections = described.with(tag::COLUMNS, columns);
        Ok(Self {
            options,
            data,
            encoded,
            plan,
            class_weights,
            folds,
            threshold,
            sections,
            max_bytes,
        })
    }

    /// Part `index` of `count` of the members. The parts, end to end, are the whole.
    pub fn learn(&self, index: usize, count: usize, progress: &dyn Progress) -> Members {
        let part = |all: usize| all * index / count..all * (index + 1) / count;
        let (bags, rounds) = (part(self.plan.bags), part(self.plan.rounds));
        let stage = match (bags.is_empty(), rounds.is_empty()) {
            (true, _) => "growing rules",
            (_, true) => "training networks",
            _ => "learning rules and networks",
        };
        progress.begin(stage, bags.len() + rounds.len());
        let (rules, networks) = rayon::join(
            || self.rules(&self.encoded.alive, rounds, progress),
            || self.networks(bags, progress),
        );
        Members { rules, networks }
    }

    fn networks(&self, bags: Range<usize>, progress: &dyn Progress) -> Vec<Member> {
        // Showing a rare class its full weight would swamp an epoch; the offsets do the rest.
        let weights = self
            .class_weights
            .clone()
            .unwrap_or_else(|| vec![1.0; self.encoded.shape.classes]);
        let lightest = weights.iter().copied().fold(f32::MAX, f32::min);
        let repeats: Vec<f32> = weights
            .iter()
            .map(|weight| (weight / lightest).sqrt().min(10.0))
            .collect();
        let bootstraps = self.options.method == Method::Mlp && self.plan.bags > 1;
        let bag = Bag {
            examples: &self.encoded,
            labels: &self.data.labels,
            groups: self.data.groups.as_deref(),
            repeats: &repeats,
            settings: &self.plan.network,
            folds: (!bootstraps).then_some(&self.folds),
            seed: self.options.seed,
        };

        bags.into_par_iter()
            .map(|index| bag.member(index))
            .inspect(|_| progress.step())
            .collect()
    }

    /// The rules of `rounds`, from the rows `training`.
    pub fn rules(
        &self,
        training: &[usize],
        rounds: Range<usize>,
        progress: &dyn Progress,
    ) -> Vec<(Rule, f64)> {
        let (rows, seed) = (self.encoded.rows(), self.options.seed);
        if rounds.is_empty() {
            Vec::new()
        } else if self.options.method != Method::Globoost {
            adaboost_mg::boost(rows, training, rounds.len(), seed, progress)
        } else {
            globoost::grow(rows, training, rounds, seed, progress)
                .into_iter()
                .map(|rule| (rule, 1.0))
                .collect()
        }
    }

    /// Weighs `rules` on the rows `training`, and keeps the best `bytes` of them.
    pub fn choose(&self, rules: Vec<(Rule, f64)>, training: &[usize], bytes: usize) -> Chosen {
        let (rows, random) = (
            self.encoded.rows(),
            &mut Random::new(self.options.seed, "judging", 0),
        );
        let coverage = Coverage::new(rows, &globoost::draw(rows, training, JUDGING_ROWS, random));
        selection::choose(
            &globoost::weigh(rules, self.plan.weights, &coverage),
            &coverage,
            bytes,
            self.encoded.shape.is_wide(),
        )
    }

    /// The model with `vote`.
    pub fn sections(&self, vote: &write::Vote) -> Sections {
        self.sections
            .clone()
            .with(tag::VOTE, vote.to_bytes(self.encoded.shape))
    }

    /// The vote of `chosen` alone, whose evidence is the logarithm of its votes.
    pub fn rule_vote(&self, chosen: Chosen, no_rule: NoRule) -> write::Vote {
        let sizes = self.data.class_sizes();
        let tie_class = (0..sizes.len())
            .rev()
            .max_by_key(|&class| sizes[class])
            .unwrap_or(0) as u16;

        let policy = Policy {
            rule_prior: chosen.typical_weight.into(),
            no_rule,
            tie_class,
            ..Policy::default()
        };
        write::Vote {
            policy,
            rules: chosen.rules,
            ..write::Vote::default()
        }
    }

    /// Chooses among `members`, mixes them, quantizes, sets the threshold and checks the result.
    pub fn finish(&self, members: Members, progress: &dyn Progress) -> Result<Outcome> {
        let no_rule = if members.networks.is_empty() {
            NoRule::Nearest
        } else {
            NoRule::Abstain
        };
        let chosen = self.choose(members.rules, &self.encoded.alive, self.plan.rule_bytes);
        let mut vote = self.rule_vote(chosen, no_rule);
        if !members.networks.is_empty()
            || self.class_weights.is_some()
            || self.options.unsure_below.is_some()
        {
            let mix = validation::mix(self, &members.networks, no_rule, progress)?;
            [vote.policy.network_gain, vote.policy.rule_gain] = mix
                .gains
                .map(|gain| ((gain * f64::from(UNIT_GAIN)).round() as u16).max(8));
            vote.offsets = mix
                .offsets
                .iter()
                .map(|offset| (offset * ONE).round() as i32)
                .collect();
        }
        if let Some(p) = self.options.unsure_below {
            vote.policy.unsure_below = (libm::log(p / (1.0 - p)) * ONE).ceil() as u32;
        }
        let (mut quantized, scale) = (Quantized::default(), self.encoded.scale());
        let networks: Vec<_> = members
            .networks
            .into_iter()
            .map(|member| member.network)
            .collect();
        networks
            .iter()
            .for_each(|network| quantized.add_network(network, scale));
        vote.layers = quantized.layers;

        self.trim(&mut vote)?;
        let threshold = self
            .threshold
            .as_ref()
            .map(|threshold| threshold.set(&mut vote, self))
            .transpose()?;
        let model = self.sections(&vote).finish()?;
        let mut twin = None;
        if !networks.is_empty() {
            vote.policy.network_gain = 0;
            let floats = FloatTwin {
                networks,
                step: scale.step,
                zeros: scale.zeros.to_vec(),
                clipped: quantized.clipped,
            };
            twin = Some((floats, self.sections(&vote).finish()?));
        }
        let mut outcome = Outcome {
            model,
            quantization: None,
            threshold,
            twin,
        };
        outcome.quantization = outcome.compare(&self.data)?;
        if let Some(comparison) = outcome.quantization.filter(|_| !self.options.force) {
            comparison.check()?;
        }
        Ok(outcome)
    }

    /// Drops the least useful rules until the file fits.
    fn trim(&self, vote: &mut write::Vote) -> Result<()> {
        let shape = self.encoded.shape;
        loop {
            let mut sized = vote.clone();
            if self.threshold.is_some() {
                sized.offsets = vec![1; shape.classes];
            }
            let size = self.sections(&sized).size();
            let Some(mut excess) = size.checked_sub(self.max_bytes + 1) else {
                return Ok(());
            };
            let least = usize::from(vote.layers.is_empty());
            if vote.rules.len() <= least {
                bail!(too_small(self.max_bytes, size));
            }
            while vote.rules.len() > least
                && let Some(rule) = vote.rules.pop()
                && let Some(left) =
                    excess.checked_sub(2 * write::Rule::size(rule.tests.len(), shape.is_wide()))
            {
                excess = left;
            }
        }
    }
}

/// The names and provenance of the model.
fn describe(data: &Dataset, options: &Options, extra: Sections) -> Sections {
    let schema = &data.schema;
    let columns = schema.columns.iter().flat_map(|column| {
        [&column.name]
            .into_iter()
            .chain(column.categories.iter().flatten())
    });
    let names = write::names(
        &schema.label,
        schema.classes.iter().map(String::as_str),
        columns.map(String::as_str),
    );
    let method = options.method.name();
    let mut provenance = Provenance::default();
    (provenance.method, provenance.terms) = (&method, options.terms.as_deref().unwrap_or_default());
    (provenance.seed, provenance.examples, provenance.data_hash) =
        (options.seed, data.row_count() as u32, data.hash());
    extra.with(tag::NAMES, names).with_provenance(provenance)
}

/// How much the two length prefixes around the networks grow, in a vote of `empty` bytes.
fn prefix_growth(empty: usize, networks: usize) -> usize {
    let prefix = |length: usize| write::record(&length).len();
    let inner = prefix(networks) - 1;
    inner + prefix(empty + inner + networks) - prefix(empty)
}

fn too_small(max_bytes: usize, smallest: usize) -> anyhow::Error {
    if smallest > limits::MODEL_BYTES {
        anyhow::anyhow!(
            "these options need {smallest} bytes, and a model may have {}",
            limits::MODEL_BYTES
        )
    } else {
        anyhow::anyhow!(
            "nothing fits in {max_bytes} bytes; the smallest model with these options needs --max-bytes {smallest}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples;

    #[test]
    fn an_outlier_weight_fails_the_gate_unless_forced() {
        // Huge opposite weights on two equal columns cancel in floats, and round the rest to zero.
        let (mut data, _) = samples::table().unwrap();
        let width = data.schema.columns.len();
        data.cells.chunks_mut(width).for_each(|row| row[1] = row[0]);
        let finish = |outlier: f32, force: bool| {
            let options = Options {
                method: Method::Mlp,
                hidden: Some(8),
                force,
                ..Options::default()
            };
            let job = Job::prepare(&data, &options, Sections::default())?;
            let mut members = job.learn(0, 1, &());
            let weights = members.networks[0].network.values_mut();
            for (weight, change) in weights.zip([[outlier; 8], [-outlier; 8]].as_flattened()) {
                *weight += change;
            }
            job.finish(members, &())
        };
        assert!(finish(0.0, false).is_ok());
        let refusal = finish(1000.0, false).unwrap_err().to_string();
        assert!(refusal.contains("--force"), "{refusal}");
        let forced = finish(1000.0, true).unwrap().quantization.unwrap();
        assert!(forced.integer_wrong > 5 * forced.float_wrong, "{forced}");
    }
}
