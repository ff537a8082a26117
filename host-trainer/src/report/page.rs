//! The report as one HTML page that needs nothing else.

use super::evaluation::{Answers, CLASSES_SHOWN, Evaluation, percent, shown};
use super::plot::{Plot, Series};
use crate::output::printable;
use crate::quantize::network::ONE;
use crate::train::Comparison;
use anyhow::Result;
use std::fmt::Write;

const STYLE: &str = "body{font:16px/1.45 system-ui,sans-serif;color:#1b1b1b;max-width:74rem;margin:2rem auto;padding:0 1rem}\
h1{margin-bottom:0;overflow-wrap:anywhere}h2{margin-top:2rem;font-size:1.2rem}.scroll{overflow-x:auto}\
table{border-collapse:collapse}th,td{padding:.25rem .7rem;border-bottom:1px solid #ddd;text-align:right}\
th:first-child{text-align:left}svg{max-width:100%;height:auto}.headline{font-size:1.5rem}";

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

/// A table whose rows each start with a heading. `cells` are markup.
fn table(headings: &[&str], rows: impl IntoIterator<Item = (String, String)>) -> String {
    let headings: String = headings
        .iter()
        .map(|heading| format!("<th>{}</th>", text(heading)))
        .collect();
    let rows: String = rows
        .into_iter()
        .map(|(name, cells)| format!("<tr><th>{}</th>{cells}</tr>", text(&name)))
        .collect();
    format!("<div class=scroll><table><tr>{headings}</tr>{rows}</table></div>")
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
            text(&self.basis)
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
        if evaluation.classes.len() <= CLASSES_SHOWN {
            write!(page, "<h2>Confusion matrix</h2>{}", self.confusion())?;
        }
        write!(
            page,
            "<h2>Curves and margins</h2>{}{}",
            self.curves().svg()?,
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
        writeln!(page, "<h2>Size</h2>{}</html>", table(&[], sizes))?;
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
                    let colour = if answer == truth {
                        "0 114 178"
                    } else {
                        "213 94 0"
                    };
                    let strength = 0.5 * (count as f64 / class.rows.max(1) as f64).sqrt();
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
        table(&headings, rows)
    }

    /// The curves of the seven classes that are hardest to tell from the rest.
    fn curves(&self) -> Plot {
        let mut classes: Vec<_> = self
            .evaluation
            .classes
            .iter()
            .filter_map(|class| Some((class.auc?, class)))
            .collect();
        classes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let series = classes.iter().take(7).map(|(_, class)| Series {
            name: class.name.clone(),
            points: class.curve.clone(),
            ..Series::default()
        });
        Plot {
            title: if classes.len() > 7 {
                "The seven hardest classes against the rest"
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
            Err(reason) => format!("<p>{}</p>", text(reason)),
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
                table(&[], rows.map(|(name, value)| (name.into(), cells([value]))))
            }
        }
    }
}
