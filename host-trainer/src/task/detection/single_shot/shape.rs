//! The network's layers, as wide as the bytes and the cycles allow.

use crate::base::error::{OptionFault, Result, TrainFault};
use crate::learn::nn::LANES;
use crate::learn::nn::fully_convolutional::{Network, Stage};
use crate::learn::nn::maps::Slide;
use crate::learn::random::Random;
use crate::model::Trained;
use crate::model::cycles::{scan_cycles, stated_frame};
use crate::model::quantize::single_shot::quantized;
use crate::model::sections::Sections;
use crate::model::trunk::graph::Paced;
use crate::task::detection::options::Options;
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::single_shot::{
    BOX_CHANNELS, Decoder, EVEN_ODDS, LOGIT_STEPS, Output, Settings, Stored,
};
use tinyvote_format::write;

/// The default limits: the bytes of the file, and a Cortex-M4's cycles for each pixel of a frame.
const BYTES: usize = 96 << 10;
const CYCLES_A_PIXEL: f32 = 800.0;
/// The widths that are tried, in eighths of the usual one, which is the widest without a budget.
const EIGHTHS: [usize; 12] = [24, 20, 16, 14, 12, 10, 8, 7, 6, 5, 4, 2];
/// A cell gives a box from these log-odds, which is one chance in 30.
const FLOOR: f32 = -3.4;
/// The log-odds of a class before training, and the octaves of a box's sides.
const PRIOR: (f32, f32) = (-4.6, -0.5);

/// The layers at so many `eighths` of their usual width.
///
/// Three plain convolutions reach cells of 8 pixels. Most weights are in cells of 16, where they cost
/// few cycles. A depthwise layer reads a narrow tensor, since three rows of it must be kept.
fn stages(eighths: usize, classes: usize) -> Vec<Stage> {
    let wide = |usual: usize| ((usual * eighths / 8 + LANES / 2 - 1) / LANES).max(1) * LANES;
    let slide = |stride, padding| Slide { stride, padding };
    let (same, point) = (Stage::Depthwise(slide(1, 1)), |usual| {
        Stage::Pointwise(wide(usual))
    });
    vec![
        Stage::Conv(wide(8), slide(2, 1)),
        Stage::Conv(wide(16), slide(2, 1)),
        // Without padding, which brings each window to the middle of its cell.
        Stage::Conv(wide(32), slide(2, 0)),
        same,
        point(32),
        same,
        point(32),
        Stage::Depthwise(slide(2, 1)),
        point(64),
        same,
        point(96),
        point(64),
        same,
        point(128),
        point(32),
        Stage::Merge,
        same,
        point(48),
        Stage::Output(BOX_CHANNELS + classes),
    ]
}

/// All of a model but its network's weights.
#[derive(Clone)]
pub struct Mould {
    /// Those of the names and the provenance.
    pub sections: Sections,
    pub settings: Settings,
    pub channels: usize,
    pub classes: usize,
}

impl Mould {
    /// The model with this `trunk`.
    pub fn cast(&self, trunk: &Paced) -> Result<Trained> {
        let floor = ((FLOOR * LOGIT_STEPS as f32) as i32 + EVEN_ODDS) as i8;
        let output = Output {
            layer: (trunk.paces.len() / 2 - 1) as u8,
            decoder: Decoder::Centres { floor },
        };
        let head = write::record(&Stored {
            settings: self.settings,
            outputs: &write::record(&output),
            paces: &trunk.paces,
            look_alikes: &[],
        });
        let sections = self
            .sections
            .clone()
            .with(tag::TRUNK, trunk.section.clone());
        sections.with(tag::SINGLE_SHOT, head).finish()
    }

    /// The widest untrained network that `options` allow.
    pub fn network(&self, options: &Options) -> Result<Network> {
        /// The calibration and the threshold take up to this many more bytes than their zeros do.
        const SETTINGS_BYTES: usize = 16;
        let (frame, max_bytes) = (
            stated_frame(&self.settings),
            options.max_bytes.unwrap_or(BYTES),
        );
        let usual = CYCLES_A_PIXEL * f32::from(frame.0) * f32::from(frame.1) / 1e6;
        let (mut bytes, mut millions) = (0, 0.0);
        for eighths in EIGHTHS
            .into_iter()
            .filter(|&it| it <= 8 || options.budget.is_some())
        {
            let random = &mut Random::new(options.seed, "single shot", 0);
            let mut network = Network::new(self.channels, &stages(eighths, self.classes), random);
            let model = self.cast(&quantized(&network, &[]))?;
            bytes = model.bytes().len() + SETTINGS_BYTES;
            millions = scan_cycles(&model.model(), frame).unwrap_or(0) as f32 / 1e6;
            if bytes <= max_bytes && millions <= options.budget.unwrap_or(usual) {
                let biases = network
                    .layers
                    .last_mut()
                    .map(|layer| &mut layer.shifts[2..]);
                let (sides, logits) = biases.expect("it has layers").split_at_mut(2);
                sides.fill(PRIOR.1);
                logits.fill(PRIOR.0);
                return Ok(network);
            }
        }
        if bytes > max_bytes {
            Err(TrainFault::too_small(max_bytes, bytes))?;
        }
        let least = (millions * 10.0).ceil() / 10.0;
        Err(OptionFault::Invalid {
            option: "budget",
            expected: format!(
                "at least {least} for a network on frames of {}x{}",
                frame.0, frame.1
            ),
        })?
    }
}
