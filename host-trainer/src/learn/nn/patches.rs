//! Teaches a fully convolutional network to describe each patch of a picture, from good pictures alone.
//!
//! Its first output is the log-odds that a defect was painted there, which finds what is unlike the
//! surface. The others copy fixed filters, which say what the patch looks like.

use super::augment::{Images, LEVEL};
use super::defects::Surface;
use super::fully_convolutional::{Batch, Network};
use super::loss::logistic_gradient;
use super::teacher::{Source, Teacher};
use crate::base::progress::Progress;
use crate::learn::bilinear::{Between, sample};
use crate::learn::random::Random;
use tinyvote_format::layout::layer::Size;

/// The side of a patch.
pub const PATCH: usize = 8;
/// What the outputs for a grey and for a colour patch are called.
pub const OUTPUTS: [[&str; 8]; 2] = [
    [
        "defect",
        "brightness",
        "brightness around",
        "contrast",
        "edges across",
        "edges down",
        "edges falling",
        "edges rising",
    ],
    [
        "defect",
        "brightness",
        "red against green",
        "blue against yellow",
        "edges across",
        "edges down",
        "edges falling",
        "edges rising",
    ],
];

/// The pixels of each part of a batch, and the longest side of a crop.
const PART_PIXELS: usize = 48_000;
pub const BATCH_PIXELS: usize = Painted::PARTS * PART_PIXELS;
const CROP: usize = 96;
/// A crop has up to one defect for so many of its pixels.
const PIXELS_A_DEFECT: usize = 1200;
/// The evidence in a patch from which it has a defect. One with less, or beside one, teaches nothing.
const PLAIN_TO_SEE: f32 = 16.0;
/// What the filters' squared errors weigh beside the defects' cross-entropy, on a texture and on a part.
/// A part's boxes are narrow, and are only as good as the network's copy of the filters.
const FILTERS_WEIGHTS: [f32; 2] = [0.01, 0.1];

/// What changes from one frame of a good part to the next.
#[derive(Clone, Copy)]
pub struct Changes {
    /// The most that the gain changes, as a logarithm, and the brightness, in grey levels.
    pub light: (f32, f32),
    /// The most that the gain of each colour changes besides.
    pub tint: f32,
    /// The most that the part moves, as a share of the longer side, and turns or nears, in radians.
    pub pose: (f32, f32),
}

/// Those that a network is taught to pass over.
const TAUGHT: Changes = Changes {
    light: (0.2, 10.0),
    tint: 0.05,
    pose: (0.02, 0.04),
};

/// The most that the gain and the tint change in half the crops of a part, so that a device can learn it
/// in another light. A texture has none such: its stains differ from it in little else.
const RELIT: (f32, f32) = (0.6, 0.3);
/// Where its place explains this share of the variance of a patch's filters, the pictures are of a part.
const PLACED: f32 = 0.5;
/// The most pictures that this is judged on.
const COMPARED: usize = 100;

