//! The report as one HTML page that needs nothing else.

use super::evaluation::{Answers, CLASSES_SHOWN, Evaluation, percent, shown};
use super::plot::{Plot, Series};
use crate::output::printable;
use crate::quantize::network::ONE;
use crate::train::Comparison;
use anyhow::Result;
use std::{cmp::Reverse, fmt::Write};

pub(super) const STYLE: &str = "\
body{font:16px/1.45 system-ui,sans-serif;color:#1b1b1b;background:#fff;max-width:74rem;margin:2rem auto;padding:0 1rem}\
h1{font-size:1.6rem;margin-bottom:0;overflow-wrap:anywhere}h2{margin-top:2rem;font-size:1.2rem}\
.headline{font-size:1.5rem}.scroll{overflow-x:auto}svg{max-width:100%;height:auto;vertical-align:top}\
table{border-collapse:collapse;print-color-adjust:exact}\
th,td{padding:.25rem .7rem;border-bottom:1px solid #ddd;text-align:right}\
th:first-child{text-align:left}th:first-child div{max-width:min(24rem,50vw);width:max-content;overflow-wrap:anywhere}\
.matrix{font-size:.9rem}.matrix td,.matrix thead th+th{padding:.25rem .4rem;min-width:1.2rem;text-align:center}\
.matrix thead th{vertical-align:bottom}.matrix thead th+th div{margin:auto}.none{color:#aaa}\
.turned thead th+th div{writing-mode:vertical-rl;rotate:180deg;max-inline-size:18rem;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}";

/// The most curves in a plot, which has this many colours.
const CURVES: usize = 7;
/// The most letters across the top of a confusion matrix before its headings are turned upright.
const LEVEL_LETTERS: usize = 60;
/// The length of the list that stands for the matrix of too many classes.
const CONFUSIONS_LISTED: usize = 20;

/// What a page shows.
pub struct Page<'a> {
    /// Its heading.
    pub title: String,
    /// Which rows the figures come from.
    pub basis: String,
    pub evaluation: &'a Evaluation,
    pub answers: &'a Answers,
    /// Float against integer, or why there is no such comparison.
    pub quantization: Result<Comparison, &'a str>,
    /// Named sizes.
    pub sizes: Vec<(&'a str, String)>,
}

fn text(text: &str) -> String {
    html_escape::encode_safe(&printable(text)).into()
}

/// As [`text`], with what is in backquotes set as code.
fn prose(sentence: &str) -> String {
    let part = |(index, part)| match index % 2 {
        0 => text(part),
        _ => format!("<code>{}</code>", text(part)),
    };
    sentence.split('`').enumerate().map(part).collect()
}

/// A table of the CSS classes `style`, whose rows each start with a heading. Their cells are markup.
fn table(
    style: &str,
    headings: &[&str],
    rows: impl IntoIterator<Item = (String, String)>,
) -> String {
    let heading = |name: &str| format!("<th><div>{}</div></th>", text(name));
    let head = match headings
        .iter()
        .map(|name| heading(name))
        .collect::<String>()
    {
        none if none.is_empty() => none,
        headings => format!("<thead><tr>{headings}</tr></thead>"),
    };
    let rows: String = rows
        .into_iter()
        .map(|(name, cells)| format!("<tr>{}{cells}</tr>", heading(&name)))
        .collect();
    format!("<div class=scroll><table class=\"{style}\">{head}{rows}</table></div>")
}

fn cells(values: impl IntoIterator<Item = String>) -> String {
    values
        .into_iter()
        .map(|value| format!("<td>{}</td>", text(&value)))
        .collect()
}

