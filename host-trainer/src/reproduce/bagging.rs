//! Section 3 of the VMSE paper: bagged 15-6-1 networks on the credit table.
//!
//! The paper bootstraps before it cuts folds, so copies of a test row are among the training
//! rows, and it stops training on the test fold. That protocol runs here beside a clean one.

use super::crx;
use super::estimate::{Runs, mean};
use super::findings::{Findings, series};
use super::outputs::Outputs;
use super::protocol::{self, Protocol, unusable};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::Dataset;
use crate::learn::vmse::bagging::Bag;
use crate::learn::vmse::{self, Settings};
use crate::learn::{random::Random, split::Split, split::Splitter};
use rayon::prelude::*;

const FOLDS: usize = 10;
const COSTS: [(&str, f32); 3] = [("MSE", 0.0), ("VMSE 1", 1.0), ("VMSE 10", 10.0)];
/// The paper finds that more bags than this add little.
const ENOUGH: usize = 10;
/// "Little", in points of error.
const LITTLE: f64 = 0.5;

/// A trained network's output for every row of the table, and the rows that test it.
struct Member {
    outputs: Vec<f64>,
    test: Vec<usize>,
}

/// A way to train the member of a fold and a bag.
#[derive(Clone, Copy)]
enum Way {
    Leaky,
    Clean,
}

/// One cross-validation.
struct Run<'a> {
    data: &'a Dataset,
    settings: Settings,
    seed: u64,
}

impl Run<'_> {
    /// Bootstraps the whole table, cuts the copy into blocks, and stops on the block that tests.
    fn leaky(&self, fold: usize, bag: usize) -> Result<Member, String> {
        let rows = self.data.row_count();
        let inputs = crx::encode(self.data, &Vec::from_iter(0..rows))?;
        let (training, test) = leaky_split(rows, fold, &mut Random::new(self.seed, "copy", bag));
        let random = &mut Random::new(self.seed, "leaky", fold + FOLDS * bag);
        let network = vmse::train(&inputs, &training, &test, &self.settings, random, &());
        Ok(Member {
            outputs: inputs.through(&network),
            test,
        })
    }

    /// Sets the fold aside, bootstraps the rest, and stops on the rows that were not drawn.
    fn clean(&self, fold: usize, bag: usize) -> Result<Member, String> {
        let random = &mut Random::new(self.seed, "folds", 0);
        let Split {
            training,
            held: test,
        } = Splitter::new(self.data).folds(FOLDS, random).apart(fold);
        let known = self.data.select(&training);
        let examples = crx::encode(&known, &Vec::from_iter(0..training.len()))?;
        let members = Bag {
            examples: &examples,
            labels: &examples.labels,
            splitter: &Splitter::new(&known),
            repeats: &[1.0; 2],
            settings: &self.settings,
            folds: None,
            seed: self.seed,
        };
        let network = members.member(fold + FOLDS * bag, &()).network;
        Ok(Member {
            outputs: crx::encode(self.data, &training)?.through(&network),
            test,
        })
    }

    /// The test outputs of the votes of 1 to `bags` networks, over all folds.
    fn votes(
        &self,
        way: Way,
        bags: usize,
        progress: &dyn Progress,
    ) -> Result<Vec<Outputs>, String> {
        let member = |index: usize| {
            let (fold, bag) = (index / bags, index % bags);
            match way {
                Way::Leaky => self.leaky(fold, bag),
                Way::Clean => self.clean(fold, bag),
            }
            .inspect(|_| progress.step())
        };
        let members: Vec<Member> = (0..FOLDS * bags)
            .into_par_iter()
            .map(member)
            .collect::<Result<_, _>>()?;
        let vote = |count: usize| {
            let voters = members.chunks(bags).map(|fold| &fold[..count]);
            let answers = voters.flat_map(|voters| {
                let output = move |row: usize| mean(voters.iter().map(|voter| voter.outputs[row]));
                let tested = voters.iter().flat_map(|voter| &voter.test);
                tested.map(move |&row| {
                    (
                        self.data.targets.classes().unwrap_or_default()[row],
                        output(row),
                    )
                })
            });
            answers.collect()
        };
        Ok((1..=bags).map(vote).collect())
    }
}

/// A bootstrap of `rows` rows without its block `fold`, and that block.
fn leaky_split(rows: usize, fold: usize, random: &mut Random) -> (Vec<usize>, Vec<usize>) {
    let mut copy = Vec::from_iter((0..rows).map(|_| random.below(rows)));
    let test = copy
        .drain(rows * fold / FOLDS..rows * (fold + 1) / FOLDS)
        .collect();
    (copy, test)
}

