//! The page of a model's answers on labelled examples.

use super::html::{document, named_values};
use super::shared::Subject;
use super::{anomaly, classification, regression};
use crate::base::error::Result;
use crate::base::text::{counted, printable};
use crate::data::Examples;
use crate::measure::{self, Comparison, Evaluation, Metrics, Warning};
use crate::model::{Pc, Trained, summary::VoteSummary};
use crate::report::inspection::Inspection;
use crate::train::{Outcome, Task, Validated};
use maud::{Markup, html};

/// The page of a newly trained model, on the `examples` that it learnt from.
pub fn of_training(title: &str, outcome: &Outcome, examples: &Examples) -> Result<String> {
    let examples = &*examples.through(&outcome.model.inputs()?)?;
    let page = Page {
        basis: html! {
            "These figures are on the examples that it learnt from, which flatter any model. "
            code { "tinyvote cv" } " estimates them on new ones."
        },
        warnings: outcome.warnings.clone(),
        quantization: outcome.quantization,
        ..Page::of_model(&outcome.model, examples)?
    };
    Ok(page.html(
        title,
        &measure::evaluate(&outcome.model, examples, &mut Pc, &())?,
    ))
}

/// The page of a cross-validation of `examples`.
pub fn of_validation(title: &str, validated: &Validated, examples: &Examples) -> Result<String> {
    let first = &validated.models[0].1;
    let page = Page {
        subject: Subject {
            examples: validated.examples(examples),
            importance: validated.importance(examples)?,
            model: None,
        },
        model: format!(
            "one for each fold, such as {}",
            Inspection::new(first).brief()
        ),
        sample: first,
        basis: html! {
            "Cross-validation in " (counted(validated.folds, "fold"))
            ": each example is answered by an integer model that did not learn from it."
        },
        warnings: Vec::from_iter(validated.evaluation.warning.clone()),
        quantization: validated.quantization,
        sizes: vec![("mean file, bytes", format!("{:.0}", validated.model_bytes))],
    };
    Ok(page.html(title, &validated.evaluation))
}

/// The page of the `evaluation` of `trained` on `examples`.
pub fn of_evaluation(
    title: &str,
    trained: &Trained,
    evaluation: &Evaluation,
    examples: &Examples,
) -> Result<String> {
    let page = Page {
        warnings: Vec::from_iter(evaluation.warning.clone()),
        ..Page::of_model(trained, examples)?
    };
    Ok(page.html(title, evaluation))
}

struct Page<'a> {
    subject: Subject<'a>,
    /// What answered, in words.
    model: String,
    /// That model, or one of them.
    sample: &'a Trained,
    /// Which examples the figures come from.
    basis: Markup,
    warnings: Vec<Warning>,
    quantization: Option<Comparison>,
    sizes: Vec<(&'static str, String)>,
}

impl<'a> Page<'a> {
    fn of_model(trained: &'a Trained, examples: &'a Examples) -> Result<Self> {
        let model = trained.model();
        let vote = VoteSummary::new(model.vote());
        Ok(Self {
            subject: Subject {
                examples,
                importance: measure::importance(trained, examples)?,
                model: Some(trained),
            },
            model: format!("{:08x}: {}", model.id(), Inspection::new(trained).brief()),
            sample: trained,
            basis: html! { "These are the integer model's answers, as a device gives them." },
            warnings: Vec::new(),
            quantization: None,
            sizes: vec![
                ("file, bytes", trained.bytes().len().to_string()),
                ("of which networks", vote.network_bytes.to_string()),
                ("of which rules", vote.rule_bytes.to_string()),
                (
                    "scratch RAM, bytes",
                    tinyvote_firmware::scratch_size(&model).to_string(),
                ),
            ],
        })
    }

    fn html(self, title: &str, evaluation: &Evaluation) -> String {
        let (model, subject) = (self.sample.model(), &self.subject);
        let [headline, sections] = match &evaluation.metrics {
            Metrics::Classification(metrics) => {
                classification::sections(metrics, subject, self.quantization, &model)
            }
            Metrics::Regression(metrics) => regression::sections(metrics, subject),
            Metrics::Anomaly(metrics) => anomaly::sections(metrics, subject),
        };
        let body = html! {
            p {
                "Task: " strong { (Task::of(&model).name()) } ". Label: " strong { (printable(model.label())) }
                ". Model: " (self.model) "."
            }
            p { (self.basis) }
            (headline)
            @for warning in &self.warnings { p.wrong { "Warning: " (warning) } }
            (sections)
            @if let Some(events) = &evaluation.events { h2 { "Events" } pre { (events) } }
            h2 { "Size" }
            (named_values(self.sizes))
        };
        document(title, body)
    }
}
