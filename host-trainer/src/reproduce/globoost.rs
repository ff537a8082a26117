//! Torre's comparison of GloBoost and AdaBoostMG on 20 UCI problems.

use super::estimate::{Runs, mean};
use super::findings::{Findings, series};
use super::protocol::{self, Protocol, unusable};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::{Dataset, FrontEnd};
use crate::frontend::Fitted;
use crate::task::classification::job::{Job, Members};
use crate::task::classification::{Method, Options, Rules, Weights};
use crate::task::{cross_validation::Folds, learner::Context};
use rayon::prelude::*;
use tinyvote_format::limits;

const PROBLEMS: &str = "audiology breast-cancer car cmc crx dermatology ecoli glass hepatitis \
    horse-colic house-votes-84 ionosphere iris pima promoters sonar tic-tac-toe vowel wine zoo";
const FOLDS: usize = 10;
/// Where the error is measured. Fewer rounds are the first rounds of the longest run.
const ROUNDS: [usize; 5] = [10, 30, 100, 300, 1000];
/// The places in [`ROUNDS`] of the two that the slides report.
const SHORT: usize = 2;
const LONG: usize = 4;
/// The slides' mean error for C4.5.
const C45: f64 = 16.18;
/// The slides call errors this far apart (13.21 and 12.71) equivalent.
const EQUIVALENT: f64 = 0.5;

/// A way to grow rules and to weigh them.
struct Variant {
    name: &'static str,
    is_boosted: bool,
    weights: Weights,
    /// The slides' errors at 100 and 1000 rounds.
    published: [Option<f64>; 2],
}

#[rustfmt::skip]
const VARIANTS: [Variant; 7] = {
    use Weights::*;
    const fn variant(name: &'static str, is_boosted: bool, weights: Weights, short: Option<f64>, long: f64) -> Variant {
        Variant { name, is_boosted, weights, published: [short, Some(long)] }
    }
    [
        variant("GloBoost, coverage",    false, Coverage,  Some(16.08), 13.18),
        variant("GloBoost, frequency",   false, Frequency, Some(15.76), 12.50),
        variant("GloBoost, uniform",     false, Uniform,   Some(15.90), 13.21),
        variant("AdaBoostMG",            true,  Boosted,   Some(15.57), 12.71),
        variant("AdaBoostMG, coverage",  true,  Coverage,  None,        13.74),
        variant("AdaBoostMG, frequency", true,  Frequency, None,        15.40),
        variant("AdaBoostMG, uniform",   true,  Uniform,   None,        14.51),
    ]
};
/// Places in [`VARIANTS`]. Those after `BOOSTED` reweigh its rules.
const FREQUENCY: usize = 1;
const BOOSTED: usize = 3;

/// Wrong answers for each of [`VARIANTS`] and [`ROUNDS`].
type Wrong = [[usize; ROUNDS.len()]; VARIANTS.len()];

/// Runs the experiment on those of the 20 problems that are in the folder.
pub fn run(protocol: &Protocol<'_>, progress: &dyn Progress) -> Result<Findings> {
    let (mut tables, mut absent) = (Vec::new(), Vec::new());
    for name in PROBLEMS.split(' ') {
        match protocol.find(&format!("tables/uci/{name}.arff")) {
            Some(path) => tables.push((name, protocol::table(&path)?)),
            None => absent.push(name),
        }
    }
    if tables.is_empty() {
        return Err(protocol.lacks("tables/uci/NAME.arff for any of the 20 problems"));
    }
    let seeds = protocol.seeds(4, 10);
    let mut notes = vec![format!(
        "{FOLDS}-fold cross-validation of the integer models on {} of the 20 problems, with every rule kept and new folds in each run. The slides make 10 runs.",
        tables.len()
    )];
    if !absent.is_empty() {
        notes.push(format!(
            "The published figures are means over all 20 and do not compare. Absent: {}.",
            absent.join(", ")
        ));
    }
    progress.begin("folds", tables.len() * seeds.len() * FOLDS);
    let mut results = Vec::new();
    for (name, data) in &tables {
        let runs = seeds.iter().map(|&seed| validate(data, seed, progress));
        let runs = runs.collect::<Result<_>>();
        results.push(Problem {
            name,
            rows: data.row_count(),
            runs: runs.map_err(|why| unusable(protocol.data, format_args!("in {name}: {why}")))?,
        });
    }
    Ok(describe(&results, Findings::new(seeds.len(), notes)))
}

/// The wrong answers in each fold of one cross-validation.
fn validate(data: &Dataset, seed: u64, progress: &dyn Progress) -> Result<Vec<Wrong>> {
    let folds = Folds::Stratified(FOLDS).of(data, seed)?;
    let fold = |fold| {
        let split = folds.apart(fold);
        score(
            data.select(&split.training),
            &data.select(&split.held),
            seed,
        )
        .inspect(|_| progress.step())
    };
    let folds: Vec<_> = (0..FOLDS).into_par_iter().map(fold).collect();
    folds.into_iter().collect()
}

