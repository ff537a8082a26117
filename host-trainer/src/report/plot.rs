//! Line plots, as SVG.

use crate::base::text::printable;

use plotters::prelude::*;
use std::error::Error;

const WIDTH: u32 = 560;
/// The height without the legend.
const HEIGHT: u32 = 360;
/// Where the vertical axis is, unless its marks need more room.
const LEFT: u32 = 70;
const FONT: (&str, u32) = ("sans-serif", 18);
/// The room of one digit, and of an axis's name beside its marks.
const DIGIT: u32 = 9;
const AXIS_NAME: u32 = 34;

/// Colours that stay apart for colour-blind readers (Okabe and Ito).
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
    /// Whether its points stand alone, with no line through them.
    pub scattered: bool,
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
    /// Whether the horizontal axis is logarithmic.
    pub log_x: bool,
    /// The lines.
    pub series: Vec<Series>,
}

impl Plot {
    /// The picture. Text in it is escaped, and points that are not finite are left out.
    pub fn svg(&self) -> String {
        self.draw()
            .expect("the ranges are finite, and a string takes any drawing")
    }

    fn draw(&self) -> Result<String, Box<dyn Error>> {
        let lines: Vec<_> = self.series.iter().map(|line| self.points(line)).collect();
        let all = || lines.iter().flatten();
        let xs = range(all().map(|point| point.0));
        let ys = range(all().flat_map(|&(_, y, error)| [y - error, y + error]));
        let legend = Legend::new(&self.series);

        let (x_width, y_width) = (mark_width(&xs), mark_width(&ys));
        let mut svg = String::new();
        let size = (WIDTH, HEIGHT + legend.height());
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        area.fill(&WHITE)?;
        let (above, below) = area.split_vertically(HEIGHT);
        let mut chart = ChartBuilder::on(&above)
            .caption(&self.title, ("sans-serif", 20))
            .margin(8)
            .margin_right(24.max(x_width / 2))
            .x_label_area_size(44)
            .y_label_area_size((LEFT - 8).max(y_width + AXIS_NAME))
            .build_cartesian_2d(xs.clone(), ys)?;
        // Ticks on a logarithmic axis are whole decades, if it spans two of them.
        let decades = (xs.end.floor() - xs.start.ceil()) as usize + 1;
        chart
            .configure_mesh()
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .label_style(FONT)
            .x_labels(if self.log_x {
                decades.max(2)
            } else {
                ((WIDTH - LEFT - y_width) / (x_width + 2 * DIGIT)).clamp(3, 10) as usize
            })
            .y_labels(10)
            .x_label_formatter(&|&x| {
                if self.log_x {
                    tick(10f64.powf(x), 3)
                } else {
                    tick(x, 9)
                }
            })
            .y_label_formatter(&|&y| tick(y, 9))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .draw()?;
        for ((points, series), colour) in lines.iter().zip(&self.series).zip(COLOURS.iter().cycle())
        {
            if series.scattered {
                let dot =
                    |&(x, y, _): &(f64, f64, f64)| Circle::new((x, y), 3, colour.mix(0.4).filled());
                chart.draw_series(points.iter().map(dot))?;
                continue;
            }
            let bars = points.iter().filter(|point| point.2 > 0.0);
            chart.draw_series(bars.map(|&(x, y, error)| {
                ErrorBar::new_vertical(x, y - error, y, y + error, colour.filled(), 5)
            }))?;
            let path = points.iter().map(|&(x, y, _)| (x, y));
            // A line needs two points.
            let dot = if points.len() == 1 { 3 } else { 0 };
            chart.draw_series(
                LineSeries::new(path, colour.filled().stroke_width(2)).point_size(dot),
            )?;
        }
        for (place, (name, colour)) in legend.entries.iter().enumerate() {
            let (x, y) = legend.corner(place as u32);
            let swatch = [(x, y + 6), (x + 18, y + 6)];
            below.draw(&PathElement::new(swatch, colour.stroke_width(3)))?;
            below.draw(&Text::new(name.as_str(), (x + 24, y), FONT))?;
        }
        area.present()?;
        drop((chart, above, below, area));
        Ok(svg)
    }

    /// The points of `series` as they are drawn, each with its error.
    fn points(&self, series: &Series) -> Vec<(f64, f64, f64)> {
        let errors = series.errors.iter().chain(std::iter::repeat(&0.0));
        let points = series.points.iter().zip(errors);
        points
            .map(|(&(x, y), &error)| (if self.log_x { x.log10() } else { x }, y, error))
            .filter(|(x, y, error)| (x + y + error).is_finite())
            .collect()
    }
}

/// The names of the lines. It goes under the axes, where it hides nothing.
struct Legend {
    entries: Vec<(String, RGBColor)>,
    columns: u32,
}