/// Runs the experiment under both protocols.
pub fn run(protocol: &Protocol<'_>, progress: &dyn Progress) -> Result<Findings> {
    let path = protocol.require("tables/uci/crx.arff")?;
    let data = &protocol::table(&path)?;
    crx::encode(data, &[]).map_err(|why| unusable(&path, why))?;
    if data.class_sizes().iter().any(|&size| size < FOLDS) {
        return Err(unusable(
            &path,
            format_args!("{FOLDS} folds need {FOLDS} rows of each class"),
        ));
    }
    let seeds = protocol.seeds(3, 10);
    let (bags, patience) = protocol.either((15, 20), (20, Settings::default().patience));
    let notes = [
        &format!(
            "15-6-1 networks on crx, {FOLDS} folds, up to {bags} bags, stopping after {patience} epochs without gain (the paper: 200)."
        ),
        "Leaky, as the paper: bootstrap before cutting folds, and stop on the test fold. This is not the error on new rows.",
        "Clean: cut folds first, bootstrap the training folds, and stop on the rows not drawn.",
        "The paper gives its results as curves only, so there are no published figures.",
    ];
    let mut findings = Findings::new(seeds.len(), notes.map(String::from).into());
    for way in [Way::Leaky, Way::Clean] {
        progress.begin(way.name(), COSTS.len() * seeds.len() * FOLDS * bags);
        let cost = |&(_, nu): &(&str, f32)| {
            let settings = Settings {
                hidden: 6,
                nu: vec![nu],
                patience,
                stop_on_mse: true,
                ..Settings::default()
            };
            let run = |&seed: &u64| {
                let settings = settings.clone();
                Run {
                    data,
                    settings,
                    seed,
                }
                .votes(way, bags, progress)
                .map_err(|why| unusable(&path, why))
            };
            seeds.iter().map(run).collect()
        };
        let results = Results(COSTS.iter().map(cost).collect::<Result<_>>()?);
        results.describe(way, bags, &mut findings);
    }
    Ok(findings)
}

impl Way {
    fn name(self) -> &'static str {
        match self {
            Self::Leaky => "Leaky protocol",
            Self::Clean => "Clean protocol",
        }
    }
}

/// Takes one figure from a vote's outputs.
type Figure = fn(&Outputs) -> f64;

/// What the paper plots against the number of bags, and the file for each protocol.
struct Measure {
    name: &'static str,
    of: Figure,
    plots: [&'static str; 2],
}

const MEASURES: [Measure; 4] = [
    Measure {
        name: "error, %",
        of: Outputs::error,
        plots: ["bagging-leaky-error", "bagging-clean-error"],
    },
    Measure {
        name: "MSE x 1000",
        of: |outputs| 1e3 * outputs.mse(),
        plots: ["bagging-leaky-mse", "bagging-clean-mse"],
    },
    Measure {
        name: "variance of class 1 x 1000",
        of: |outputs| 1e3 * outputs.variance(0),
        plots: ["bagging-leaky-variance-1", "bagging-clean-variance-1"],
    },
    Measure {
        name: "variance of class 2 x 1000",
        of: |outputs| 1e3 * outputs.variance(1),
        plots: ["bagging-leaky-variance-2", "bagging-clean-variance-2"],
    },
];

/// One protocol's test outputs, by cost, run and number of bags.
struct Results(Vec<Vec<Vec<Outputs>>>);

impl Results {
    fn runs(&self, of: Figure, cost: usize, bags: usize) -> Runs {
        self.0[cost].iter().map(|run| of(&run[bags - 1])).collect()
    }

    fn describe(&self, way: Way, most: usize, findings: &mut Findings) {
        let title = way.name();
        for (cost, (name, _)) in COSTS.iter().enumerate() {
            for bags in [1, ENOUGH, most] {
                let row = format!("{name}, bag of {bags}");
                for measure in &MEASURES {
                    let runs = self.runs(measure.of, cost, bags);
                    findings.figure([title, &row, measure.name], &runs, None);
                }
            }
        }
        for measure in &MEASURES {
            let line = |cost: usize| {
                let point = |bags| (bags as f64, self.runs(measure.of, cost, bags));
                series(COSTS[cost].0, (1..=most).map(point))
            };
            let (name, words) = (measure.plots[way as usize], [title, "bags", measure.name]);
            findings.plot(name, words, false, (0..COSTS.len()).map(line));
        }

        let error = |cost, bags| self.runs(Outputs::error, cost, bags);
        let mut claim = |claim: &str, measure: &str, runs: Runs, needs| {
            findings.claim([&format!("{title}: {claim}"), measure], &runs, needs, None);
        };
        let gained = format!("points gained by MSE from 1 bag to {ENOUGH}");
        claim(
            "bagging lowers the error",
            &gained,
            error(0, 1).less(&error(0, ENOUGH)),
            0.0,
        );
        claim(
            &format!("{ENOUGH} bags are enough"),
            &format!("lead of {ENOUGH} bags over {most} with MSE, points"),
            error(0, most).less(&error(0, ENOUGH)),
            -LITTLE,
        );
        let lowered: [(_, Figure); 3] = [
            ("error", Outputs::error),
            ("MSE", Outputs::mse),
            ("variance", |outputs| {
                outputs.variance(0) + outputs.variance(1)
            }),
        ];
        for (cost, (name, _)) in COSTS.iter().enumerate().skip(1) {
            for (what, of) in lowered {
                claim(
                    &format!("{name} lowers the {what}"),
                    &format!("% under the MSE cost's, with {most} bags"),
                    self.runs(of, 0, most)
                        .percent_less(&self.runs(of, cost, most)),
                    0.0,
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_split_trains_on_most_of_its_test_rows() {
        let (training, test) = leaky_split(6900, 3, &mut Random::new(0, "test", 0));
        assert_eq!((training.len(), test.len()), (6210, 690));
        let seen = test.iter().filter(|row| training.contains(row)).count();
        // A row escapes 0.9 n draws with probability exp(-0.9).
        assert!((seen as f64 / 690.0 - 0.593).abs() < 0.05);
    }
}
