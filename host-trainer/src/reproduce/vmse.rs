//! Section 2 of the VMSE paper: a 300-8-1 face pre-filter, for a range of `nu`.

use super::Protocol;
use super::estimate::{Runs, mean};
use super::faces::Faces;
use super::findings::{Findings, series};
use super::outputs::Outputs;
use super::scenes::Scenes;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::learn::random::Random;
use crate::learn::vmse::{self, Settings};
use crate::report::plot::Series;
use rayon::prelude::*;

/// The values of `nu` that are tried beside those [`COMPARED`].
const FULL_NUS: [f32; 6] = [1e-4, 1e-3, 0.01, 0.1, 10.0, 100.0];
const SHORT_NUS: [f32; 3] = [0.1, 10.0, 100.0];
/// Plain MSE, the paper's choice, and a stronger one. These are compared in detail.
const COMPARED: [f32; 3] = [0.0, 1.0, 3.0];
const SCENES: &str = "faces/scenes/cmu_a/boxes.csv";
/// The percentages of the scenes' faces at which false alarms are counted. The paper names none.
const SCENE_DETECTIONS: [f64; 2] = [90.0, 95.0];
/// How much higher, in percent, an MSE may be and still count as "about the same".
const SAME_MSE: f64 = 10.0;

/// What one network gave.
struct Trial {
    nu: f32,
    training: Outputs,
    test: Outputs,
    /// False alarms in percent of the scenes' windows, at each of [`SCENE_DETECTIONS`].
    scenes: Option<[f64; 2]>,
}

type Measure = fn(&Trial) -> f64;

const MSE: Measure = |trial| 1e3 * trial.training.mse();
const FACE_VARIANCE: Measure = |trial| 1e3 * trial.training.variance(1);
const OTHER_VARIANCE: Measure = |trial| 1e3 * trial.training.variance(0);
const MARGIN: Measure = |trial| trial.training.margin(98.5);
const FALSE_ALARMS: Measure = |trial| trial.test.false_alarms(99.5);

/// Runs the experiment, on the protocol's values of `nu`  unless some are chosen.
pub fn run(protocol: &Protocol<'_>, progress: &dyn Progress) -> Result<Findings> {
    let chosen = protocol.nu;
    crate::task::vote::check_nu(chosen)?;
    progress.begin("cutting windows", 1);
    let Faces { windows, parts } = Faces::read(protocol)?;
    let scenes = protocol
        .find(SCENES)
        .map(|csv| Scenes::read(&csv))
        .transpose()?;
    let seeds = protocol.seeds(3, 50);
    let usual = protocol.either(&SHORT_NUS[..], &FULL_NUS);
    let mut nus = [
        &COMPARED[..],
        if chosen.is_empty() { usual } else { chosen },
    ]
    .concat();
    nus.sort_by(f32::total_cmp);
    nus.dedup();
    let patience = protocol.either(10, Settings::default().patience);

    let trial = |index: usize| {
        let nu = nus[index % nus.len()];
        let settings = Settings {
            nu: vec![nu],
            patience,
            ..Settings::default()
        };
        // Every `nu` of a run starts from the same weights, and sees the rows in the same order.
        let random = &mut Random::new(seeds[index / nus.len()], "pre-filter", 0);
        let network = vmse::train(&windows, &parts[0], &parts[1], &settings, random, &());
        let outputs = windows.through(&network);
        let of = |rows: &[usize]| {
            rows.iter()
                .map(|&row| (windows.labels[row], outputs[row]))
                .collect()
        };
        let scanned = scenes.as_ref().filter(|_| COMPARED.contains(&nu));
        let scanned = scanned.map(|scenes| scenes.outputs(&network));
        progress.step();
        Trial {
            nu,
            training: of(&parts[0]),
            test: of(&parts[2]),
            scenes: scanned.map(|scores| SCENE_DETECTIONS.map(|found| scores.false_alarms(found))),
        }
    };
    progress.begin("networks", seeds.len() * nus.len());
    let trials = (0..seeds.len() * nus.len()).into_par_iter().map(trial);
    let trials = Trials(trials.collect());

    let [training, validation, test] = parts.each_ref().map(|part| part.len() / 2);
    let notes = vec![
        format!(
            "300-8-1 networks on {training}, {validation} and {test} faces for training, validation and test, split by person, each with as many non-faces."
        ),
        format!(
            "Training stops after {patience} epochs without gain. The paper waits 200, makes 50 runs, and has other faces."
        ),
        match &scenes {
            Some(scenes) => format!(
                "From a scan of CMU set A: every window on its {} faces, and a random {} of the others.",
                scenes.faces.len(),
                scenes.others.len()
            ),
            None => format!("There is no {SCENES}, so the claim about CMU set A is not tested."),
        },
    ];
    let mut findings = Findings::new(seeds.len(), notes);
    trials.tabulate(&nus, &mut findings);
    trials.test_claims(&mut findings);
    if scenes.is_some() {
        trials.describe_scenes(&mut findings);
    }
    trials.plot(&nus, &mut findings);
    Ok(findings)
}

fn name(nu: f32) -> String {
    if nu == 0.0 {
        "MSE".into()
    } else {
        format!("nu = {nu}")
    }
}

/// Every network, run after run.
struct Trials(Vec<Trial>);

impl Trials {
    fn runs(&self, nu: f32, measure: impl Fn(&Trial) -> f64) -> Runs {
        self.0
            .iter()
            .filter(|trial| trial.nu == nu)
            .map(measure)
            .collect()
    }

    /// By how many percent `nu` lowers `measure`.
    fn cut(&self, nu: f32, measure: impl Fn(&Trial) -> f64) -> Runs {
        self.runs(0.0, &measure)
            .percent_less(&self.runs(nu, &measure))
    }