impl Legend {
    const ROW: u32 = 20;
    /// The most room for a name, in widths of a Latin letter.
    const LETTERS: u32 = 52;

    fn new(series: &[Series]) -> Self {
        let entries: Vec<_> = series
            .iter()
            .zip(COLOURS.into_iter().cycle())
            .filter(|(series, _)| !series.name.is_empty())
            .map(|(series, colour)| (Self::shortened(&series.name), colour))
            .collect();
        let widths = entries
            .iter()
            .map(|(name, _)| name.chars().map(letters).sum());
        let widest: u32 = widths.max().unwrap_or(0);
        let columns =
            ((WIDTH - LEFT) / (40 + DIGIT * widest)).clamp(1, entries.len().max(1) as u32);
        Self { entries, columns }
    }

    fn shortened(name: &str) -> String {
        let (mut shown, mut width) = (String::new(), 0);
        for c in printable(name).chars() {
            width += letters(c);
            if width > Self::LETTERS {
                return shown + "…";
            }
            shown.push(c);
        }
        shown
    }

    fn height(&self) -> u32 {
        (self.entries.len() as u32).div_ceil(self.columns) * Self::ROW + 6
    }

    fn corner(&self, place: u32) -> (i32, i32) {
        let x = LEFT + place % self.columns * (WIDTH - LEFT) / self.columns;
        (x as i32, (4 + place / self.columns * Self::ROW) as i32)
    }
}

/// About how many Latin letters wide `c` is; the viewer picks the font.
fn letters(c: char) -> u32 {
    if c < '\u{1100}' { 1 } else { 2 }
}

/// `value` to at most `digits` significant digits, with no trailing zeros.
fn tick(value: f64, digits: usize) -> String {
    let rounded = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    // Stepping along an axis may miss zero by a rounding error.
    (if rounded.abs() < 1e-12 { 0.0 } else { rounded }).to_string()
}

/// The room that the longest mark on an axis over `range` takes, where marks are a tenth of it apart.
fn mark_width(range: &std::ops::Range<f64>) -> u32 {
    let step = 10f64.powf(((range.end - range.start) / 10.0).log10().floor());
    let marks = [range.start, range.end].map(|end| {
        tick(
            ((end / step / 10.0).trunc() * 10.0 + end.signum()) * step,
            9,
        )
    });
    DIGIT * marks[0].len().max(marks[1].len()) as u32
}

/// A range a little wider than `values`.
fn range(values: impl Iterator<Item = f64>) -> std::ops::Range<f64> {
    let ends = values
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let room = if high - low > 1e-9 {
        (high - low) * 0.03
    } else {
        1.0
    };
    low - room..high + room
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(log_x: bool, name: &str, points: &[(f64, f64)]) -> Vec<String> {
        let series = Series {
            name: name.into(),
            points: points.into(),
            ..Series::default()
        };
        let plot = Plot {
            log_x,
            series: vec![series],
            ..Plot::default()
        };
        let svg = plot.svg();
        assert!(!svg.contains("2147483"), "a point is off the page");
        let lines = svg.lines().filter(|line| !line.starts_with('<'));
        lines
            .filter(|line| !line.is_empty())
            .map(String::from)
            .collect()
    }

    #[test]
    fn a_logarithmic_axis_is_marked_at_each_decade() {
        let marks = texts(true, "", &[(1e-4, 0.0), (100.0, 100.0)]);
        let decades = ["0.0001", "0.001", "0.01", "0.1", "1", "10", "100"];
        assert_eq!(marks[marks.len() - 7..], decades);
        assert_eq!(marks[..2], ["0", "20"]);
    }

    #[test]
    fn points_that_cannot_be_placed_are_left_out() {
        let good = [(1.0, 1.0), (100.0, 2.0)];
        let mixed = [(0.0, 9.0), good[0], (5.0, f64::NAN), good[1]];
        assert_eq!(texts(true, "", &mixed), texts(true, "", &good));
    }

    #[test]
    fn a_long_mark_has_room_for_all_its_digits() {
        let series = vec![Series {
            points: vec![(0.0, 9e6), (1.0, 12e6)],
            ..Series::default()
        }];
        let svg = Plot {
            series,
            ..Plot::default()
        }
        .svg();
        // A mark of the vertical axis ends at its `x`.
        let (before, _) = svg.split_once("\n12000000\n").unwrap();
        let end: u32 = before
            .rsplit_once("<text x=\"")
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert!(end >= 8 * DIGIT + FONT.1, "{end}");
    }

    #[test]
    fn a_long_name_is_cut_short() {
        let name = texts(false, &"語".repeat(80), &[]).pop().unwrap();
        assert_eq!(name, "語".repeat(26) + "…");
    }
}