/// Grows each method's rules once, and builds from them the model that `train` would for each
/// weighting and number of rounds.
fn score(training: Dataset, test: &Dataset, seed: u64) -> Result<Wrong> {
    let (mut wrong, fitted) = (Wrong::default(), Fitted::plain(training, FrontEnd::Columns));
    let context = Context {
        max_bytes: limits::MODEL_BYTES,
        seed,
        terms: "",
        epochs: None,
        force: false,
        warns: false,
        progress: &(),
    };
    for (is_boosted, method) in [
        (false, Method::Globoost as fn(Rules) -> Method),
        (true, Method::AdaboostMg),
    ] {
        let options = Options::from(method(Rules {
            rounds: Some(ROUNDS[LONG]),
            weights: None,
            all_rules: true,
        }));
        let mut job = Job::prepare(&fitted, &options, &context)?;
        let grown = job.learn(0, 1).rules;
        for (index, variant) in VARIANTS.iter().enumerate() {
            let wanted = |&at: &usize| {
                variant.is_boosted == is_boosted
                    && (index <= BOOSTED || [SHORT, LONG].contains(&at))
            };
            job.weights = variant.weights;
            for at in (0..ROUNDS.len()).filter(wanted) {
                let members = Members {
                    rules: grown[..ROUNDS[at]].to_vec(),
                    ..Members::default()
                };
                let decisions = job.finish(members, None)?.model.decide(test)?;
                let answers = decisions
                    .iter()
                    .zip(test.targets.classes().unwrap_or_default());
                wrong[index][at] = answers
                    .filter(|(said, truth)| said.class.0 != **truth)
                    .count();
            }
        }
    }
    Ok(wrong)
}

/// What the runs gave on one problem.
struct Problem {
    name: &'static str,
    rows: usize,
    /// For each run, its folds.
    runs: Vec<Vec<Wrong>>,
}

/// Each run's mean error over `problems`, in percent.
fn error(problems: &[Problem], variant: usize, at: usize) -> Runs {
    let of = |problem: &Problem, run: usize| {
        let wrong: usize = problem.runs[run].iter().map(|fold| fold[variant][at]).sum();
        100.0 * wrong as f64 / problem.rows as f64
    };
    (0..problems[0].runs.len())
        .map(|run| mean(problems.iter().map(|problem| of(problem, run))))
        .collect()
}

fn describe(problems: &[Problem], mut findings: Findings) -> Findings {
    let overall = |variant, at| error(problems, variant, at);
    for (index, variant) in VARIANTS.iter().enumerate() {
        for (at, published) in [SHORT, LONG].into_iter().zip(variant.published) {
            let column = format!("{} rounds", ROUNDS[at]);
            let place = ["Mean error, %", variant.name, &column];
            findings.figure(place, &overall(index, at), published);
        }
    }
    for problem in problems {
        for index in [FREQUENCY, BOOSTED] {
            let place = [
                "Error at 1000 rounds, %",
                problem.name,
                VARIANTS[index].name,
            ];
            findings.figure(
                place,
                &error(std::slice::from_ref(problem), index, LONG),
                None,
            );
        }
    }

    let slides = |variant: usize, at| VARIANTS[variant].published[usize::from(at == LONG)];
    let gap = |a: Option<f64>, b: Option<f64>| Some((100.0 * (a? - b?)).round() / 100.0);
    let boosted = overall(BOOSTED, LONG);
    findings.claim(
        ["AdaBoostMG beats C4.5", "points under the slides' C4.5"],
        &boosted.0.iter().map(|error| C45 - error).collect(),
        0.0,
        gap(Some(C45), slides(BOOSTED, LONG)),
    );
    for index in [BOOSTED, FREQUENCY] {
        let claim = format!("More rounds help ({})", VARIANTS[index].name);
        findings.claim(
            [&claim, "points gained from 100 to 1000"],
            &overall(index, SHORT).less(&overall(index, LONG)),
            0.0,
            gap(slides(index, SHORT), slides(index, LONG)),
        );
    }
    for (index, Variant { name, .. }) in VARIANTS.iter().enumerate() {
        let (claim, better, worse, needs) = match index {
            BOOSTED => continue,
            ..BOOSTED => (
                "Random rules do as well as boosted ones",
                index,
                BOOSTED,
                -EQUIVALENT,
            ),
            _ => (
                "Boosted rules do best with AdaBoost's weights",
                BOOSTED,
                index,
                0.0,
            ),
        };
        let measure = format!("lead over {}, points", VARIANTS[worse].name);
        findings.claim(
            [
                &if better == index {
                    format!("{claim} ({name})")
                } else {
                    claim.into()
                },
                &measure,
            ],
            &overall(worse, LONG).less(&overall(better, LONG)),
            needs,
            gap(slides(worse, LONG), slides(better, LONG)),
        );
    }

    let line = |index: usize| {
        let point = |at: usize| (ROUNDS[at] as f64, overall(index, at));
        series(VARIANTS[index].name, (0..ROUNDS.len()).map(point))
    };
    let words = ["Error against rounds", "rounds", "mean error, %"];
    findings.plot("globoost-rounds", words, true, (0..=BOOSTED).map(line));
    findings
}
