//! Reports as HTML pages that need nothing else.

use super::figures::shown;
use super::html::{document, prose, text};
use super::inspection::Inspection;
use super::plot::{Plot, Series};
use super::{gallery, sections};
use crate::base::error::Result;
use crate::data::Examples;
use crate::measure::evaluation::CLASSES_SHOWN;
use crate::measure::{self, Comparison, Evaluation, PhotoFigures, Point, Warning, Worth};
use crate::model::{Pc, Trained, summary::VoteSummary};
use crate::train::{Outcome, Validated};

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
}

impl Page<'_> {
    fn html(self, title: &str) -> String {
        let evaluation = self.evaluation;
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
        if !self.worth.is_empty() {
            section(
                "What each column is worth",
                &[
                    "<p>What is lost when one column's readings are shuffled between rows. A column near zero may be \
                 a sensor that you can drop. Columns that repeat each other can each look worthless, so drop \
                 one at a time and validate again.</p>",
                    &sections::worth(&self.worth),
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
        section("Float against integer", &[&quantization]);
        section("Size", &[&sections::named_values(self.sizes)]);
        document(title, &body)
    }

    fn headline(&self) -> String {
        let Evaluation {
            error_pct,
            wrong,
            rows,
            unsure,
            ..
        } = self.evaluation;
        let mut lines = format!(
            "<p>{}</p><p class=headline><b>{error_pct:.2}% error</b>: {wrong} of {rows} rows</p>",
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