impl Changes {
    /// Fills `view`, which is of this `size`, from a random `corner` of a picture of `images`.
    pub fn render(
        self,
        (images, row): (Images<'_>, usize),
        (size, corner): (Size, [usize; 2]),
        random: &mut Random,
        view: &mut [f32],
    ) {
        let (whole, pixels) = (images.size, &images.pixels[row]);
        let reach = (self.pose.0 * whole.width.max(whole.height) as f32).max(1.0);
        // Interpolation blurs the grain, so most views keep their pixels whole.
        let warp = if random.chance(0.3) { self.pose.1 } else { 0.0 };
        let mut within = |most: f32| random.between(-most, most);
        let shift = [(); 2].map(|()| within(reach + 0.5).round() + within(12.0 * warp).fract());
        let (zoom, turn) = (1.0 + within(warp), within(warp));
        let (gain, offset) = (libm::expf(within(self.light.0)), within(self.light.1));
        let middle = [whole.width, whole.height].map(|side| side as f32 / 2.0);
        let tilt = middle.map(|half| within(self.light.0.min(TAUGHT.light.0) / 4.0) / half);
        let tints = match size.channels {
            1 => [1.0; 3],
            _ => [(); 3].map(|()| libm::expf(within(self.tint))),
        };
        for (at, pixel) in view.chunks_mut(size.channels).enumerate() {
            let x = (corner[0] + at % size.width) as f32 - middle[0];
            let y = (corner[1] + at / size.width) as f32 - middle[1];
            let gain = gain * (1.0 + tilt[0] * x + tilt[1] * y);
            let (x, y) = (
                Between::new(zoom * x + turn * y + middle[0] + shift[0], whole.width),
                Between::new(zoom * y - turn * x + middle[1] + shift[1], whole.height),
            );
            for (channel, value) in pixel.iter_mut().enumerate() {
                let level = sample(x, y, |x, y| {
                    pixels[y * whole.row() + x * whole.channels + channel]
                });
                *value =
                    ((level * gain * tints[channel] + offset).clamp(0.0, 255.0) - 128.0) * LEVEL;
            }
        }
    }
}

/// What a network should make of one patch.
pub struct Target {
    /// Whether it has a defect, unless that is in doubt.
    defect: Option<bool>,
    filters: [f32; 7],
}

/// The means over the patch at `left`, `top` of a `view`: of its three colours, and of its squared edges
/// in four directions.
fn means(view: &[f32], size: Size, left: usize, top: usize) -> [f32; 7] {
    let level = |x: usize, y: usize, channel: usize| {
        let (x, y) = (
            (left + x).min(size.width - 1),
            (top + y).min(size.height - 1),
        );
        view[y * size.row() + x * size.channels + channel.min(size.channels - 1)]
    };
    let mut means = [0.0; 7];
    for (x, y) in (0..PATCH).flat_map(|y| (0..PATCH).map(move |x| (x, y))) {
        let [a, b, c, d] =
            [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].map(|(x, y)| level(x, y, 1));
        let edges = [(a + c - b - d) / 2.0, (a + b - c - d) / 2.0, a - d, b - c].map(|it| it * it);
        let all = [0, 1, 2]
            .map(|channel| level(x, y, channel))
            .into_iter()
            .chain(edges);
        (means.iter_mut().zip(all)).for_each(|(mean, it)| *mean += it / (PATCH * PATCH) as f32);
    }
    means
}

/// The fixed filters of a patch with these `own` means, and those `around` it. Edges are taken over its
/// neighbours too, so that a part which has moved a little keeps them.
fn filters(own: [f32; 7], around: [f32; 7], channels: usize) -> [f32; 7] {
    const LEAST_EDGE: f32 = 3.0 * LEVEL;
    /// What a colour's lead weighs, and the level below black that it is a share of, which calms dark patches.
    const HUE: (f32, f32) = (3.0, -160.0 * LEVEL);
    let edge = |at: usize| libm::logf(LEAST_EDGE * LEAST_EDGE + around[at]) / 2.0 + 1.5;
    let [a, b, c] = match channels {
        1 => [own[0], around[0], own[0] - around[0]],
        _ => {
            // Opponent colours, which hardly change with the light's strength.
            let ([red, green, blue, ..], yellow) = (own, (own[0] + own[1]) / 2.0);
            let brightness = (red + green + blue) / 3.0;
            let [redder, bluer] =
                [red - green, blue - yellow].map(|lead| HUE.0 * lead / (brightness - HUE.1));
            [brightness, redder.clamp(-3.0, 3.0), bluer.clamp(-3.0, 3.0)]
        }
    };
    [a, b, c, edge(3), edge(4), edge(5), edge(6)]
}

/// The target of each patch of a `view`, in whose pixels defects have left this `evidence`.
fn targets(view: &[f32], size: Size, evidence: &[f32]) -> impl Iterator<Item = Target> {
    let (across, down) = (size.width / PATCH, size.height / PATCH);
    let mut sums = vec![0.0; across * down];
    for (at, more) in evidence.iter().enumerate() {
        sums[at / size.width / PATCH * across + at % size.width / PATCH] += more;
    }
    let of_patch = |patch: usize| means(view, size, patch % across * PATCH, patch / across * PATCH);
    let own = Vec::from_iter((0..across * down).map(of_patch));
    (0..across * down).map(move |patch| {
        let near = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
        let neighbours = near(patch / across, down)
            .flat_map(|y| near(patch % across, across).map(move |x| y * across + x));
        let count = neighbours.clone().count() as f32;
        let around =
            std::array::from_fn(|at| neighbours.clone().map(|it| own[it][at] / count).sum());
        let is_clear = neighbours.clone().all(|it| sums[it] < 1.0);
        let is_plain = sums[patch] >= PLAIN_TO_SEE;
        Target {
            defect: (is_plain || is_clear).then_some(is_plain),
            filters: filters(own[patch], around, size.channels),
        }
    })
}

/// Whether the pictures in these `rows` of `images`, with such `changes`, show a part that is always in
/// one place, and not a texture.
pub fn is_placed(
    images: Images<'_>,
    rows: &[usize],
    changes: Changes,
    random: &mut Random,
) -> bool {
    let size = images.size;
    let (mut view, clean) = (
        vec![0.0; size.row() * size.height],
        vec![0.0; size.width * size.height],
    );
    let mut places = vec![Vec::new(); clean.len() / (PATCH * PATCH)];
    for at in 0..COMPARED {
        changes.render(
            (images, rows[at * rows.len() / COMPARED]),
            (size, [0; 2]),
            random,
            &mut view,
        );
        (places.iter_mut().zip(targets(&view, size, &clean)))
            .for_each(|(all, it)| all.push(it.filters));
    }
    let variance = |patches: &[[f32; 7]]| -> f32 {
        let mean = |of: &dyn Fn(&[f32; 7]) -> f32| {
            patches.iter().map(of).sum::<f32>() / patches.len() as f32
        };
        let of_filter = |at: usize| {
            let centre = mean(&|it| it[at]);
            mean(&|it| (it[at] - centre) * (it[at] - centre))
        };
        (0..7).map(of_filter).sum()
    };
    let within = places.iter().map(|it| variance(it)).sum::<f32>() / places.len() as f32;
    within < (1.0 - PLACED) * variance(&places.concat())
}

/// Crops of some good pictures, whose sides are whole patches, with defects painted on them.
pub struct Painted<'a> {
    pub images: Images<'a>,
    pub rows: &'a [usize],
    pub is_placed: bool,
}

