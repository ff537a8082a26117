//! What a detector holds.

use super::layers::Layers;
use crate::base::text::{counted, listed};
use crate::model::cycles::{scan_cycles, single_shot, stated_frame};
use crate::model::summary::StageSummary;
use serde::Serialize;
use std::fmt;
use tinyvote_firmware::scan::{Detector, Options};
use tinyvote_firmware::trainer::Levels;
use tinyvote_firmware::{Kind, Model, Score};
use tinyvote_format::layout::cascade::{Cascade, UPRIGHT_TILT};
use tinyvote_format::layout::judge::WHOLE_SIDE;
use tinyvote_format::layout::single_shot::{Look, SingleShot};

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

#[derive(Clone, Debug, Serialize)]
struct CascadeSummary {
    levels_an_octave: usize,
    stages: Vec<StageSummary>,
    judge: Option<JudgeSummary>,
}

#[derive(Clone, Debug, Serialize)]
struct NetworkSummary {
    colour: bool,
    /// The size that frames are stretched to.
    resize: Option<[u16; 2]>,
    /// The size of each level of a frame, and the cycles of a Cortex-M4 for them all.
    frame: (u16, u16),
    levels: Vec<(usize, usize)>,
    estimated_cycles: u64,
    look_alikes: usize,
    /// At the first level.
    layers: Layers,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Method {
    Cascade(CascadeSummary),
    SingleShot(NetworkSummary),
}

/// What `inspect` says of a detector.
#[derive(Clone, Debug, Serialize)]
pub struct DetectorSummary {
    width: u8,
    height: u8,
    threshold: f64,
    /// The degrees of roll that a scan may ask for.
    most_tilt: u8,
    scratch: Vec<Scratch>,
    #[serde(flatten)]
    method: Method,
}

impl CascadeSummary {
    fn new(model: &Model<'_>, cascade: &Cascade<'_>) -> Self {
        let stages = cascade.stages().enumerate();
        Self {
            levels_an_octave: cascade.steps.len(),
            stages: stages
                .filter_map(|(index, stage)| StageSummary::new(&cascade.settings, index, &stage))
                .collect(),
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
        }
    }
}

impl NetworkSummary {
    fn new(model: &Model<'_>, shot: &SingleShot<'_>) -> Option<Self> {
        let (settings, frame) = (&shot.head.settings, stated_frame(&shot.head.settings));
        let levels = Levels::new(settings, frame, &Options::default()).ok()?;
        let levels = Vec::from_iter(levels.iter().map(|level| level.size));
        Some(Self {
            colour: shot.takes_colour(),
            resize: Some(settings.size).filter(|size| size[0] > 0),
            frame,
            estimated_cycles: scan_cycles(model, frame)?,
            look_alikes: shot.head.look_alikes.len() / size_of::<Look>(),
            layers: Layers::new(
                shot.layers(levels[0]),
                single_shot::each_layer(shot, levels[0]),
            ),
            levels,
        })
    }
}

impl DetectorSummary {
    pub fn new(model: &Model<'_>) -> Option<Self> {
        let (threshold, tilt, method) = match (model.single_shot(), model.cascade()) {
            (Some(shot), _) => {
                let (settings, network) = (shot.head.settings, NetworkSummary::new(model, &shot)?);
                (
                    settings.threshold,
                    settings.tilt,
                    Method::SingleShot(network),
                )
            }
            (_, cascade) => {
                let (cascade, tilt) = (cascade?, model.tilted().map_or(0, |(degrees, _)| degrees));
                (
                    cascade.settings.threshold,
                    tilt,
                    Method::Cascade(CascadeSummary::new(model, &cascade)),
                )
            }
        };
        let Kind::Detector { width, height } = model.kind() else {
            return None;
        };
        let scratch = |(width, height)| {
            let bytes = Detector::scratch_size(model, (width, height), &Options::default()).ok()?;
            Some(Scratch {
                width,
                height,
                bytes,
            })
        };
        Some(Self {
            width,
            height,
            threshold: Score::from_bits(threshold).to_num(),
            most_tilt: tilt.max(UPRIGHT_TILT),
            scratch: [(96, 96), (160, 120), (320, 240)]
                .into_iter()
                .filter_map(scratch)
                .collect(),
            method,
        })
    }
}

impl fmt::Display for CascadeSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, stage) in (1..).zip(&self.stages) {
            writeln!(
                f,
                "{number:>4}  {stage}, passing from {:.3}",
                stage.threshold
            )?;
        }
        let Some(judge) = &self.judge else {
            return Ok(());
        };
        let channels = Vec::from_iter(judge.channels.iter().map(usize::to_string)).join("-");
        writeln!(
            f,
            "judge: layers of {channels}, {} bytes, {} multiplications a look",
            judge.bytes, judge.multiplications
        )?;
        if let Some([least, most]) = judge.widths.map(|widths| widths.map(|width| 100.0 * width)) {
            writeln!(
                f,
                "sizes: from {least:.1}% to {most:.0}% of the frame's longer side, unless a scan sets its own"
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for NetworkSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pixels = if self.colour { "colour" } else { "grey" };
        match self.resize {
            Some([width, height]) => {
                writeln!(f, "input: a {pixels} frame, stretched to {width}x{height}")
            }
            None => writeln!(f, "input: a {pixels} frame of any size"),
        }?;
        let levels = listed(
            self.levels
                .iter()
                .map(|(width, height)| format!("{width}x{height}")),
            "and",
        );
        let ((width, height), millions) = (self.frame, self.estimated_cycles as f64 / 1e6);
        writeln!(
            f,
            "cost:  about {millions:.1} M Cortex-M4 cycles for {width}x{height}, which is scanned at {levels}"
        )?;
        if self.look_alikes > 0 {
            writeln!(
                f,
                "site:  {} left out",
                counted(self.look_alikes, "look-alike")
            )?;
        }
        self.layers.fmt(f)
    }
}

impl fmt::Display for DetectorSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            width,
            height,
            threshold,
            ..
        } = self;
        let sizes =
            (self.scratch.iter()).map(|it| format!("{} at {}x{}", it.bytes, it.width, it.height));
        writeln!(
            f,
            "RAM:   bytes of scratch beside the frame: {}",
            Vec::from_iter(sizes).join(", ")
        )?;
        match &self.method {
            Method::Cascade(cascade) => write!(
                f,
                "scan:  a {width}x{height} window, {} levels an octave, boxes from a score of {threshold:.3}\n{cascade}",
                cascade.levels_an_octave
            ),
            Method::SingleShot(network) => write!(
                f,
                "scan:  single-shot, for boxes from {width}x{height} and from a score of {threshold:.3}\n{network}"
            ),
        }?;
        writeln!(f, "tilt:  up to {} degrees", self.most_tilt)
    }
}
