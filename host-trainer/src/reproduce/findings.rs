//! What an experiment found, beside what its paper says.

use super::estimate::{Estimate, Runs};
use crate::report::plot::{Plot, Series};
use serde::Serialize;
use std::fmt;

/// The results of one experiment, as text or through serde.
#[derive(Debug, Default, Serialize)]
pub struct Findings {
    /// What was run, and where that falls short of the paper.
    protocol: Vec<String>,
    runs: usize,
    figures: Vec<Figure>,
    claims: Vec<Claim>,
    /// Each plot, with the stem of its file's name.
    #[serde(skip)]
    plots: Vec<(&'static str, Plot)>,
}

/// A cell of a table. Those of one table follow each other, row after row.
#[derive(Debug, Serialize)]
struct Figure {
    table: String,
    row: String,
    column: String,
    #[serde(flatten)]
    ours: Estimate,
    published: Option<f64>,
}

/// A statement of the paper, which holds if `measure` is above `needs`.
#[derive(Debug, Serialize)]
struct Claim {
    claim: String,
    measure: String,
    #[serde(flatten)]
    ours: Estimate,
    published: Option<f64>,
    needs: f64,
    verdict: &'static str,
}

impl Findings {
    /// The paper's plots as SVG, each with the stem of its file's name.
    pub fn plots(&self) -> impl ExactSizeIterator<Item = (&'static str, String)> {
        self.plots.iter().map(|(name, plot)| (*name, plot.svg()))
    }

    pub(super) fn new(runs: usize, protocol: Vec<String>) -> Self {
        Self {
            protocol,
            runs,
            ..Self::default()
        }
    }

    /// Adds the next cell, at `[table, row, column]`.
    pub(super) fn figure(&mut self, place: [&str; 3], runs: &Runs, published: Option<f64>) {
        let [table, row, column] = place.map(String::from);
        self.figures.push(Figure {
            table,
            row,
            column,
            ours: runs.estimate(),
            published,
        });
    }

    /// Decides `[claim, measure]` by the side of `needs` that the whole interval of `runs` is on.
    pub(super) fn claim(
        &mut self,
        words: [&str; 2],
        runs: &Runs,
        needs: f64,
        published: Option<f64>,
    ) {
        let ([claim, measure], ours) = (words.map(String::from), runs.estimate());
        let verdict = if ours.mean - ours.ci95 > needs {
            "holds"
        } else if ours.mean + ours.ci95 < needs {
            "fails"
        } else {
            "not shown"
        };
        self.claims.push(Claim {
            claim,
            measure,
            ours,
            published,
            needs,
            verdict,
        });
    }

    /// Adds the plot `name`, with `[title, x label, y label]`.
    pub(super) fn plot(
        &mut self,
        name: &'static str,
        words: [&str; 3],
        log_x: bool,
        series: impl IntoIterator<Item = Series>,
    ) {
        let [title, x_label, y_label] = words.map(String::from);
        let plot = Plot {
            title,
            x_label,
            y_label,
            log_x,
            series: Vec::from_iter(series),
        };
        self.plots.push((name, plot));
    }
}

/// A line through the means of `points`, with their intervals as bars.
pub fn series(name: &str, points: impl IntoIterator<Item = (f64, Runs)>) -> Series {
    let point = |(x, runs): (f64, Runs)| {
        let Estimate { mean, ci95 } = runs.estimate();
        ((x, mean), ci95)
    };
    let (points, errors) = points.into_iter().map(point).unzip();
    Series {
        name: name.into(),
        points,
        errors,
        scattered: false,
    }
}

fn cell(Estimate { mean, ci95 }: Estimate, published: Option<f64>) -> String {
    let digits = if mean.abs().max(ci95) < 0.5 { 3 } else { 2 };
    let published = published.map_or(String::new(), |figure| format!(" [{figure}]"));
    format!("{mean:.digits$} ± {ci95:.digits$}{published}")
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.protocol.join("\n"))?;
        writeln!(
            f,
            "Means of {} runs ± their 95% intervals; published figures are in [brackets].",
            self.runs
        )?;
        for table in self.figures.chunk_by(|a, b| a.table == b.table) {
            let rows = table.chunk_by(|a, b| a.row == b.row);
            let columns = rows.clone().take(1).flatten().map(|at| at.column.clone());
            let mut lines = vec![Vec::from_iter([String::new()].into_iter().chain(columns))];
            for row in rows {
                let cells = row.iter().map(|at| cell(at.ours, at.published));
                lines.push([row[0].row.clone()].into_iter().chain(cells).collect());
            }
            let width = |column: usize| {
                let cells = lines.iter().filter_map(|line| line.get(column));
                cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
            };
            writeln!(f, "\n{}", table[0].table)?;
            for line in &lines {
                let padded = |(column, cell)| format!("  {cell:0$}", width(column));
                let line: String = line.iter().enumerate().map(padded).collect();
                writeln!(f, "{}", line.trim_end())?;
            }
        }
        writeln!(f, "\nClaims")?;
        for claim in &self.claims {
            let ours = cell(claim.ours, claim.published);
            writeln!(f, "  {:9}  {}", claim.verdict, claim.claim)?;
            writeln!(
                f,
                "{:15}{}: {ours}; needs over {}",
                "", claim.measure, claim.needs
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_the_whole_interval_on_one_side() {
        let (mut findings, runs) = (Findings::default(), Runs(vec![1.0, 2.0, 3.0, 4.0, 5.0]));
        for needs in [1.0, 1.1, 4.9, 5.0] {
            findings.claim(["", ""], &runs, needs, None);
        }
        let verdicts = Vec::from_iter(findings.claims.iter().map(|claim| claim.verdict));
        assert_eq!(verdicts, ["holds", "not shown", "not shown", "fails"]);
    }
}
