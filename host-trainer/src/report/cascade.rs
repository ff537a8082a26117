//! What a detector holds.

use crate::model::summary::StageSummary;
use serde::Serialize;
use std::fmt;
use tinyvote_firmware::scan::{Detector, Options};
use tinyvote_firmware::{Model, Score};
use tinyvote_format::layout::{cascade::UPRIGHT_TILT, judge::WHOLE_SIDE};

#[derive(Clone, Debug, Serialize)]
struct Scratch {
    width: u16,
    height: u16,
    bytes: usize,
}

#[derive(Clone, Debug, Serialize)]
struct JudgeSummary {
    /// Those of each layer's outputs.
    channels: Vec<usize>,
    bytes: usize,
    multiplications: usize,
    /// The least and greatest width that is scanned by default, over the frame's longer side.
    widths: Option<[f64; 2]>,
}

/// What `inspect` says of a detector.
#[derive(Clone, Debug, Serialize)]
pub struct CascadeSummary {
    width: u8,
    height: u8,
    levels_an_octave: usize,
    threshold: f64,
    stages: Vec<StageSummary>,
    /// The degrees of roll that a scan may ask for.
    most_tilt: u8,
    judge: Option<JudgeSummary>,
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
            most_tilt: model.tilted().map_or(UPRIGHT_TILT, |(degrees, _)| degrees),
            judge: model.judge().map(|judge| JudgeSummary {
                channels: judge.blocks().map(|block| block.output.channels).collect(),
                bytes: judge.layers.len(),
                multiplications: judge.blocks().map(|block| block.multiplications()).sum(),
                widths: (judge.widths != [0; 2]).then(|| {
                    judge
                        .widths
                        .map(|width| f64::from(width) / f64::from(WHOLE_SIDE))
                }),
            }),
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
        })?;
        if let Some(judge) = &self.judge {
            let channels = Vec::from_iter(judge.channels.iter().map(usize::to_string)).join("-");
            writeln!(
                f,
                "judge: layers of {channels}, {} bytes, {} multiplications a look",
                judge.bytes, judge.multiplications
            )?;
            if let Some([least, most]) =
                judge.widths.map(|widths| widths.map(|width| 100.0 * width))
            {
                writeln!(
                    f,
                    "sizes: from {least:.1}% to {most:.0}% of the frame's longer side, unless a scan sets its own"
                )?;
            }
        }
        writeln!(f, "tilt:  up to {} degrees", self.most_tilt)
    }
}