impl Source for Painted<'_> {
    const PARTS: usize = 2;
    const MEASURED_PARTS: usize = 24;
    type Tools = ();
    type Target = Target;

    fn part(&self, random: &mut Random, (): &mut (), batch: &mut Batch) -> Vec<Target> {
        let mut wanted = Vec::new();
        while wanted.len() * PATCH * PATCH < PART_PIXELS {
            self.draw(random, batch, &mut wanted);
        }
        wanted
    }
}

impl Painted<'_> {
    /// Adds a random crop with defects to `batch`, and its patches to `wanted`.
    fn draw(&self, random: &mut Random, batch: &mut Batch, wanted: &mut Vec<Target>) {
        let whole = self.images.size;
        let size = Size {
            width: whole.width.min(CROP),
            height: whole.height.min(CROP),
            ..whole
        };
        // Crops reach past the edges and are pushed back, or the edges would seldom be seen.
        let corner = [whole.width - size.width, whole.height - size.height]
            .map(|room| (random.below(room + CROP / 2).saturating_sub(CROP / 4)).min(room));
        let row = self.rows[random.below(self.rows.len())];
        let pixels = batch.push((size.width, size.height), size.channels);
        let (is_placed, mut changes) = (self.is_placed, TAUGHT);
        if is_placed && random.chance(0.5) {
            (changes.light.0, changes.tint) = RELIT;
        }
        changes.render((self.images, row), (size, corner), random, pixels);
        let mut evidence = vec![0.0; size.width * size.height];
        for _ in 0..random.below(1 + evidence.len().div_ceil(PIXELS_A_DEFECT)) {
            Surface {
                pixels,
                size,
                is_placed,
            }
            .paint(random, &mut evidence);
        }
        wanted.extend(targets(pixels, size, &evidence));
    }
}

impl Teacher<Painted<'_>> {
    /// Trains `network` for so many `batches`.
    pub fn train(&self, network: &mut Network, batches: usize, progress: &dyn Progress) {
        let (mut run, settled) = self.run(batches);
        let weight = FILTERS_WEIGHTS[usize::from(self.source.is_placed)];
        let gradients = |network: &Network, number: usize| {
            self.with_part("defects", number, |batch, work, wanted| {
                let channels = network.last().channels;
                network.gradients(batch, work, |outputs, gradients| {
                    let each = outputs.chunks(channels).zip(gradients.chunks_mut(channels));
                    for ((made, gradients), target) in each.zip(wanted) {
                        let slope = |is: bool| logistic_gradient(made[0], is.into());
                        gradients[0] = target.defect.map_or(0.0, slope);
                        for (at, filter) in (1..).zip(target.filters) {
                            gradients[at] = weight * (made[at] - filter);
                        }
                    }
                })
            })
        };
        run.until(settled, network, gradients, progress);
        self.settle(network);
        run.until(batches, network, gradients, progress);
    }
}

#[cfg(test)]
mod tests {
    use super::{LEVEL, filters};

    #[test]
    fn another_colour_moves_the_hues_far_more_than_another_light() {
        let hues = |colour: [f32; 3], gain: f32| {
            let mut means = [0.0; 7];
            (means.iter_mut().zip(colour)).for_each(|(to, it)| *to = (gain * it - 128.0) * LEVEL);
            let [_, redder, bluer, ..] = filters(means, means, 3);
            [redder, bluer]
        };
        let (tan, blue) = ([170.0, 130.0, 80.0], [40.0, 70.0, 170.0]);
        let [usual, dimmed, other] = [hues(tan, 1.0), hues(tan, 0.8), hues(blue, 1.0)];
        for at in 0..2 {
            assert!((other[at] - usual[at]).abs() > 20.0 * (dimmed[at] - usual[at]).abs());
        }
    }
}
