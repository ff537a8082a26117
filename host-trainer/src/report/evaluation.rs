//! A model's answers against the truth.

use crate::dataset::Dataset;
use crate::output::printable;
use crate::train::lead;
use crate::trained::Trained;
use anyhow::Result;
use serde::Serialize;
use std::fmt;
use tinyvote_format::Decision;

/// Text and pages show a confusion matrix and a curve for each class up to this many classes.
pub const CLASSES_SHOWN: usize = 30;
/// The most points in a reported curve.
const CURVE_POINTS: usize = 100;

/// What a model said about labelled rows.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// Each row's true class.
    pub labels: Vec<u16>,
    /// Each row's decision.
    pub decisions: Vec<Decision>,
    /// Each row's evidence for each class.
    pub evidence: Vec<Vec<i32>>,
    /// Whether the model has rules.
    pub has_rules: bool,
}

impl Answers {
    /// Runs `trained` on `data`.
    pub fn new(trained: &Trained, data: &Dataset) -> Result<Self> {
        let (decisions, evidence) = (trained.classify(data)?, trained.evidence(data)?);
        let has_rules = !trained.model().vote().stored.rules.is_empty();
        Ok(Self {
            labels: data.labels.clone(),
            decisions,
            evidence,
            has_rules,
        })
    }

    /// Appends `other`'s rows.
    pub fn extend(&mut self, other: Self) {
        self.labels.extend(other.labels);
        self.decisions.extend(other.decisions);
        self.evidence.extend(other.evidence);
        self.has_rules |= other.has_rules;
    }

    /// How far each row's true class is ahead of the best other, as the bits of a score.
    pub fn margins(&self) -> impl Iterator<Item = i32> {
        self.evidence
            .iter()
            .zip(&self.labels)
            .map(|(evidence, &label)| lead(evidence, label.into()))
    }

    /// Percent of false alarms and percent found, as the threshold of `class` falls.
    fn curve(&self, class: usize) -> Option<Vec<(f64, f64)>> {
        let rows = self.evidence.iter().zip(&self.labels);
        let mut leads: Vec<_> = rows
            .map(|(evidence, &label)| (lead(evidence, class), usize::from(label) == class))
            .collect();
        leads.sort_unstable_by(|a, b| b.cmp(a));
        let positives = leads.iter().filter(|(_, positive)| *positive).count();
        let (mut found, mut seen) = (0, 0);
        let points = leads.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            found += equal.iter().filter(|(_, positive)| *positive).count();
            seen += equal.len();
            Some((
                percent(seen - found, leads.len() - positives)?,
                percent(found, positives)?,
            ))
        });
        [Some((0.0, 0.0))].into_iter().chain(points).collect()
    }
}

/// `part` as a percentage of `whole`, unless that is zero.
pub fn percent(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

/// The figures of one class.
#[derive(Clone, Debug, Serialize)]
pub struct ClassFigures {
    pub name: String,
    pub rows: usize,
    pub recall_pct: Option<f64>,
    pub precision_pct: Option<f64>,
    pub false_alarm_pct: Option<f64>,
    /// The area under the whole curve.
    pub auc: Option<f64>,
    /// Percent of false alarms and percent found, thinned.
    pub curve: Vec<(f64, f64)>,
}

/// The figures of a set of answers.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    pub rows: usize,
    pub wrong: usize,
    pub error_pct: f64,
    /// Rows on which no rule fired, for a model with rules.
    pub no_rule_fired: Option<usize>,
    pub unsure: usize,
    /// The error among the rows that were not "unsure".
    pub sure_error_pct: Option<f64>,
    pub classes: Vec<ClassFigures>,
    /// For each true class, the count of each answer.
    pub confusion: Vec<Vec<usize>>,
}

