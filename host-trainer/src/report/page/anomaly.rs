//! The sections of an anomaly detector's page.

use super::confusion;
use super::html::{figures, table, words};
use super::shared::Subject;
use crate::data::Raw;
use crate::report::streams::outside;
use crate::train::anomaly::Metrics;
use maud::{Markup, html};

/// The headline, and all that follows it.
pub fn sections(metrics: &Metrics, subject: &Subject<'_>) -> [Markup; 2] {
    let (verdicts, nouns) = (&metrics.verdicts, subject.nouns());
    let headline = html! {
        p.headline {
            @if let Some(auc) = metrics.auc { strong { (format!("AUC {auc:.3}")) } "; at" } @else { "At" }
            " its threshold, " (verdicts.wrong) " of " (verdicts.rows) " " (nouns)
            @if metrics.auc.is_none() && verdicts.classes[1].rows == 0 { " are false alarms" } @else { " are wrong" }
        }
        @if metrics.auc.is_some() {
            p { "The AUC is the chance that a novel example is further from the ordinary than an ordinary one is, whatever the threshold." }
        }
        @if let Some(windows) = &metrics.ordinary_windows { p { "A device decides on each window: " (windows) "." } }
    };
    let sections = html! {
        p { "Distances are in spreads: a spread is about a third of an input's ordinary range." }
        @if metrics.auc.is_some() { (confusion::classes(verdicts, nouns)) }
        (confusion::doubtful(verdicts, subject, "how far it lies on the right side of the threshold, in spreads: below zero, the answer is wrong"))
        (furthest(metrics, subject))
        @if subject.importance.iter().any(|it| it.retrained) {
            (subject.importance("when all is trained and validated again without one input", ["more error, points", "less AUC, points"]))
        } @else {
            (subject.importance("when one input is left out of the distance", ["less AUC, points", "more missed at 5% false alarms, points"]))
        }
        h2 { "Curves and margins" }
        @if metrics.auc.is_some() {
            p { "A curve shows what other thresholds would give: the nearer the top left corner, the better." }
            (confusion::curves(verdicts))
        }
        (confusion::margins(verdicts, "margin, spreads", nouns))
    };
    [headline, sections]
}

/// The examples that are furthest from the ordinary, and where.
fn furthest(metrics: &Metrics, subject: &Subject<'_>) -> Markup {
    let places = Vec::from_iter(metrics.furthest.iter().map(|it| it.0));
    let of_rows = subject
        .model
        .filter(|_| matches!(subject.examples.raw(), Raw::Readings(_)));
    let inputs =
        of_rows.and_then(|model| outside(model, &subject.examples.dataset.select(&places)).ok());
    let rows = metrics
        .furthest
        .iter()
        .enumerate()
        .map(|(at, (example, score, moments))| {
            let closer = inputs.as_ref().map_or_else(
                || subject.closer_look(*example, moments),
                |all| words(&all[at]),
            );
            (
                subject.examples.name(*example),
                html! { (figures([format!("{score:.2}")])) (closer) },
            )
        });
    let heading = inputs.as_ref().map_or(
        subject.closer_heading("novel at"),
        |_| "furthest out of range",
    );
    html! {
        h2 { "The most novel examples" }
        p { "A score is the distance beyond the threshold, in spreads. Above zero, the example is called novel." }
        @if subject.model.is_some_and(|it| it.model().patches().is_some()) {
            p { "A picture's score is that of its worst patch. Red patches are novel, and yellow ones nearly so." }
        }
        (table("names", &["example", "score", heading], rows))
    }
}
