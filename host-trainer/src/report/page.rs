//! Reports as HTML pages that need nothing else.

use super::figures::shown;
use super::html::{cells, document, prose, table, text};
use super::inspection::Inspection;
use super::plot::{Plot, Series};
use super::streams::outside;
use super::{gallery, numbers, sections};
use crate::base::error::Result;
use crate::data::{Examples, Schema};
use crate::measure::answers::lead;
use crate::measure::evaluation::CLASSES_SHOWN;
use crate::measure::{self, Comparison, Evaluation, PhotoFigures, Point, Warning, Worth};
use crate::model::{Pc, Trained, quantize::network::ONE, summary::VoteSummary};
use crate::train::{Outcome, Validated};

/// The most novel examples that are listed.
const NOVEL_LISTED: usize = 20;
const RULES_LOSE_NOTHING: &str =
    "Rules are learnt on the encoded integers, so they lose nothing to quantization.";
const INTEGERS_ONLY: &str = "A model file holds integers only; the reports of train and cv compare them with the float networks.";

/// The page of a newly trained classifier, on the `examples` that it learnt from.
pub fn of_training(title: &str, outcome: &Outcome, examples: &Examples) -> Result<String> {
    let examples = &*examples.through(&outcome.model.inputs()?)?;
    let page = Page {
        basis: "On the training rows, which flatter any model; `tinyvote cv` estimates the error on new rows.".into(),
        warnings: outcome.warnings.clone(),
        examples,
        evaluation: &measure::evaluate(&outcome.model, examples, &mut Pc, &())?,
        worth: measure::worth(&outcome.model, examples)?,
        quantization: outcome.quantization.ok_or(RULES_LOSE_NOTHING),
        model: Some(&outcome.model),
        sizes: sizes(&outcome.model),
    };
    Ok(page.html(title))
}

/// The page of a cross-validation of `examples`.
pub fn of_validation(title: &str, validated: &Validated, examples: &Examples) -> Result<String> {
    let page = Page {
        basis: format!(
            "Cross-validation in {} folds: each row is classified by a quantized model that did not learn from it.",
            validated.folds
        ),
        warnings: Vec::from_iter(validated.evaluation.warning()),
        examples,
        evaluation: &validated.evaluation,
        worth: validated.worth(examples)?,
        quantization: validated.quantization.ok_or(RULES_LOSE_NOTHING),
        model: None,
        sizes: vec![("mean file, bytes", format!("{:.0}", validated.model_bytes))],
    };
    Ok(page.html(title))
}

/// The page of the `evaluation` of `trained` on `examples`.
pub fn of_evaluation(
    title: &str,
    trained: &Trained,
    evaluation: &Evaluation,
    examples: &Examples,
) -> Result<String> {
    let page = Page {
        basis: "The integer model's answers.".into(),
        warnings: Vec::from_iter(evaluation.warning()),
        examples,
        evaluation,
        worth: measure::worth(trained, examples)?,
        quantization: Err(match trained.model().vote().network_count {
            0 => RULES_LOSE_NOTHING,
            _ => INTEGERS_ONLY,
        }),
        sizes: sizes(trained),
        model: Some(trained),
    };
    Ok(page.html(title))
}

/// The page of a detector's `figures`, with its curve and the photos in which it went wrong.
pub fn of_photos(title: &str, figures: &PhotoFigures) -> Result<String> {
    let point = |point: &Point| (point.false_boxes as f64, point.found_pct(figures.objects));
    let plot = Plot {
        title: "Found against false".into(),
        x_label: format!("false boxes in {} photos", figures.photos),
        y_label: "objects found, %".into(),
        series: vec![Series {
            points: figures.curve.iter().map(point).collect(),
            ..Series::default()
        }],
        ..Plot::default()
    };
    let lines = Vec::from_iter(figures.to_string().lines().map(text)).join("\n");
    let mistakes = gallery::mistakes(&figures.reviews)?;
    Ok(document(
        title,
        &format!("{}<pre>{lines}</pre>{mistakes}", plot.svg()),
    ))
}

fn sizes(trained: &Trained) -> Vec<(&'static str, String)> {
    let model = trained.model();
    let vote = VoteSummary::new(model.vote());
    let scratch = tinyvote_firmware::scratch_size(&model);
    vec![
        ("made of", Inspection::new(trained).brief()),
        ("file, bytes", trained.bytes().len().to_string()),
        ("of which networks", vote.network_bytes.to_string()),
        ("of which rules", vote.rule_bytes.to_string()),
        ("scratch RAM, bytes", scratch.to_string()),
    ]
}

/// What a classifier's page shows.
struct Page<'a> {
    /// Which rows the figures come from.
    basis: String,
    warnings: Vec<Warning>,
    examples: &'a Examples,
    evaluation: &'a Evaluation,
    worth: Vec<Worth>,
    /// Float against integer, or why there is no such comparison.
    quantization: Result<Comparison, &'a str>,
    sizes: Vec<(&'static str, String)>,
    /// The one model that gave all the answers, if there is one.
    model: Option<&'a Trained>,
}

