//! The tables and plots of a classifier's page.

use super::figures::shown;
use super::html::{cells, table};
use super::plot::{Plot, Series};
use crate::data::pictures::{self, folders::fitting_size};
use crate::data::{Examples, Raw};
use crate::measure::answers::percent;
use crate::measure::evaluation::MARGIN_STEPS;
use crate::measure::{Comparison, Evaluation, Worth};
use base64::{Engine, prelude::BASE64_STANDARD};
use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};
use std::cmp::Reverse;
use tinyvote_format::layout::layer::Size;

/// The most curves in a plot, which has this many colours.
const CURVES: usize = 7;
/// The most letters across the top of a confusion matrix before its headings are turned upright.
const LEVEL_LETTERS: usize = 60;
/// The length of the list that stands for the matrix of too many classes.
const CONFUSIONS_LISTED: usize = 20;

/// The rows that are listed even though their answers are right, if fewer are wrong.
const NEAR_MISSES: usize = 5;

pub fn classes(evaluation: &Evaluation) -> String {
    let rows = evaluation.classes.iter().map(|class| {
        let [recall, precision, alarms] =
            [class.recall_pct, class.precision_pct, class.false_alarm_pct].map(|pct| shown(pct, 1));
        (
            class.name.clone(),
            cells([
                class.rows.to_string(),
                recall,
                precision,
                alarms,
                shown(class.auc, 3),
            ]),
        )
    });
    table(
        "",
        &[
            "class",
            "rows",
            "recall %",
            "precision %",
            "false alarms %",
            "AUC",
        ],
        rows,
    )
}

pub fn confusion(evaluation: &Evaluation) -> String {
    let classes = &evaluation.classes;
    let rows =
        classes
            .iter()
            .zip(&evaluation.confusion)
            .enumerate()
            .map(|(truth, (class, counts))| {
                let cell = |(answer, &count): (usize, &usize)| {
                    if count == 0 {
                        return "<td class=none>0</td>".into();
                    }
                    let colour = if answer == truth {
                        "0 114 178"
                    } else {
                        "213 94 0"
                    };
                    let strength = 0.1 + 0.45 * (count as f64 / class.rows.max(1) as f64).sqrt();
                    format!("<td style=\"background:rgb({colour}/{strength:.2})\">{count}</td>")
                };
                (
                    class.name.clone(),
                    counts.iter().enumerate().map(cell).collect(),
                )
            });
    let headings: Vec<&str> = ["true class \\ answer"]
        .into_iter()
        .chain(classes.iter().map(|class| &*class.name))
        .collect();
    let letters = classes.iter().map(|class| class.name.chars().count());
    let turned = letters.clone().sum::<usize>() > LEVEL_LETTERS && letters.max() > Some(3);
    table(
        if turned { "matrix turned" } else { "matrix" },
        &headings,
        rows,
    )
}

pub fn commonest_confusions(evaluation: &Evaluation) -> String {
    let mut mistakes = Vec::new();
    for (truth, counts) in evaluation.confusion.iter().enumerate() {
        let wrong = counts
            .iter()
            .enumerate()
            .filter(|&(answer, &count)| answer != truth && count > 0);
        mistakes.extend(wrong.map(|(answer, &count)| (Reverse(count), truth, answer)));
    }
    mistakes.sort_unstable();
    let name = |class: usize| evaluation.classes[class].name.clone();
    let rows = mistakes
        .iter()
        .take(CONFUSIONS_LISTED)
        .map(|&(count, truth, answer)| (name(truth), cells([name(answer), count.0.to_string()])));
    format!(
        "<p>The matrix of so many classes is too large to show. These are its commonest mistakes.</p>{}",
        table("", &["true class", "answer", "rows"], rows)
    )
}

/// The curves of the classes that lose most rows.
pub fn curves(evaluation: &Evaluation) -> Plot {
    let all = evaluation.classes.iter().zip(&evaluation.confusion);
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

pub fn margins(evaluation: &Evaluation) -> Plot {
    let share = |step: usize| 100.0 * step as f64 / MARGIN_STEPS as f64;
    Plot {
        title: "Margins".into(),
        x_label: "margin, log-odds".into(),
        y_label: "rows at or below it, %".into(),
        series: vec![Series {
            points: evaluation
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

pub fn quantization(compared: Comparison) -> String {
    let error = |wrong| shown(percent(wrong, compared.rows), 2);
    named_values([
        ("error with float networks, %", error(compared.float_wrong)),
        ("error in integers, %", error(compared.integer_wrong)),
        ("changed decisions", compared.changed_decisions.to_string()),
        ("clipped weights", compared.clipped_weights.to_string()),
        ("clipped readings", compared.clipped_readings.to_string()),
    ])
}

pub fn named_values(rows: impl IntoIterator<Item = (&'static str, String)>) -> String {
    table(
        "",
        &[],
        rows.into_iter()
            .map(|(name, value)| (name.into(), cells([value]))),
    )
}

/// The examples that were got most wrong, or most nearly so.
pub fn doubtful(evaluation: &Evaluation, examples: &Examples) -> String {
    let class = |class: u16| evaluation.classes[usize::from(class)].name.clone();
    let listed = evaluation
        .doubtful
        .iter()
        .take(evaluation.wrong.max(NEAR_MISSES));
    let rows = listed.map(|row| {
        let verdict = match row.answer == row.label {
            true => "<td>right</td>",
            false => "<td class=wrong>wrong</td>",
        };
        let said = cells([
            class(row.label),
            class(row.answer),
            format!("{:.2}", row.margin),
        ]);
        (
            examples.name(row.example),
            said + verdict + &thumbnail(examples, row.example).unwrap_or_default(),
        )
    });
    table("names", &["example", "label", "answer", "margin", ""], rows)
}

/// A cell with an example's picture in it, if it has one that can still be read.
fn thumbnail(examples: &Examples, example: usize) -> Option<String> {
    let Raw::Frames(paths, options) = examples.raw() else {
        return None;
    };
    let picture = pictures::Options {
        colour: true,
        ..options.clone()
    }
    .open(&paths[example])
    .ok()?;
    let (width, height) = fitting_size(&picture, 96);
    let pixels = picture.resized(Size {
        width: width.into(),
        height: height.into(),
        channels: 3,
    });
    let mut png = Vec::new();
    (PngEncoder::new(&mut png).write_image(
        &pixels,
        width.into(),
        height.into(),
        ExtendedColorType::Rgb8,
    ))
    .ok()?;
    Some(format!(
        "<td><img alt=\"\" src=\"data:image/png;base64,{}\"></td>",
        BASE64_STANDARD.encode(png)
    ))
}

/// A table of `columns`, with these `headings` over their two figures.
pub fn worth(columns: &[Worth], headings: [&str; 2]) -> String {
    let most = columns
        .iter()
        .map(|column| column.margin_fall)
        .fold(1e-9, f64::max);
    // Adding zero keeps a tiny gain from showing as -0.0.
    let rounded = |value: f64, scale: f64| (value * scale).round() / scale + 0.0;
    let rows = columns.iter().map(|column| {
        let figures = cells([
            format!("{:.1}", rounded(column.error_rise, 10.0)),
            format!("{:.2}", rounded(column.margin_fall, 100.0)),
        ]);
        let width = 8.0 * column.margin_fall.max(0.0) / most;
        (
            column.column.clone(),
            format!("{figures}<td><div class=bar style=\"width:{width:.2}rem\"></div></td>"),
        )
    });
    table("", &["column", headings[0], headings[1], ""], rows)
}