    fn tabulate(&self, nus: &[f32], findings: &mut Findings) {
        let (training, test) = ("Training set (MSE and variances x 1000)", "Test set, %");
        // What is published is for the first two of `COMPARED`.
        let columns: [(_, _, Measure, &[f64]); 6] = [
            (training, "MSE", MSE, &[]),
            (training, "variance, faces", FACE_VARIANCE, &[]),
            (training, "variance, non-faces", OTHER_VARIANCE, &[]),
            (training, "margin at 98.5%", MARGIN, &[0.12, 0.17]),
            (test, "error", |trial| trial.test.error(), &[]),
            (
                test,
                "false alarms at 99.5% detection",
                FALSE_ALARMS,
                &[8.0, 5.0],
            ),
        ];
        for columns in columns.chunk_by(|a, b| a.0 == b.0) {
            for &nu in nus {
                let place = COMPARED.iter().position(|&compared| compared == nu);
                for &(table, column, measure, published) in columns {
                    let published = place.and_then(|place| published.get(place).copied());
                    findings.figure(
                        [table, &name(nu), column],
                        &self.runs(nu, measure),
                        published,
                    );
                }
            }
        }
    }

    fn test_claims(&self, findings: &mut Findings) {
        for &nu in &COMPARED[1..] {
            let mut claim = |claim: &str, measure, runs: Runs, needs, published| {
                findings.claim(
                    [&format!("{} {claim}", name(nu)), measure],
                    &runs,
                    needs,
                    published,
                );
            };
            let (cut, under) = (|measure| self.cut(nu, measure), "% under the MSE cost's");
            claim(
                "lowers the variance on faces",
                under,
                cut(FACE_VARIANCE),
                0.0,
                Some(37.0),
            );
            claim(
                "lowers the variance on non-faces",
                under,
                cut(OTHER_VARIANCE),
                0.0,
                Some(37.0),
            );
            claim(
                "leaves the MSE about the same",
                under,
                cut(MSE),
                -SAME_MSE,
                None,
            );
            let gain = self.runs(nu, MARGIN).less(&self.runs(0.0, MARGIN));
            claim("widens the margin", "gain at 98.5%", gain, 0.0, Some(0.05));
            claim(
                "gives fewer false alarms on the test set",
                under,
                cut(FALSE_ALARMS),
                0.0,
                Some(37.0),
            );
        }
        let rise = self.runs(100.0, MSE).less(&self.runs(0.0, MSE));
        if !rise.0.is_empty() {
            findings.claim(
                ["nu = 100 is too much", "rise of the MSE x 1000"],
                &rise,
                0.0,
                None,
            );
        }
    }

    fn describe_scenes(&self, findings: &mut Findings) {
        for nu in COMPARED {
            for (index, found) in SCENE_DETECTIONS.iter().enumerate() {
                let alarms = |trial: &Trial| trial.scenes.map_or(f64::NAN, |alarms| alarms[index]);
                let column = format!("at {found}% of faces");
                let place = [
                    "False alarms on CMU set A, % of windows",
                    &name(nu),
                    &column,
                ];
                findings.figure(place, &self.runs(nu, alarms), None);
                if nu > 0.0 {
                    let claim = format!(
                        "{} gives fewer false alarms on CMU set A {column}",
                        name(nu)
                    );
                    findings.claim(
                        [&claim, "% under the MSE cost's"],
                        &self.cut(nu, alarms),
                        0.0,
                        Some(20.0),
                    );
                }
            }
        }
    }

    fn plot(&self, nus: &[f32], findings: &mut Findings) {
        let against_nu = [
            (
                "vmse-mse",
                "Mean squared error, training set",
                "MSE x 1000",
                MSE,
            ),
            (
                "vmse-variance-faces",
                "Variance on faces, training set",
                "variance x 1000",
                FACE_VARIANCE,
            ),
            (
                "vmse-variance-non-faces",
                "Variance on non-faces, training set",
                "variance x 1000",
                OTHER_VARIANCE,
            ),
            (
                "vmse-false-alarms",
                "False alarms at 99.5% detection, test set",
                "false alarms, %",
                FALSE_ALARMS,
            ),
        ];
        for (file, title, y_label, measure) in against_nu {
            let level = [nus[1], nus[nus.len() - 1]].map(|nu| (nu.into(), self.runs(0.0, measure)));
            let points = nus[1..]
                .iter()
                .map(|&nu| (nu.into(), self.runs(nu, measure)));
            let lines = [series("MSE", level), series("VMSE", points)];
            findings.plot(file, [title, "nu", y_label], true, lines);
        }

        let margins = COMPARED.map(|nu| {
            let point = |margin| {
                (
                    margin,
                    self.runs(nu, |trial| trial.training.right_outside(margin)),
                )
            };
            series(
                &name(nu),
                (0..=10).map(|step| point(f64::from(step) * 0.05)),
            )
        });
        let words = [
            "Right against margin, training set",
            "margin",
            "right and outside it, %",
        ];
        findings.plot("vmse-margin", words, false, margins);

        let curves = COMPARED.map(|nu| {
            let point = |found| {
                (
                    mean(self.runs(nu, |trial| trial.test.false_alarms(found)).0),
                    found,
                )
            };
            Series {
                name: name(nu),
                points: (970..=997)
                    .map(|step| point(f64::from(step) / 10.0))
                    .collect(),
                ..Series::default()
            }
        });
        let words = [
            "Detection against false alarms, test set",
            "false alarms, %",
            "faces found, %",
        ];
        findings.plot("vmse-detection", words, false, curves);
    }
}
