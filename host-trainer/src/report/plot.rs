//! Line plots, as SVG.

use anyhow::Result;
use plotters::prelude::*;

/// Colours that stay apart for colour-blind readers (Okabe and Ito), then `plotters`' own.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// One line.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// Its entry in the legend; none if empty.
    pub name: String,
    /// Its points.
    pub points: Vec<(f64, f64)>,
    /// For each point, half the height of its error bar; or nothing.
    pub errors: Vec<f64>,
}

/// Lines on shared axes, which fit the data.
#[derive(Clone, Debug, Default)]
pub struct Plot {
    /// The heading.
    pub title: String,
    /// What the horizontal axis measures.
    pub x_label: String,
    /// What the vertical axis measures.
    pub y_label: String,
    /// Whether the horizontal axis is logarithmic; every `x` must then be positive.
    pub log_x: bool,
    /// The lines.
    pub series: Vec<Series>,
}

impl Plot {
    /// The picture. Text in it is escaped.
    pub fn svg(&self) -> Result<String> {
        let across = |x: f64| if self.log_x { x.log10() } else { x };
        let bars = |series: &Series| -> Vec<(f64, f64, f64)> {
            let errors = series.errors.iter().copied().chain(std::iter::repeat(0.0));
            series
                .points
                .iter()
                .zip(errors)
                .map(|(&(x, y), error)| (across(x), y, error))
                .collect()
        };
        let all: Vec<_> = self.series.iter().flat_map(bars).collect();
        let xs = range(all.iter().map(|point| point.0));
        let ys = range(all.iter().flat_map(|&(_, y, error)| [y - error, y + error]));
        // A legend goes where the last points are not.
        let ends_high = self
            .series
            .iter()
            .filter_map(|series| series.points.last())
            .all(|last| last.1 > ys.start.midpoint(ys.end));

        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (560, 380)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(&self.title, ("sans-serif", 19))
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(62)
            .build_cartesian_2d(xs.clone(), ys)?;
        let tick = |&x: &f64| {
            format!(
                "{}",
                (if self.log_x { 10f64.powf(x) } else { x } * 1e6).round() / 1e6 + 0.0
            )
        };
        let x_ticks = if self.log_x {
            (xs.end - xs.start) as usize + 1
        } else {
            8
        };
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .label_style(("sans-serif", 15));
        mesh.x_labels(x_ticks)
            .y_labels(8)
            .x_label_formatter(&tick)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .draw()?;
        for (index, series) in self.series.iter().enumerate() {
            let colour = COLOURS.get(index).map_or_else(
                || Palette99::pick(index).to_rgba(),
                |colour| colour.to_rgba(),
            );
            let bars = bars(series);
            let error_bars = bars.iter().filter(|bar| bar.2 > 0.0);
            chart.draw_series(error_bars.map(|&(x, y, error)| {
                ErrorBar::new_vertical(x, y - error, y, y + error, colour.filled(), 6)
            }))?;
            let line = chart.draw_series(LineSeries::new(
                bars.iter().map(|bar| (bar.0, bar.1)),
                colour.stroke_width(2),
            ))?;
            if !series.name.is_empty() {
                let swatch =
                    move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(3));
                line.label(crate::output::printable(&series.name))
                    .legend(swatch);
            }
        }
        if self.series.iter().any(|series| !series.name.is_empty()) {
            let position = if ends_high {
                SeriesLabelPosition::LowerRight
            } else {
                SeriesLabelPosition::UpperRight
            };
            chart
                .configure_series_labels()
                .position(position)
                .label_font(("sans-serif", 15))
                .background_style(WHITE.mix(0.85))
                .draw()?;
        }
        area.present()?;
        drop((chart, area));
        Ok(svg)
    }
}

/// A range a little wider than `values`.
fn range(values: impl Iterator<Item = f64>) -> std::ops::Range<f64> {
    let ends = values
        .filter(|value| value.is_finite())
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let room = if high > low { (high - low) * 0.03 } else { 1.0 };
    low - room..high + room
}
