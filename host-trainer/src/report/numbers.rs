//! The tables and the plot of a number's page.

use super::html::{cells, table};
use super::plot::{Plot, Series};
use super::sections;
use crate::base::text::rounded;
use crate::data::Examples;
use crate::measure::{NumberFigures, Worth};
use crate::model::quantize::knots::moments;

/// The rows that are listed for a second look.
const LISTED: usize = 20;
/// The most points of the plot.
const POINTS: usize = 20;

pub fn sections(figures: &NumberFigures, examples: &Examples, worth: &[Worth]) -> String {
    let rows = figures
        .misses
        .iter()
        .take(LISTED)
        .map(|&(place, truth, said)| {
            let values =
                [truth, said, said - truth].map(|value| rounded(value.into(), 5).to_string());
            (examples.name(place), cells(values))
        });
    let mut body = format!(
        "<h2>Answers against labels</h2><p>Each point is the mean answer for rows with much the same label, \
         and its bar is their standard deviation.</p>{}<h2>Rows to check</h2><p>The most wrong come first.</p>{}",
        plot(figures).svg(),
        table("names", &["example", "label", "answer", "error"], rows)
    );
    if !worth.is_empty() {
        body += "<h2>What each column is worth</h2><p>What is lost when one column's readings are shuffled between rows.</p>";
        body += &sections::worth(worth, ["less R2, points", "more error, deviations"]);
    }
    body
}

fn plot(figures: &NumberFigures) -> Plot {
    let mut rows = figures.misses.clone();
    rows.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [mut answers, mut ideal] = ["answers", "no error"].map(|name| Series {
        name: name.into(),
        ..Series::default()
    });
    for some in rows.chunks(rows.len().div_ceil(POINTS)) {
        let (truths, said): (Vec<f32>, Vec<f32>) = some.iter().map(|row| (row.1, row.2)).unzip();
        let (truth, (mean, deviation)) = (f64::from(moments(&truths).0), moments(&said));
        answers.points.push((truth, mean.into()));
        answers.errors.push(deviation.into());
        ideal.points.push((truth, truth));
    }
    Plot {
        title: "Answers against labels".into(),
        x_label: "label".into(),
        y_label: "answer".into(),
        series: vec![answers, ideal],
        ..Plot::default()
    }
}
