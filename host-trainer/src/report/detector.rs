//! What a detector holds, and how it does on photos and on sequences of frames.

use super::inspection::VoteSummary;
use super::page::STYLE;
use super::plot::{Plot, Series};
use crate::vision::curve::{Outcomes, Point};
use anyhow::Result;
use html_escape::encode_text;
use serde::Serialize;
use std::fmt;
use tinyvote_firmware::scan::{Detector, Options};
use tinyvote_firmware::{Model, Score};
use tinyvote_format::layout::cascade::{Settings, Source, Stage};

/// One stage of a cascade.
#[derive(Clone, Debug, Serialize)]
pub struct StageSummary {
    input: &'static str,
    vote: VoteSummary,
    threshold: f64,
}

impl StageSummary {
    pub fn new(settings: &Settings, index: usize, stage: &Stage<'_>) -> Option<Self> {
        Some(Self {
            input: match stage.source {
                Source::Half => "half-size window",
                Source::Window => "window",
                Source::Scores => "earlier scores",
            },
            vote: VoteSummary::new(&stage.vote(settings.shape(stage.source, index))?),
            threshold: Score::from_bits(stage.threshold).to_num(),
        })
    }
}

impl fmt::Display for StageSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on the {}", self.vote, self.input)
    }
}

#[derive(Clone, Debug, Serialize)]
struct Scratch {
    width: u16,
    height: u16,
    bytes: usize,
}

/// What `inspect` says of a detector.
#[derive(Clone, Debug, Serialize)]
pub struct CascadeSummary {
    width: u8,
    height: u8,
    levels_an_octave: usize,
    threshold: f64,
    stages: Vec<StageSummary>,
    scratch: Vec<Scratch>,
}

impl CascadeSummary {
    pub fn new(model: &Model<'_>) -> Option<Self> {
        let cascade = model.cascade()?;
        let settings = cascade.settings;
        let scratch = |(width, height)| {
            let bytes = Detector::scratch_size(model, (width, height), &Options::default()).ok()?;
            Some(Scratch {
                width,
                height,
                bytes,
            })
        };
        let stages = cascade.stages().enumerate();
        Some(Self {
            width: settings.width,
            height: settings.height,
            levels_an_octave: cascade.steps.len(),
            threshold: Score::from_bits(settings.threshold).to_num(),
            stages: stages
                .filter_map(|(index, stage)| StageSummary::new(&settings, index, &stage))
                .collect(),
            scratch: [(96, 96), (160, 120), (320, 240)]
                .into_iter()
                .filter_map(scratch)
                .collect(),
        })
    }
}

impl fmt::Display for CascadeSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.scratch.iter().map(
            |Scratch {
                 width,
                 height,
                 bytes,
             }| format!("{bytes} at {width}x{height}"),
        );
        writeln!(
            f,
            "RAM:   bytes of scratch beside the frame: {}",
            sizes.collect::<Vec<_>>().join(", ")
        )?;
        writeln!(
            f,
            "scan:  a {}x{} window, {} levels an octave, boxes from a score of {:.3}",
            self.width, self.height, self.levels_an_octave, self.threshold
        )?;
        (1..).zip(&self.stages).try_for_each(|(number, stage)| {
            writeln!(
                f,
                "{number:>4}  {stage}, passing from {:.3}",
                stage.threshold
            )
        })
    }
}

/// Objects found against false boxes, on photos whose objects are marked.
#[derive(Clone, Debug, Serialize)]
pub struct PhotoFigures {
    photos: usize,
    objects: usize,
    found_pct: f64,
    #[serde(flatten)]
    chosen: Point,
    curve: Vec<Point>,
}

impl PhotoFigures {
    pub(crate) fn new(photos: usize, outcomes: &Outcomes, threshold: Score) -> Self {
        let limits = [0, 1, 2, 3, 5, 10, 20, 30, 50, 100, 300, 1000];
        let mut curve = limits
            .map(|limit| outcomes.at(outcomes.threshold_for(limit)))
            .to_vec();
        curve.dedup_by_key(|point| (point.found, point.false_boxes));
        let chosen = outcomes.at(threshold);
        Self {
            photos,
            objects: outcomes.objects,
            found_pct: found_pct(&chosen, outcomes.objects),
            chosen,
            curve,
        }
    }

    /// A page with the figures and the curve.
    pub fn html(&self, title: &str) -> Result<String> {
        let point = |point: &Point| (point.false_boxes as f64, found_pct(point, self.objects));
        let plot = Plot {
            title: "Found against false".into(),
            x_label: format!("false boxes in {} photos", self.photos),
            y_label: "objects found, %".into(),
            series: vec![Series {
                points: self.curve.iter().map(point).collect(),
                ..Series::default()
            }],
            ..Plot::default()
        };
        Ok(format!(
            "<!doctype html><html lang=en><meta charset=utf-8><title>{title}</title><style>{STYLE}</style>\
             <h1>{title}</h1>{}<pre>{self}</pre></html>\n",
            plot.svg()?,
            title = encode_text(title)
        ))
    }
}

fn found_pct(point: &Point, objects: usize) -> f64 {
    100.0 * point.found as f64 / objects.max(1) as f64
}

impl fmt::Display for PhotoFigures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Point {
            threshold,
            found,
            false_boxes,
        } = self.chosen;
        writeln!(
            f,
            "at the threshold {threshold:.3}: {found} of {} objects found ({:.1}%), {false_boxes} false boxes in {} photos\n",
            self.objects, self.found_pct, self.photos
        )?;
        writeln!(f, "threshold   found   false")?;
        for point in &self.curve {
            // Four decimals read back as the same score.
            writeln!(
                f,
                "{:>9.4} {:>6.1}% {:>7}",
                point.threshold,
                found_pct(point, self.objects),
                point.false_boxes
            )?;
        }
        Ok(())
    }
}

/// Wakes in a sequence of frames that shows no object.
#[derive(Clone, Debug, Serialize)]
pub struct WakeFigures {
    pub frames: usize,
    pub hours: f64,
    pub frames_with_a_box: usize,
    pub false_wakes: usize,
    pub false_wakes_an_hour: f64,
    /// The best score of any box, whatever the threshold.
    pub highest_score: Option<f64>,
}

impl fmt::Display for WakeFigures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{:.2} false wakes an hour: {} in {} frames ({:.1} minutes), of which {} had a box",
            self.false_wakes_an_hour,
            self.false_wakes,
            self.frames,
            60.0 * self.hours,
            self.frames_with_a_box
        )?;
        if self.false_wakes == 0 {
            writeln!(
                f,
                "a recording of this length shows only that the rate is under {:.1} an hour (95%)",
                3.0 / self.hours
            )?;
        }
        self.highest_score.map_or(Ok(()), |score| {
            write!(f, "the highest score was {score:.4}")
        })
    }
}
