//! The network's layers, as wide as the bytes and the cycles allow.

use crate::base::error::{OptionFault, Result, TrainFault};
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
/// The channels of the layers that [`stages`] lists, from the widest network to the narrowest.
const WIDTHS: [[usize; 7]; 10] = [
    [24, 48, 96, 160, 256, 320, 128],
    [16, 32, 64, 96, 128, 160, 64],
    [16, 24, 48, 64, 128, 160, 64],
    [8, 16, 32, 64, 96, 128, 48],
    [8, 16, 24, 56, 80, 112, 40],
    [8, 16, 24, 48, 64, 64, 32],
    [8, 16, 16, 40, 56, 64, 24],
    [8, 8, 16, 32, 48, 48, 24],
    [8, 8, 8, 16, 24, 24, 16],
    [8; 7],
];
/// A cell gives a box from these log-odds, which is one chance in 30.
const FLOOR: f32 = -3.4;
/// The log-odds of a class before training, and the octaves of a box's sides.
const PRIOR: (f32, f32) = (-4.6, -0.5);

/// The layers of these `widths`.
///
/// Three plain convolutions reach cells of 8 pixels. Most weights are in cells of 16, where they cost
/// few cycles. A depthwise layer reads a narrow tensor, since three rows of it must be kept.
fn stages(widths: [usize; 7], classes: usize) -> Vec<Stage> {
    let [first, second, fine, coarse, wide, wider, head] = widths;
    let slide = |stride, padding| Slide { stride, padding };
    let (same, point) = (Stage::Depthwise(slide(1, 1)), Stage::Pointwise);
    vec![
        Stage::Conv(first, slide(2, 1)),
        Stage::Conv(second, slide(2, 1)),
        // Without padding, which brings each window to the middle of its cell.
        Stage::Conv(fine, slide(2, 0)),
        same,
        point(fine),
        same,
        point(fine),
        Stage::Depthwise(slide(2, 1)),
        point(coarse),
        same,
        point(wide),
        point(coarse),
        same,
        point(wider),
        point(fine),
        Stage::Merge,
        same,
        point(head),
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
        for widths in WIDTHS {
            let random = &mut Random::new(options.seed, "single shot", 0);
            let mut network = Network::new(self.channels, &stages(widths, self.classes), random);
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