impl Evaluation {
    /// Counts up `answers`.
    pub fn new(answers: &Answers, classes: &[String]) -> Self {
        let rows = answers.labels.len();
        let mut confusion = vec![vec![0; classes.len()]; classes.len()];
        let (mut wrong, mut unsure, mut sure_wrong, mut unfired) = (0, 0, 0, 0);
        for (decision, &label) in answers.decisions.iter().zip(&answers.labels) {
            confusion[usize::from(label)][usize::from(decision.class.0)] += 1;
            wrong += usize::from(decision.class.0 != label);
            unsure += usize::from(decision.unsure);
            sure_wrong += usize::from(decision.class.0 != label && !decision.unsure);
            unfired += usize::from(!decision.rule_fired);
        }
        let figures = |(class, name): (usize, &String)| {
            let (truly, right) = (confusion[class].iter().sum(), confusion[class][class]);
            let answered: usize = confusion.iter().map(|row| row[class]).sum();
            let curve = (classes.len() <= CLASSES_SHOWN)
                .then(|| answers.curve(class))
                .flatten();
            let area = |curve: &Vec<(f64, f64)>| {
                curve
                    .windows(2)
                    .map(|p| (p[1].0 - p[0].0) * (p[0].1 + p[1].1) / 2e4)
                    .sum()
            };
            ClassFigures {
                name: name.clone(),
                rows: truly,
                recall_pct: percent(right, truly),
                precision_pct: percent(right, answered),
                false_alarm_pct: percent(answered - right, rows - truly),
                auc: curve.as_ref().map(area),
                curve: thinned(curve.unwrap_or_default()),
            }
        };
        Self {
            rows,
            wrong,
            error_pct: percent(wrong, rows).unwrap_or(0.0),
            no_rule_fired: answers.has_rules.then_some(unfired),
            unsure,
            sure_error_pct: percent(sure_wrong, rows - unsure),
            classes: classes.iter().enumerate().map(figures).collect(),
            confusion,
        }
    }
}

/// Keeps points about evenly spaced along the curve, and both ends.
fn thinned(mut curve: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    curve.dedup_by_key(|(x, y)| ((*x + *y) * (CURVE_POINTS - 1) as f64 / 200.0) as usize);
    if let Some(last) = curve.last_mut() {
        *last = (100.0, 100.0);
    }
    curve
}

/// A figure that may be undefined, to `digits` places.
pub fn shown(figure: Option<f64>, digits: usize) -> String {
    figure.map_or("-".into(), |figure| format!("{figure:.digits$}"))
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "error: {:.2}% ({} of {} rows)",
            self.error_pct, self.wrong, self.rows
        )?;
        if let Some(unfired) = self.no_rule_fired {
            writeln!(f, "rows on which no rule fired: {unfired}")?;
        }
        if self.unsure > 0 {
            writeln!(
                f,
                "unsure on {} rows; error on the others: {}%",
                self.unsure,
                shown(self.sure_error_pct, 2)
            )?;
        }
        let names: Vec<String> = self
            .classes
            .iter()
            .map(|class| printable(&class.name))
            .collect();
        let wide = names
            .iter()
            .map(|name| name.chars().count())
            .fold(5, usize::max);
        writeln!(
            f,
            "\n     {:wide$}     rows  recall %  precision %  false alarms %    AUC",
            "class"
        )?;
        for (number, (class, name)) in (1..).zip(self.classes.iter().zip(&names)) {
            let [recall, precision, alarms] =
                [class.recall_pct, class.precision_pct, class.false_alarm_pct]
                    .map(|pct| shown(pct, 1));
            let auc = shown(class.auc, 3);
            writeln!(
                f,
                "{number:>3}  {name:wide$}  {:>7}  {recall:>8}  {precision:>11}  {alarms:>14}  {auc:>5}",
                class.rows
            )?;
        }
        if names.len() > CLASSES_SHOWN {
            return writeln!(f, "\n--json gives the confusion matrix.");
        }
        let digits = self.rows.to_string().len().max(2) + 1;
        let cells = |counts: &[usize]| {
            counts
                .iter()
                .map(|count| format!("{count:>digits$}"))
                .collect::<String>()
        };
        writeln!(f, "\ntrue class (down) against answer (across)")?;
        writeln!(
            f,
            "     {:wide$}{}",
            "",
            cells(&Vec::from_iter(1..=names.len()))
        )?;
        for (number, (name, counts)) in (1..).zip(names.iter().zip(&self.confusion)) {
            writeln!(f, "{number:>3}  {name:wide$}{}", cells(counts))?;
        }
        Ok(())
    }
}