impl Page<'_> {
    fn html(self, title: &str) -> String {
        let evaluation = self.evaluation;
        if let Some(figures) = &evaluation.number {
            let parts = numbers::sections(figures, self.examples, &self.worth);
            return document(
                title,
                &format!(
                    "{}{parts}<h2>Size</h2>{}",
                    self.headline(),
                    sections::named_values(self.sizes)
                ),
            );
        }
        let (confusion, curves) = if evaluation.classes.len() <= CLASSES_SHOWN {
            (
                sections::confusion(evaluation),
                sections::curves(evaluation).svg(),
            )
        } else {
            let none = format!("<p>Curves are drawn for up to {CLASSES_SHOWN} classes.</p>");
            (sections::commonest_confusions(evaluation), none)
        };
        let mut body = self.headline();
        let mut section = |heading: &str, parts: &[&str]| {
            body += &format!("<h2>{heading}</h2>{}", parts.concat())
        };
        section("Classes", &[&sections::classes(evaluation)]);
        section("Confusion matrix", &[&confusion]);
        section(
            "Rows to check",
            &[
                "<p>The most wrong come first. A row's margin is the log-odds of its label against the best other \
             class: far below zero, the label itself is often the mistake.</p>",
                &sections::doubtful(evaluation, self.examples),
            ],
        );
        if let Some(novel) = self.model.and_then(|model| self.most_novel(model)) {
            section("The most novel examples", &[&novel]);
        }
        if !self.worth.is_empty() {
            section(
                "What each column is worth",
                &[
                    "<p>What is lost when one column's readings are shuffled between rows. A column near zero may be \
                 a sensor that you can drop. Columns that repeat each other can each look worthless, so drop \
                 one at a time and validate again.</p>",
                    &sections::worth(&self.worth, ["more error, points", "less margin"]),
                ],
            );
        }
        section(
            "Curves and margins",
            &[&curves, &sections::margins(evaluation).svg()],
        );
        let quantization = self.quantization.map_or_else(
            |reason| format!("<p>{}</p>", prose(reason)),
            sections::quantization,
        );
        if !evaluation.is_novelty {
            section("Float against integer", &[&quantization]);
        }
        section("Size", &[&sections::named_values(self.sizes)]);
        document(title, &body)
    }

    /// A table of the examples that are furthest from the ordinary, if `model` finds novelty.
    fn most_novel(&self, model: &Trained) -> Option<String> {
        let (data, last) = (
            &self.examples.dataset,
            Schema::of(&model.model()).other_class()?,
        );
        let scores = model
            .weigh(data)
            .ok()?
            .1
            .into_iter()
            .map(|evidence| lead(&evidence, last.into()));
        let mut ranked = Vec::from_iter(scores.zip(0..));
        ranked.sort_by_key(|&(score, _)| -score);
        let (scores, rows): (Vec<i32>, Vec<usize>) = ranked.into_iter().take(NOVEL_LISTED).unzip();
        let words = outside(model, &data.select(&rows)).ok()?;
        let lines = rows
            .iter()
            .zip(scores)
            .zip(words)
            .map(|((&row, score), words)| {
                (
                    self.examples.name(row),
                    cells([format!("{:.2}", f64::from(score) / ONE), words]),
                )
            });
        Some(table(
            "names",
            &["example", "score", "furthest out of range"],
            lines,
        ))
    }

    fn headline(&self) -> String {
        let Evaluation {
            error_pct,
            wrong,
            rows,
            unsure,
            ..
        } = self.evaluation;
        let figure = match (&self.evaluation.number, self.evaluation.auc) {
            (Some(figures), _) => text(&figures.to_string().trim_end().replace('\n', "; ")),
            (_, Some(auc)) => {
                format!("<b>AUC {auc:.3}</b>; at its threshold, {wrong} of {rows} rows are wrong")
            }
            _ => format!("<b>{error_pct:.2}% error</b>: {wrong} of {rows} rows"),
        };
        let mut lines = format!(
            "<p>{}</p><p class=headline>{figure}</p>",
            prose(&self.basis)
        );
        for warning in &self.warnings {
            lines += &format!("<p class=wrong>Warning: {}</p>", text(&warning.to_string()));
        }
        if let Some(unfired) = self.evaluation.no_rule_fired {
            lines += &format!("<p>Rows on which no rule fired: {unfired}.</p>");
        }
        if *unsure > 0 {
            let error = shown(self.evaluation.sure_error_pct, 2);
            lines += &format!("<p>Unsure on {unsure} rows; error on the others: {error}%.</p>");
        }
        lines
    }
}
