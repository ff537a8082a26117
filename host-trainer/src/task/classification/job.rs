//! One run of training, in three steps so that the middle one can be shared out:
//! prepare, learn the independent members, and finish. The last is in `finish.rs`.

use super::options::{Method, Options};
use super::threshold::HeldRows;
use crate::base::error::{Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::Dataset;
use crate::frontend::Fitted;
use crate::learn::random::Random;
use crate::learn::rules::globoost::{self, Weights};
use crate::learn::rules::rule::{Coverage, Rule};
use crate::learn::rules::{adaboost_mg, selection};
use crate::learn::vmse::bagging::Member;
use crate::task::anomaly::boundary;
use crate::task::{describe::describe, learner::Context, vote};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tinyvote_format::layout::vote::{NoRule, Policy};
use tinyvote_format::write;

/// Rules are chosen and ordered on at most this many rows.
const SELECTION_ROWS: usize = 20_000;
/// The rules to grow: the paper's, and beside networks two for each row, up to this many.
const ROUNDS: (usize, usize) = (1000, 3000);
/// Past so many bytes for each row, more rules slowed the vote without lowering its error: beside
/// networks, and for GloBoost alone. A small table still gets the third figure.
const USEFUL_BYTES: [usize; 3] = [24, 10, 6000];
/// The most that a rare class's rows are repeated, since more would swamp an epoch.
const MOST_REPEATS: f32 = 10.0;

/// Rules, each with the alpha of its round, and networks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Members {
    pub rules: Vec<(Rule, f64)>,
    pub networks: Vec<Member>,
}

/// Everything that follows from the rows and the options alone.
pub struct Job<'a> {
    pub vote: vote::Job<'a>,
    pub options: &'a Options,
    pub context: &'a Context<'a>,
    /// How the rules are weighed.
    pub weights: Weights,
    pub class_weights: Option<Vec<f32>>,
    pub threshold: Option<HeldRows>,
    /// The rows as the floats of a trained trunk make them.
    pub unrounded: Option<Dataset>,
}

impl<'a> Job<'a> {
    /// Fits the encoding and makes the plan.
    pub fn prepare(
        fitted: &'a Fitted<'_>,
        options: &'a Options,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let all = &*fitted.data;
        all.check()?;
        if all.class_sizes().iter().filter(|&&size| size > 0).count() < 2 {
            Err(TrainFault::OneClass)?;
        }
        let (data, threshold) = HeldRows::hold_out(all, options.threshold.as_ref(), context.seed)?;
        let (class_weights, rows) = (options.class_weights(&data)?, data.row_count());
        let rules = options.method.rules().cloned().unwrap_or_default();
        let (rounds, useful, weights) = match options.method {
            Method::Auto(..) => (
                (2 * rows).clamp(ROUNDS.0, ROUNDS.1),
                Some(USEFUL_BYTES[0]),
                Weights::Frequency,
            ),
            Method::Globoost(_) => (ROUNDS.0, Some(USEFUL_BYTES[1]), Weights::Frequency),
            Method::AdaboostMg(_) => (ROUNDS.0, None, Weights::Boosted),
            Method::Mlp(_) => (0, None, Weights::Frequency),
        };
        let recipe = vote::Recipe {
            classes: all.schema.classes.len(),
            networks: options.method.networks(),
            rows_factor: 1,
            rounds: rules.rounds.unwrap_or(rounds),
            useful_rule_bytes: (useful.filter(|_| !rules.all_rules))
                .map_or(usize::MAX, |each| (each * rows).max(USEFUL_BYTES[2])),
            has_offsets: class_weights.is_some() || threshold.is_some(),
            boxes: options.none_of_these.map(|_| boundary::share_of as _),
        };
        let method = fitted
            .trained
            .as_ref()
            .map_or(options.method.name(), |_| "cnn");
        let described = describe(all, &fitted.front_end, method, context);
        let unrounded = fitted.trained.as_ref().map(|trunk| match &threshold {
            Some(_) => trunk
                .unrounded
                .select(&super::threshold::split(all, context.seed).training),
            None => trunk.unrounded.clone(),
        });
        Ok(Self {
            vote: vote::Job::prepare(data, &fitted.front_end, described, &recipe, context)?,
            options,
            context,
            weights: rules.weights.unwrap_or(weights),
            class_weights,
            threshold,
            unrounded,
        })
    }

    /// Part `index` of `count` of the members. The parts, end to end, are the whole.
    pub fn learn(&self, index: usize, count: usize) -> Members {
        let (vote, progress) = (&self.vote, self.context.progress);
        let part = |all: usize| all * index / count..all * (index + 1) / count;
        let (bags, rounds) = (part(vote.plan.bags), part(vote.plan.rounds));
        let stage = match (bags.is_empty(), rounds.is_empty()) {
            (true, _) => "growing rules",
            (_, true) => "training networks",
            _ => "learning rules and networks",
        };
        progress.begin(stage, bags.len() + rounds.len());
        // A rare class is shown by the root of its weight; the offsets do the rest.
        let weights =
            (self.class_weights.clone()).unwrap_or_else(|| vec![1.0; vote.encoded.shape.classes]);
        let lightest = weights.iter().copied().fold(f32::MAX, f32::min);
        let repeats = Vec::from_iter(
            weights
                .iter()
                .map(|weight| (weight / lightest).sqrt().min(MOST_REPEATS)),
        );
        let (rules, networks) = rayon::join(
            || self.rules(&vote.encoded.alive, rounds, progress),
            || vote.networks(bags, &repeats, progress),
        );
        Members { rules, networks }
    }

    /// The rules of `rounds`, from the rows `training`.
    pub fn rules(
        &self,
        training: &[usize],
        rounds: Range<usize>,
        progress: &dyn Progress,
    ) -> Vec<(Rule, f64)> {
        let (rows, seed) = (self.vote.encoded.rows(), self.context.seed);
        match self.options.method {
            _ if rounds.is_empty() => Vec::new(),
            Method::Globoost(_) => {
                let rules = globoost::grow(rows, training, rounds, seed, progress);
                rules.into_iter().map(|rule| (rule, 1.0)).collect()
            }
            _ => adaboost_mg::boost(rows, training, rounds.len(), seed, progress),
        }
    }

    /// The vote of the best of `rules` alone, weighed on the rows `training`. Its evidence is the
    /// logarithm of their votes.
    pub fn rule_vote(
        &self,
        rules: Vec<(Rule, f64)>,
        training: &[usize],
        no_rule: NoRule,
    ) -> write::Vote {
        let (encoded, random) = (
            &self.vote.encoded,
            &mut Random::new(self.context.seed, "selection", 0),
        );
        let rows = encoded.rows();
        let coverage = Coverage::new(
            rows,
            &globoost::draw(rows, training, SELECTION_ROWS, random),
        );
        let weighed = globoost::weigh(rules, self.weights, &coverage);
        let chosen = selection::choose(
            &weighed,
            &coverage,
            self.vote.plan.rule_bytes,
            encoded.shape.is_wide(),
        );
        let sizes = self.vote.data.class_sizes();
        let policy = Policy {
            rule_prior: chosen.typical_weight.into(),
            no_rule,
            tie_class: (0..sizes.len())
                .rev()
                .max_by_key(|&class| sizes[class])
                .unwrap_or(0) as u16,
            ..Policy::default()
        };
        write::Vote {
            policy,
            rules: chosen.rules,
            ..write::Vote::default()
        }
    }
}
