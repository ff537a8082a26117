//! The sections of a number's page.

use super::html::{figures, table};
use super::shared::Subject;
use crate::base::text::rounded;
use crate::report::figures::shown;
use crate::report::plot::{Plot, Series};
use crate::train::regression::Metrics;
use maud::{Markup, html};

/// The examples that are listed for a second look.
const LISTED: usize = 20;
/// The most points of the plot.
const POINTS: usize = 1000;

/// The headline, and all that follows it.
pub fn sections(metrics: &Metrics, subject: &Subject<'_>) -> [Markup; 2] {
    let rows = metrics.misses.iter().take(LISTED).map(|miss| {
        let values = [miss.truth, miss.answer, miss.answer - miss.truth]
            .map(|value| rounded(value.into(), 5).to_string());
        (
            subject.examples.name(miss.example),
            html! { (figures(values)) (subject.closer_look(miss.example, &miss.worst_at)) },
        )
    });
    let headline = html! {
        p.headline { strong { "R2 " (shown(metrics.r2, 3)) } " over " (metrics.rows) " " (subject.nouns()) }
        p {
            "R2 is the share of the label's variance that the model explains: 0 is no better than the mean, and 1 is perfect. "
            "In the label's units, an answer is off by " (rounded(metrics.mae, 4)) " on average, and by "
            (rounded(metrics.rmse, 4)) " as a root mean square."
        }
    };
    let sections = html! {
        h2 { "Answers against labels" }
        p { "Each point is one example. On the line, its answer is its label." }
        (plot(metrics))
        (subject.to_check())
        p { "The most wrong come first." }
        (table("names", &["example", "label", "answer", "error", subject.closer_heading("worst at")], rows))
        (subject.importance("when one input's readings are shuffled between examples", ["less R2, points", "more mean error"]))
    };
    [headline, sections]
}

fn plot(metrics: &Metrics) -> Plot {
    let some = metrics.misses.iter().step_by(metrics.rows.div_ceil(POINTS));
    let answers = Series {
        name: "answers".into(),
        points: some
            .map(|miss| (miss.truth.into(), miss.answer.into()))
            .collect(),
        scattered: true,
        ..Series::default()
    };
    let ends =
        [f32::min, f32::max].map(|end| metrics.misses.iter().map(|miss| miss.truth).reduce(end));
    let ideal = Series {
        name: "no error".into(),
        points: ends
            .into_iter()
            .flatten()
            .map(|end| (end.into(), end.into()))
            .collect(),
        ..Series::default()
    };
    Plot {
        title: "Answers against labels".into(),
        x_label: "label".into(),
        y_label: "answer".into(),
        series: vec![answers, ideal],
        ..Plot::default()
    }
}
