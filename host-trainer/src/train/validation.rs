//! Gathers what networks and rules say about rows that they did not learn from, and mixes them.

use super::job::{INNER_FOLDS, Job};
use crate::learn::bagging::{self, Member};
use crate::learn::mix::{self, Mix, Opinion};
use crate::learn::random::Random;
use crate::learn::vmse::Examples;
use crate::progress::Progress;
use crate::quantize::network::ONE;
use anyhow::Result;
use rayon::prelude::*;
use tinyvote_format::layout::vote::NoRule;

/// This many validation rows settle two gains; more folds would only cost time.
const ENOUGH_ROWS: usize = 1500;
/// The most validation rows that are looked at.
const MOST_ROWS: usize = 20_000;

/// The mix for `networks` and the job's rules.
///
/// A network speaks of the rows that it left out. The model's own rules are right on every
/// training row by construction, so stand-ins are grown without each inner fold.
pub fn mix(
    job: &Job<'_>,
    networks: &[Member],
    no_rule: NoRule,
    progress: &dyn Progress,
) -> Result<Mix> {
    let (rows, classes) = (job.data.row_count(), job.encoded.shape.classes);
    let mut rule_evidence: Vec<Option<Vec<i32>>> =
        vec![(job.plan.rounds == 0).then(Vec::new); rows];
    if job.plan.rounds > 0 {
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
        let rounds = job.plan.rounds.div_ceil(2);
        progress.begin("validating rules", folds * rounds);
        let validate = |fold: usize| {
            let (held, training): (Vec<usize>, Vec<usize>) = job
                .encoded
                .alive
                .iter()
                .partition(|&&row| job.folds[row] == fold);
            if held.is_empty() || training.is_empty() {
                return Ok(Vec::new());
            }
            let chosen = job.choose(
                job.rules(&training, 0..rounds, progress),
                &training,
                job.plan.rule_bytes,
            );
            let stand_in = job.sections(&job.rule_vote(chosen, no_rule)).finish()?;
            let evidence = stand_in.evidence(&job.data.select(&held))?;
            Ok(held.into_iter().zip(evidence).collect())
        };
        let validated: Result<Vec<_>> = (0..folds).into_par_iter().map(validate).collect();
        for (row, evidence) in validated?.into_iter().flatten() {
            rule_evidence[row] = Some(evidence);
        }
    }
    let opinion = |&row: &usize| {
        let rules = rule_evidence[row].as_ref()?;
        let strangers = networks
            .iter()
            .filter(|member| member.left_out.binary_search(&row).is_ok());
        let odds = bagging::log_odds(strangers.map(|member| &member.network), |input| {
            job.encoded.input(row, input)
        });
        let of = |class: usize| {
            [
                odds.get(class).copied().unwrap_or(0.0),
                rules.get(class).map_or(0.0, |&bits| f64::from(bits) / ONE),
            ]
        };
        (networks.is_empty() || !odds.is_empty()).then(|| Opinion {
            evidence: (0..classes).map(of).collect(),
            label: job.encoded.label(row),
        })
    };
    let judged: Vec<usize> = (0..rows)
        .filter(|&row| rule_evidence[row].is_some())
        .collect();
    let judged = Random::new(job.options.seed, "validation", 0).sample(&judged, MOST_ROWS);
    let opinions: Vec<Opinion> = judged.par_iter().filter_map(opinion).collect();
    let start = match (networks.is_empty(), job.plan.rounds == 0) {
        (true, _) => [0.0, 1.0],
        (_, true) => [1.0, 0.0],
        _ => [0.7, 0.5],
    };
    Ok(mix::fit(
        &opinions,
        classes,
        start,
        job.class_weights.as_deref(),
    ))
}
