//! The front end that describes each patch of a picture: its size, its layers, and their training.

use super::options::Options;
use super::pictures::{have_colour, pixels};
use crate::base::error::{Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::{Trunk, pictures};
use crate::learn::nn::augment::{Images, LEVEL};
use crate::learn::nn::fully_convolutional::{Network, Stage};
use crate::learn::nn::maps::Slide;
use crate::learn::nn::patches::{BATCH_PIXELS, Changes, OUTPUTS, PATCH, Painted, is_placed};
use crate::learn::nn::teacher::Teacher;
use crate::learn::random::Random;
use crate::model::cycles::trunk::{self, instructions};
use crate::model::quantize::single_shot::{Extremes, of_patches};
use std::path::PathBuf;
use tinyvote_firmware::Input;
use tinyvote_format::layout::layer::Size;

/// The most pixels that a picture is seen at, unless a size is asked for, and the fewest patches along a side.
const PIXELS: usize = 256 * 192;
const LEAST_SIDE: usize = 2;
/// The channels on cells of 2, 4, 8 and 16 pixels, from the largest network to the smallest.
const WIDTHS: [[usize; 4]; 4] = [[16, 24, 48, 64], [8, 24, 32, 48], [8, 16, 24, 24], [8; 4]];
/// The times that each pixel is seen, and the fewest and most batches that this may come to.
const EPOCHS: usize = 100;
const BATCHES: (usize, usize) = (2000, 12_000);
/// The fewest for a part, whose layout must be learnt too, and in many lights.
const PART_BATCHES: usize = 5000;
/// The log-odds of a defect before training.
const PRIOR: f32 = -3.0;
/// The instructions that reading a pixel and scoring a patch take.
const READING: (usize, usize) = (30, 5000);

/// Those that must raise no alarm.
const HARMLESS: Changes = Changes {
    light: (0.15, 6.0),
    tint: 0.03,
    pose: (0.015, 0.02),
};

fn stages([first, second, fine, coarse]: [usize; 4]) -> Vec<Stage> {
    // These paddings bring each window near the middle of its patch.
    let mut stages = vec![
        Stage::Conv(first, Slide::new(4, 2, 1)),
        Stage::Conv(second, Slide::new(3, 2, 0)),
    ];
    for (stride, width) in [(2, fine), (1, fine), (2, coarse), (1, coarse)] {
        stages.extend(Stage::separable(stride, width));
    }
    stages.extend([Stage::Residual(2), Stage::Pointwise(fine), Stage::Merge]);
    stages.extend(Stage::separable(1, fine));
    stages.push(Stage::Output(OUTPUTS[0].len()));
    stages
}

/// Good pictures, and a network that has yet to learn from them.
pub struct Patches {
    pub size: Size,
    pixels: Vec<Vec<u8>>,
    network: Network,
}

impl Patches {
    /// The middle size among some of the pictures at `paths`, so that a stray one does not set it.
    pub fn usual_size(paths: &[PathBuf], opening: &pictures::Options) -> Result<(u16, u16)> {
        let some = paths.iter().step_by((paths.len() / 9).max(1));
        let sizes = some.map(|path| Ok(opening.open(path)?.layout().size()));
        let mut sizes = sizes.collect::<Result<Vec<_>>>()?;
        sizes
            .sort_unstable_by_key(|&(width, height)| (u32::from(width) * u32::from(height), width));
        Ok(sizes.get(sizes.len() / 2).copied().unwrap_or_default())
    }

    /// Reads the pictures at `paths`, as large as `options` allow, for the widest network that leaves
    /// `rest` of the `bytes` for so many patches.
    pub fn read(
        (paths, opening): (&[PathBuf], &pictures::Options),
        options: &Options,
        (bytes, rest): (usize, &dyn Fn(usize) -> usize),
        seed: u64,
    ) -> Result<Self> {
        let colour = options
            .colour
            .map_or_else(|| have_colour(paths, opening), Ok)?;
        let (width, height) = match options.resize {
            Some((width, height)) => (width.into(), height.into()),
            None => Self::usual_size(paths, opening)?,
        };
        let own = usize::from(width) * usize::from(height);
        let sized = |pixels: usize| {
            let scale = (pixels as f32 / own as f32).sqrt() / PATCH as f32;
            let side =
                |side: u16| ((f32::from(side) * scale).round() as usize).clamp(LEAST_SIDE, 255);
            Size {
                width: PATCH * side(width),
                height: PATCH * side(height),
                channels: if colour { 3 } else { 1 },
            }
        };
        let sizes = match options.resize {
            Some(_) => vec![sized(own)],
            None => Vec::from_iter((0..6).map(|halvings| sized(own.min(PIXELS) >> halvings))),
        };
        let (mut smallest, mut fastest) = (usize::MAX, f64::INFINITY);
        for (size, widths) in sizes
            .into_iter()
            .flat_map(|size| WIDTHS.map(|it| (size, it)))
        {
            let random = &mut Random::new(seed, "patches", 0);
            let mut network = Network::new(size.channels, &stages(widths), random);
            let (trunk, pixels) = (of_patches(&network, &[], size)?, size.width * size.height);
            let patches = pixels / (PATCH * PATCH);
            let needed = trunk.section().len() + rest(patches);
            let reading = (READING.0 * pixels + READING.1 * patches) as u64;
            let millions = (instructions(trunk::trunk(trunk.view())) + reading) as f64 / 1e6;
            smallest = smallest.min(needed);
            if needed > bytes {
                continue;
            }
            fastest = fastest.min(millions);
            if options.budget.is_none_or(|most| millions <= most) {
                network.layers.last_mut().expect("it has layers").shifts[0] = PRIOR;
                let pixels = self::pixels(paths, opening, size)?;
                return Ok(Self {
                    size,
                    pixels,
                    network,
                });
            }
        }
        Err(match smallest > bytes {
            true => TrainFault::too_small(bytes, smallest),
            false => TrainFault::TooSlow((fastest * 100.0).ceil() / 100.0),
        })?
    }

    fn images(&self) -> Images<'_> {
        Images {
            size: self.size,
            pixels: &self.pixels,
        }
    }

    /// Whether these `rows` show a part that is always in one place.
    pub fn is_placed(&self, rows: &[usize], seed: u64) -> bool {
        is_placed(
            self.images(),
            rows,
            HARMLESS,
            &mut Random::new(seed, "placed", 0),
        )
    }

    /// The trunk that is learnt from these `rows`.
    pub fn train(
        &self,
        (rows, is_placed): (&[usize], bool),
        (epochs, seed): (Option<usize>, u64),
        progress: &dyn Progress,
    ) -> Result<Trunk> {
        let of = |epochs: usize| {
            (epochs * rows.len() * self.size.width * self.size.height).div_ceil(BATCH_PIXELS)
        };
        let fewest = if is_placed { PART_BATCHES } else { BATCHES.0 };
        let batches = epochs.map_or(of(EPOCHS).clamp(fewest, BATCHES.1), of);
        let (teacher, mut network) = (
            Teacher::new(
                Painted {
                    images: self.images(),
                    rows,
                    is_placed,
                },
                seed,
            ),
            self.network.clone(),
        );
        progress.begin("training on painted defects", batches);
        teacher.train(&mut network, batches, progress);
        let ranges = teacher.measure(&network, "ranges", |work| Extremes::of(&network, work));
        of_patches(&network, &ranges, self.size)
    }

    /// The outputs of `trunk` for picture `row`. View 0 is the picture itself, and each other `view`
    /// has a small change of light and position.
    pub fn outputs(&self, trunk: &Trunk, row: usize, view: usize, seed: u64) -> Result<Vec<f32>> {
        let mut tensor = Vec::from_iter(self.pixels[row].iter().map(|&pixel| (pixel ^ 0x80) as i8));
        if view > 0 {
            let random = &mut Random::new(seed, "harmless", row << 8 | view);
            let mut levels = vec![0.0; tensor.len()];
            HARMLESS.render(
                (self.images(), row),
                (self.size, [0; 2]),
                random,
                &mut levels,
            );
            tensor = Vec::from_iter(levels.iter().map(|level| (level / LEVEL).round() as i8));
        }
        trunk.outputs(Input::Tensor(&tensor))
    }
}
