//! Gathers what networks and rules say about rows that they did not learn from, and mixes them.

use super::job::Job;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::learn::mix::{self, Mix, Opinion};
use crate::learn::random::Random;
use crate::learn::split::Split;
use crate::learn::vmse::Examples;
use crate::learn::vmse::bagging::{self, Member};
use crate::model::Trained;
use crate::model::quantize::network::ONE;
use crate::task::vote::INNER_FOLDS;
use crate::task::warning::{self, Confusion, FEW_ROWS, Warning};
use rayon::prelude::*;
use tinyvote_format::layout::vote::NoRule;

/// This many validation rows settle two gains; more folds would only cost time.
const ENOUGH_ROWS: usize = 1500;
/// The most validation rows that are looked at.
const MOST_ROWS: usize = 20_000;
/// A probe is not satisfied by fewer rows than this.
const FEWEST_ROWS: usize = 30;

/// The gains of networks and rules that most tables end up with, from which a mix starts.
const USUAL_GAINS: [f64; 2] = [0.7, 0.5];
/// A probe's rules are this many times fewer than the model's, down to this many a class.
const PROBE_THINNING: usize = 20;
const PROBE_RULES_A_CLASS: usize = 8;

/// The rows of inner fold `fold`, and a vote of `rounds` rules that were grown without them.
fn stand_in(
    job: &Job<'_>,
    fold: usize,
    rounds: usize,
    no_rule: NoRule,
    progress: &dyn Progress,
) -> Result<Option<(Vec<usize>, Trained)>> {
    let Split {
        mut training,
        mut held,
    } = job.vote.folds.apart(fold);
    for rows in [&mut training, &mut held] {
        rows.retain(|row| job.vote.encoded.alive.binary_search(row).is_ok());
    }
    if held.is_empty() || training.is_empty() {
        return Ok(None);
    }
    let vote = job.rule_vote(
        job.rules(&training, 0..rounds, progress),
        &training,
        no_rule,
    );
    Ok(Some((held, job.vote.sections(&vote).finish()?)))
}

/// Whether the job's rules do no better than guessing on new rows, where no mix has shown it.
/// Small stand-ins are tried on one fold after another, until they have shown skill on each class.
pub fn probe(job: &Job<'_>, rows_per_sample: f64) -> Result<Option<Warning>> {
    let classes = &job.vote.data.schema.classes;
    let rounds = (job.vote.plan.rounds / PROBE_THINNING).max(PROBE_RULES_A_CLASS * classes.len());
    let rounds = rounds.min(job.vote.plan.rounds);
    let (mut confusion, mut warning) = (vec![vec![0; classes.len()]; classes.len()], None);
    let (mut validated, sizes) = (0, job.vote.data.class_sizes());
    for fold in 0..INNER_FOLDS {
        let Some((held, stand_in)) = stand_in(job, fold, rounds, NoRule::Nearest, &())? else {
            continue;
        };
        let held = job
            .vote
            .data
            .select(&Random::new(job.context.seed, "probe", fold).sample(&held, MOST_ROWS));
        for (decision, label) in stand_in
            .decide(&held)?
            .iter()
            .zip(held.targets.strata(held.row_count()))
        {
            confusion[usize::from(label)][usize::from(decision.class.0)] += 1;
        }
        validated += held.row_count();
        warning = warning::guessing_among(&confusion, classes, rows_per_sample);
        let seen = |(answers, &size): (&Vec<usize>, &usize)| {
            size < FEW_ROWS || answers.iter().sum::<usize>() >= FEW_ROWS
        };
        if warning.is_none() && validated >= FEWEST_ROWS && confusion.iter().zip(&sizes).all(seen) {
            break;
        }
    }
    Ok(warning)
}

/// The mix for `networks` and the job's rules, and how it answers the validation rows.
///
/// A network speaks of the rows that it left out. The model's own rules are right on every
/// training row by construction, so stand-ins are grown without each inner fold.
pub fn mix(job: &Job<'_>, networks: &[Member], no_rule: NoRule) -> Result<(Mix, Confusion)> {
    let progress = job.context.progress;
    let (rows, classes) = (job.vote.data.row_count(), job.vote.encoded.shape.classes);
    let mut rule_evidence: Vec<Option<Vec<i32>>> =
        vec![(job.vote.plan.rounds == 0).then(Vec::new); rows];
    if job.vote.plan.rounds > 0 {
        let enough = if job.class_weights.is_some() {
            MOST_ROWS
        } else {
            ENOUGH_ROWS
        };
        let folds = (enough * INNER_FOLDS)
            .div_ceil(rows)
            .min(if networks.is_empty() {
                INNER_FOLDS
            } else {
                networks.len().min(INNER_FOLDS)
            });
        let rounds = job.vote.plan.rounds.div_ceil(2);
        progress.begin("validating rules", folds * rounds);
        let validate = |fold: usize| {
            let Some((held, stand_in)) = stand_in(job, fold, rounds, no_rule, progress)? else {
                return Ok(Vec::new());
            };
            let (_, evidence) = stand_in.weigh(&job.vote.data.select(&held))?;
            Ok(held.into_iter().zip(evidence).collect())
        };
        let validated: Result<Vec<_>> = (0..folds).into_par_iter().map(validate).collect();
        for (row, evidence) in validated?.into_iter().flatten() {
            rule_evidence[row] = Some(evidence);
        }
    }
    let opinion = |&row: &usize| {
        let rules = rule_evidence[row].as_ref()?;
        let odds = bagging::log_odds(bagging::out_of_bag(networks, row), |input| {
            job.vote.encoded.input(row, input)
        });
        let of = |class: usize| {
            [
                odds.get(class).copied().unwrap_or(0.0),
                rules.get(class).map_or(0.0, |&bits| f64::from(bits) / ONE),
            ]
        };
        (networks.is_empty() || !odds.is_empty()).then(|| Opinion {
            evidence: (0..classes).map(of).collect(),
            label: job.vote.encoded.label(row),
        })
    };
    let validated: Vec<usize> = (0..rows)
        .filter(|&row| rule_evidence[row].is_some())
        .collect();
    let validated = Random::new(job.context.seed, "validation", 0).sample(&validated, MOST_ROWS);
    let opinions: Vec<Opinion> = validated.par_iter().filter_map(opinion).collect();
    let start = match (networks.is_empty(), job.vote.plan.rounds == 0) {
        (true, _) => [0.0, 1.0],
        (_, true) => [1.0, 0.0],
        _ => USUAL_GAINS,
    };
    let mix = mix::fit(&opinions, classes, start, job.class_weights.as_deref());
    let mut confusion = vec![vec![0; classes]; classes];
    for opinion in &opinions {
        confusion[opinion.label][mix.answer(opinion)] += 1;
    }
    Ok((mix, confusion))
}