impl Page<'_> {
    /// The page.
    pub fn html(&self) -> Result<String> {
        let (evaluation, title) = (self.evaluation, text(&self.title));
        let mut page = format!(
            "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
             <title>{title}</title><style>{STYLE}</style><h1>{title}</h1><p>{}</p>",
            prose(&self.basis)
        );
        write!(
            page,
            "<p class=headline><b>{:.2}% error</b>: {} of {} rows</p>",
            evaluation.error_pct, evaluation.wrong, evaluation.rows
        )?;
        if let Some(unfired) = evaluation.no_rule_fired {
            write!(page, "<p>Rows on which no rule fired: {unfired}.</p>")?;
        }
        if evaluation.unsure > 0 {
            write!(
                page,
                "<p>Unsure on {} rows; error on the others: {}%.</p>",
                evaluation.unsure,
                shown(evaluation.sure_error_pct, 2)
            )?;
        }
        write!(page, "<h2>Classes</h2>{}", self.classes())?;
        let (confusion, curves) = if evaluation.classes.len() <= CLASSES_SHOWN {
            (self.confusion(), self.curves().svg()?)
        } else {
            let none = format!("<p>Curves are drawn for up to {CLASSES_SHOWN} classes.</p>");
            (self.commonest_confusions(), none)
        };
        write!(
            page,
            "<h2>Confusion matrix</h2>{confusion}<h2>Curves and margins</h2>{curves}{}",
            self.margins().svg()?
        )?;
        page += "<p>A row's margin is the log-odds of its true class against the best other: below zero, the answer is wrong.</p>";
        write!(
            page,
            "<h2>Float against integer</h2>{}",
            self.quantization()
        )?;
        let sizes = self
            .sizes
            .iter()
            .map(|(name, value)| (name.to_string(), cells([value.clone()])));
        writeln!(page, "<h2>Size</h2>{}</html>", table("", &[], sizes))?;
        Ok(page)
    }

    fn classes(&self) -> String {
        let rows = self.evaluation.classes.iter().map(|class| {
            let [recall, precision, alarms] =
                [class.recall_pct, class.precision_pct, class.false_alarm_pct]
                    .map(|pct| shown(pct, 1));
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

    fn confusion(&self) -> String {
        let classes = &self.evaluation.classes;
        let rows = classes
            .iter()
            .zip(&self.evaluation.confusion)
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

    fn commonest_confusions(&self) -> String {
        let mut mistakes = Vec::new();
        for (truth, counts) in self.evaluation.confusion.iter().enumerate() {
            let wrong = counts
                .iter()
                .enumerate()
                .filter(|&(answer, &count)| answer != truth && count > 0);
            mistakes.extend(wrong.map(|(answer, &count)| (Reverse(count), truth, answer)));
        }
        mistakes.sort_unstable();
        let name = |class: usize| self.evaluation.classes[class].name.clone();
        let rows = mistakes
            .iter()
            .take(CONFUSIONS_LISTED)
            .map(|&(count, truth, answer)| {
                (name(truth), cells([name(answer), count.0.to_string()]))
            });
        format!(
            "<p>The matrix of so many classes is too large to show. These are its commonest mistakes.</p>{}",
            table("", &["true class", "answer", "rows"], rows)
        )
    }

    /// The curves of the classes that lose most rows.
    fn curves(&self) -> Plot {
        let all = self
            .evaluation
            .classes
            .iter()
            .zip(&self.evaluation.confusion);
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

    fn margins(&self) -> Plot {
        let mut margins: Vec<i32> = self.answers.margins().collect();
        margins.sort_unstable();
        let at = |step: usize| {
            Some((
                f64::from(*margins.get(step * margins.len().checked_sub(1)? / 200)?) / ONE,
                step as f64 / 2.0,
            ))
        };
        Plot {
            title: "Margins".into(),
            x_label: "margin, log-odds".into(),
            y_label: "rows at or below it, %".into(),
            series: vec![Series {
                points: (0..=200).filter_map(at).collect(),
                ..Series::default()
            }],
            ..Plot::default()
        }
    }

    fn quantization(&self) -> String {
        match self.quantization {
            Err(reason) => format!("<p>{}</p>", prose(reason)),
            Ok(compared) => {
                let rows = [
                    (
                        "error with float networks, %",
                        shown(percent(compared.float_wrong, compared.rows), 2),
                    ),
                    (
                        "error in integers, %",
                        shown(percent(compared.integer_wrong, compared.rows), 2),
                    ),
                    ("changed decisions", compared.changed_decisions.to_string()),
                    ("clipped weights", compared.clipped_weights.to_string()),
                    ("clipped readings", compared.clipped_readings.to_string()),
                ];
                table(
                    "",
                    &[],
                    rows.map(|(name, value)| (name.into(), cells([value]))),
                )
            }
        }
    }
}
