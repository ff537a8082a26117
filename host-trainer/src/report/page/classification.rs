//! The sections of a classifier's page.

use super::confusion;
use super::html::{figures, named_values, table};
use super::shared::Subject;
use crate::measure::Comparison;
use crate::report::figures::shown;
use crate::task::answers::percent;
use crate::task::confusion::CLASSES_SHOWN;
use crate::train::classification::{Metrics, Probabilities};
use maud::{Markup, html};
use tinyvote_format::Model;

/// The headline, and all that follows it.
pub fn sections(
    metrics: &Metrics,
    subject: &Subject<'_>,
    compared: Option<Comparison>,
    model: &Model<'_>,
) -> [Markup; 2] {
    let (tally, nouns) = (&metrics.tally, subject.nouns());
    let headline = html! {
        p.headline { strong { (format!("{:.2}% error", tally.error_pct)) } ": " (tally.wrong) " of " (tally.rows) " " (nouns) }
        @if let Some(unfired) = tally.no_rule_fired { p { "No rule fired on " (unfired) " of them." } }
        @if tally.unsure > 0 {
            p { "Unsure on " (tally.unsure) " " (nouns) "; error on the others: " (shown(tally.sure_error_pct, 2)) "%." }
        }
    };
    let sections = html! {
        (confusion::classes(tally, nouns))
        (confusion::doubtful(tally, subject, "the log-odds of its label against the best other class: far below zero, the label itself is often the mistake"))
        (subject.importance("when one input's readings are shuffled between examples", ["more error, points", "less margin"]))
        @if let Some(probabilities) = &metrics.probabilities { (reliability(probabilities, nouns)) }
        h2 { "Curves and margins" }
        p { "A curve shows what other thresholds would give: the nearer the top left corner, the better. Margins near zero are answers that a little noise would change." }
        @if tally.classes.len() <= CLASSES_SHOWN { (confusion::curves(tally)) } @else {
            p { "Curves are drawn for up to " (CLASSES_SHOWN) " classes." }
        }
        (confusion::margins(tally, "margin, log-odds", nouns))
        h2 { "Float against integer" }
        @match compared {
            Some(compared) => (quantization(compared)),
            None if model.vote().network_count == 0 => p { "Rules are learnt on the encoded integers, so they lose nothing to quantization." },
            None => p { "A model file holds integers only; the reports of train and cv compare them with the float networks." },
        }
    };
    [headline, sections]
}

fn reliability(probabilities: &Probabilities, nouns: &str) -> Markup {
    let rows = probabilities.bins.iter().map(|bin| {
        let cells = [
            bin.rows.to_string(),
            format!("{:.1}", bin.stated_pct),
            format!("{:.1}", bin.right_pct),
        ];
        (
            format!("{}% to {}%", bin.range_pct[0], bin.range_pct[1]),
            figures(cells),
        )
    });
    html! {
        h2 { "Do the probabilities hold?" }
        p {
            "The answers, by the probability that the model stated. Where it holds, the last two columns agree. They are "
            strong { (format!("{:.1} points", probabilities.calibration_error_pct)) } " apart on average, which is the calibration error."
        }
        (table("", &["stated", nouns, "mean stated %", "right %"], rows))
    }
}

fn quantization(compared: Comparison) -> Markup {
    let error = |wrong| shown(percent(wrong, compared.rows), 2);
    named_values([
        ("error with float networks, %", error(compared.float_wrong)),
        ("error in integers, %", error(compared.integer_wrong)),
        ("changed decisions", compared.changed_decisions.to_string()),
        ("clipped weights", compared.clipped_weights.to_string()),
        ("clipped readings", compared.clipped_readings.to_string()),
    ])
}
