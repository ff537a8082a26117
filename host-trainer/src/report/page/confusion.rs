//! The tables and plots of answers that are each right or wrong.

use super::html::{figures, table, words};
use super::shared::Subject;
use crate::measure::Tally;
use crate::report::figures::shown;
use crate::report::plot::{Plot, Series};
use crate::task::confusion::{CLASSES_SHOWN, MARGIN_STEPS};
use maud::{Markup, html};
use std::cmp::Reverse;

/// The most curves in a plot, which has this many colours.
const CURVES: usize = 7;
/// The most letters across the top of a confusion matrix before its headings are turned upright:
/// those that fit a phone.
const LEVEL_LETTERS: usize = 32;
/// The length of the list that stands for the matrix of too many classes.
const CONFUSIONS_LISTED: usize = 20;
/// The examples that are listed even though their answers are right, if fewer are wrong.
const NEAR_MISSES: usize = 5;

/// The figures of each class, and the confusion matrix. The examples are `nouns`.
pub fn classes(tally: &Tally, nouns: &str) -> Markup {
    let rows = tally.classes.iter().map(|class| {
        let shares =
            [class.recall_pct, class.precision_pct, class.false_alarm_pct].map(|pct| shown(pct, 1));
        let cells = [class.rows.to_string()]
            .into_iter()
            .chain(shares)
            .chain([shown(class.auc, 3)]);
        (class.name.clone(), figures(cells))
    });
    html! {
        h2 { "Classes" }
        p {
            "Recall is the share of a class that is found, precision the share of the answers naming it that are right, "
            "and false alarms the share of the others that are taken for it. An AUC of 1 means that some threshold makes no mistake, and 0.5 is chance."
        }
        (table("", &["class", nouns, "recall %", "precision %", "false alarms %", "AUC"], rows))
        h2 { "Confusion matrix" }
        @if tally.classes.len() <= CLASSES_SHOWN { (matrix(tally)) } @else { (commonest_confusions(tally)) }
    }
}

fn matrix(tally: &Tally) -> Markup {
    let rows = tally.classes.iter().zip(&tally.confusion).enumerate().map(|(truth, (class, counts))| {
        let shade = |answer: usize, count: usize| {
            let colour = if answer == truth { "0 114 178" } else { "213 94 0" };
            let strength = 0.1 + 0.45 * (count as f64 / class.rows.max(1) as f64).sqrt();
            format!("background:rgb({colour}/{strength:.2})")
        };
        let cells = html! {
            @for (answer, &count) in counts.iter().enumerate() {
                @if count == 0 { td.none { "0" } } @else { td style=(shade(answer, count)) { (count) } }
            }
        };
        (class.name.clone(), cells)
    });
    let names = || tally.classes.iter().map(|class| &*class.name);
    let letters = || names().map(|name| name.chars().count());
    let turned = letters().sum::<usize>() > LEVEL_LETTERS && letters().max() > Some(3);
    let headings = Vec::from_iter(["true class \\ answer"].into_iter().chain(names()));
    table(
        if turned { "matrix turned" } else { "matrix" },
        &headings,
        rows,
    )
}

fn commonest_confusions(tally: &Tally) -> Markup {
    let mut mistakes = Vec::new();
    for (truth, counts) in tally.confusion.iter().enumerate() {
        let wrong = counts
            .iter()
            .enumerate()
            .filter(|&(answer, &count)| answer != truth && count > 0);
        mistakes.extend(wrong.map(|(answer, &count)| (Reverse(count), truth, answer)));
    }
    mistakes.sort_unstable();
    let rows = mistakes
        .iter()
        .take(CONFUSIONS_LISTED)
        .map(|&(Reverse(count), truth, answer)| {
            let cells =
                html! { (words(&tally.classes[answer].name)) (figures([count.to_string()])) };
            (tally.classes[truth].name.clone(), cells)
        });
    html! {
        p { "The matrix of so many classes is too large to show. These are its commonest mistakes." }
        (table("", &["true class", "answer", "count"], rows))
    }
}

/// The examples that were got most wrong, or most nearly so, whose `margin` is as described.
pub fn doubtful(tally: &Tally, subject: &Subject<'_>, margin: &str) -> Markup {
    let class = |class: u16| words(&tally.classes[usize::from(class)].name);
    let rows = tally.doubtful.iter().take(tally.wrong.max(NEAR_MISSES)).map(|row| {
        let cells = html! {
            (class(row.label)) (class(row.answer)) (figures([format!("{:.2}", row.margin)]))
            @if row.answer == row.label { td.verdict { "right" } } @else { td.verdict.wrong { "wrong" } }
            (subject.closer_look(row.example, &row.wrong_at))
        };
        (subject.examples.name(row.example), cells)
    });
    html! {
        (subject.to_check())
        p {
            @if tally.wrong > tally.doubtful.len() { "These are " (tally.doubtful.len()) " of the " (tally.wrong) " wrong answers. " }
            "The most wrong come first. An example's margin is " (margin) "."
        }
        (table("names", &["example", "label", "answer", "margin", "", subject.closer_heading("wrong at")], rows))
    }
}

/// The curves of the classes that lose most rows.
pub fn curves(tally: &Tally) -> Plot {
    let all = tally.classes.iter().zip(&tally.confusion);
    let mut classes: Vec<_> = all
        .enumerate()
        .filter(|(_, (class, _))| !class.curve.is_empty())
        .map(|(index, (class, answers))| (class.rows - answers[index], class))
        .collect();
    classes.sort_by_key(|&(missed, _)| Reverse(missed));
    let series = classes.iter().take(CURVES).map(|(_, class)| Series {
        name: class.name.clone(),
        points: class.curve.clone(),
        ..Series::default()
    });
    Plot {
        title: if classes.len() > CURVES {
            "The most missed classes, each against the rest"
        } else {
            "Each class against the rest"
        }
        .into(),
        x_label: "false alarms, %".into(),
        y_label: "found, %".into(),
        series: series.collect(),
        ..Plot::default()
    }
}

/// The share of the `nouns` at or below each margin, which is in these `units`.
pub fn margins(tally: &Tally, units: &str, nouns: &str) -> Plot {
    let share = |step: usize| 100.0 * step as f64 / MARGIN_STEPS as f64;
    Plot {
        title: "Margins".into(),
        x_label: units.into(),
        y_label: format!("{nouns} at or below it, %"),
        series: vec![Series {
            points: tally
                .margins
                .iter()
                .copied()
                .zip((0..).map(share))
                .collect(),
            ..Series::default()
        }],
        ..Plot::default()
    }
}
