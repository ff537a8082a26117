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
/// Those of them that are kept for merging the boxes of a crowded frame, which no estimate foresees.
const MERGING: f32 = 40.0;
/// From the largest network to the smallest.
const SHAPES: [Shape; 12] = [
    Shape::new([32, 96, 192, 128], 2),
    Shape::new([24, 64, 128, 96], 2),
    Shape::new([16, 48, 112, 64], 2),
    Shape::new([16, 40, 96, 56], 2),
    Shape::new([16, 32, 88, 48], 2),
    Shape::new([16, 32, 80, 48], 1),
    Shape::new([16, 32, 64, 40], 1),
    Shape::new([16, 24, 48, 32], 1),
    Shape::new([16, 16, 40, 24], 1),
    Shape::new([8, 16, 32, 24], 1),
    Shape::new([8, 8, 16, 16], 1),
    Shape::new([8; 4], 1),
];
/// The residual blocks on cells of 16 pixels. With them a cell sees about twice the reach.
const COARSE_BLOCKS: usize = 3;
/// A cell gives a box from these log-odds. The focal loss leaves empty cells not far below, so a lower
/// floor only crowds a frame with boxes that are never right.
const FLOOR: f32 = -2.25;
/// The log-odds of a class before training, and the octaves of a box's sides.
const PRIOR: (f32, f32) = (-4.6, -0.5);

/// The size of a network.
struct Shape {
    /// The channels on cells of 4, 8 and 16 pixels, and those ahead of the output.
    widths: [usize; 4],
    /// The depthwise-separable blocks on cells of 8 pixels, before the coarser branch.
    fine_blocks: usize,
}

impl Shape {
    const fn new(widths: [usize; 4], fine_blocks: usize) -> Self {
        Self {
            widths,
            fine_blocks,
        }
    }

    /// The layers, for pictures of so many `channels`.
    ///
    /// The first goes straight to cells of 4 pixels, since a layer on finer ones costs much and learns
    /// little. Most weights are on cells of 16, where they cost few cycles.
    fn stages(&self, channels: usize, classes: usize) -> Vec<Stage> {
        let [first, fine, coarse, head] = self.widths;
        // Grey windows can afford to overlap.
        let stem = if channels == 1 {
            Slide::new(5, 4, 1)
        } else {
            Slide::new(4, 4, 0)
        };
        let mut stages = vec![
            Stage::Conv(first, stem),
            // Without padding, which brings each window near the middle of its cell.
            Stage::Conv(fine, Slide::new(3, 2, 0)),
        ];
        stages.extend(Stage::separable(1, fine).repeat(self.fine_blocks));
        stages.extend(Stage::separable(2, coarse));
        for _ in 0..COARSE_BLOCKS {
            let block = Stage::separable(1, coarse);
            stages.extend(block.into_iter().chain([Stage::Residual(block.len())]));
        }
        stages.extend([Stage::Pointwise(fine), Stage::Merge]);
        stages.extend(Stage::separable(1, head));
        stages.push(Stage::Output(BOX_CHANNELS + classes));
        stages
    }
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
        let usual = (CYCLES_A_PIXEL - MERGING) * f32::from(frame.0) * f32::from(frame.1) / 1e6;
        let (mut bytes, mut millions) = (0, 0.0);
        for shape in SHAPES {
            let random = &mut Random::new(options.seed, "single shot", 0);
            let stages = shape.stages(self.channels, self.classes);
            let mut network = Network::new(self.channels, &stages, random);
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

#[cfg(test)]
mod tests {
    use super::super::geometry::{REACH, SHRINK};
    use super::*;

    #[test]
    fn the_default_network_leaves_cycles_for_colours_and_for_merging() {
        for channels in [1, 3] {
            let names = write::names("object", ["background", "a", "b", "c"], []);
            let mould = Mould {
                sections: Sections::default().with(tag::NAMES, names),
                settings: Settings {
                    window: [8, 8],
                    shrink: SHRINK,
                    reach: REACH as u8,
                    ..Settings::default()
                },
                channels,
                classes: 3,
            };
            let network = mould.network(&Options::default()).unwrap();
            let trained = mould.cast(&quantized(&network, &[])).unwrap();
            let cycles = scan_cycles(&trained.model(), (160, 120)).unwrap();
            assert!((700..=760).contains(&(cycles / (160 * 120))), "{cycles}");
        }
    }
}
