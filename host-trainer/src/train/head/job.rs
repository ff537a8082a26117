//! One run of training, in three steps so that the middle one can be shared out:
//! prepare, learn the independent members, and finish. The last is in `finish.rs`.

use super::describe::{describe, max_bytes, too_small};
use super::novelty;
use super::plan::{INNER_FOLDS, KNOTS, Plan, network_bytes};
use super::threshold::Threshold;
use crate::train::options::{Method, Options};

use crate::base::progress::Progress;
use crate::data::{Dataset, FrontEnd, Task};
use crate::learn::random::Random;
use crate::learn::rules::rule::{Coverage, Rule};
use crate::learn::rules::selection::{self, Chosen};
use crate::learn::rules::{adaboost_mg, globoost};
use crate::learn::split;
use crate::learn::vmse::bagging::{Bag, Member};
use crate::model::quantize::encoding::{self, Encoded};
use crate::model::quantize::{knots, network::ONE};
use crate::model::sections::Sections;

use crate::base::error::{Result, TrainFault};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, ops::Range};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::{NoRule, Policy, Shape};
use tinyvote_format::write;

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
    pub threshold: Option<Threshold>,
    /// The rows that are worth one independent example: for a signal, the windows of a recording.
    pub alike: f64,
    sections: Sections,
    /// The budget without that of the boxes for "none of these", which is the next.
    pub max_bytes: usize,
    pub guard_bytes: usize,
}

impl<'a> Job<'a> {
    /// Fits the encoding and makes the plan.
    pub fn prepare(all: &'a Dataset, options: &'a Options, front_end: &FrontEnd) -> Result<Self> {
        all.check()?;
        let classes = all.schema.classes.len();
        options.check(&all.schema)?;
        let (data, threshold) = Threshold::hold_out(all, options)?;
        let class_weights = options.class_weights(&data)?;
        let is_number = all.schema.task == Task::Number;
        let alike = match (front_end, &data.groups) {
            (FrontEnd::Signal(_), Some(groups)) => {
                groups.len() as f64 / split::units(groups.len(), Some(groups)).len() as f64
            }
            _ => 1.0,
        };
        let fit = |most: usize| match options.none_of_these {
            Some(_) => encoding::widened(&encoding::fit(&data, most)),
            None => encoding::fit(&data, most),
        };
        let plainest = fit(2);
        let shape = encoding::shape(&plainest, classes)?;
        let all_bytes = max_bytes(&all.schema, options, front_end);
        let trunk_bytes = front_end.trunk().map_or(0, |trunk| trunk.section().len());
        let guard_bytes = (options.none_of_these).map_or(0, |_| {
            novelty::share_of(all_bytes.saturating_sub(trunk_bytes), shape)
        });
        let max_bytes = all_bytes.saturating_sub(guard_bytes);

        let mut described = describe(all, options, front_end.into());
        if is_number {
            let (centre, deviation) = knots::moments(&data.values);
            described = described.with(tag::NUMBER, write::number(centre, deviation / ONE as f32));
        }
        let offsets = vec![
            1;
            if class_weights.is_some() || threshold.is_some() || is_number {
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
        let fixed = options.hidden.or(options.bags).map_or(0, |_| {
            options.bags.unwrap_or(1) * network_bytes(shape, options.hidden.unwrap_or(1))
        });
        let spare = max_bytes.saturating_sub(size(&plainest) + fixed + 512) * 3 / 20;
        let richer = KNOTS
            .iter()
            .map(|&most| fit(most))
            .find(|columns| columns.len() <= plainest.len() + spare);
        let columns = richer.unwrap_or(plainest);

        if shape.features == 0 {
            Err(TrainFault::Constant)?;
        }

        let plan = Plan::new(
            options,
            (shape, is_number),
            data.row_count(),
            max_bytes.saturating_sub(size(&columns) + SLACK),
        );
        let network_bytes = plan.bags * network_bytes(shape, plan.network.hidden);
        // Too large by far is known before any training; the last bytes are settled in `finish`.
        if network_bytes > max_bytes {
            return Err(too_small(
                all_bytes,
                guard_bytes
                    + size(&columns)
                    + network_bytes
                    + prefix_growth(empty_vote.len(), network_bytes),
            ));
        }
        let random = &mut Random::new(options.seed, "inner folds", 0);
        let folds = split::stratified(&data.labels, data.groups.as_deref(), INNER_FOLDS, random);
        let encoded = Encoded::new(&columns, shape, &data);
        let sections = described.with(tag::COLUMNS, columns);
        Ok(Self {
            options,
            alike,
            data,
            encoded,
            plan,
            class_weights,
            folds,
            threshold,
            sections,
            max_bytes,
            guard_bytes,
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

    pub(super) fn networks(&self, bags: Range<usize>, progress: &dyn Progress) -> Vec<Member> {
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
            .map(|index| bag.member(index, progress))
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
}

/// How much the two length prefixes around the networks grow, in a vote of `empty` bytes.
fn prefix_growth(empty: usize, networks: usize) -> usize {
    let prefix = |length: usize| write::record(&length).len();
    let inner = prefix(networks) - 1;
    inner + prefix(empty + inner + networks) - prefix(empty)
}
