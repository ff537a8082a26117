//! Synthetic defects, painted on good pictures: scratches, spots, stains, and parts that are missing
//! or out of place. Each is only a few times as strong as the surface's own grain.

use super::augment::LEVEL;
use crate::learn::random::Random;
use std::f32::consts::TAU;
use tinyvote_format::layout::layer::Size;

/// The least grain, in grey levels. A cleaner surface still has a camera's noise.
const LEAST_GRAIN: f32 = 4.0;
/// The pixels on each side of a place that its grain is measured on.
const NEARBY: usize = 10;
/// The weakest and the strongest defect, in grains.
const STRENGTH: (f32, f32) = (2.0, 8.0);
/// A scratch's length and its width, in pixels, and the most that it bends in each.
const SCRATCH: [(f32, f32); 2] = [(16.0, 110.0), (0.7, 3.0)];
const BEND: f32 = 0.15;
/// The widest that its edge is, since a lens blurs it as it does the grain, and the most that its depth
/// changes in a step. A crisp, even line would teach a network to look for drawings.
const SOFTNESS: (f32, f32) = (2.5, 0.2);
/// The share of defects that are scratches. Each touches few patches, and is the hardest kind to learn.
const SCRATCHES: f32 = 0.6;
/// The radius of a spot, and of any other blot.
const SPOT: (f32, f32) = (1.5, 7.0);
const BLOT: (f32, f32) = (4.0, 16.0);
/// The share of a part's defects that erase one of its features, such as a hole or a screw.
const ERASURES: f32 = 0.1;
/// The radius of such a feature, the places that are tried for one, and how far away its cover is taken.
const FEATURE: (f32, f32) = (3.0, 8.0);
const TRIES: usize = 48;
const COVER_WITHIN: f32 = 24.0;

/// A picture that is being painted on.
pub struct Surface<'a> {
    pub pixels: &'a mut [f32],
    pub size: Size,
    /// Whether it is of a part that is always in one place, whose features a network can expect.
    pub is_placed: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Scratch,
    Spot,
    Stain,
    /// Filled with one colour of the picture.
    Missing,
    /// Filled with another part of it.
    Misplaced,
    /// A feature of this radius, covered by what lies so many pixels further on.
    Erased(f32, usize),
}

/// A pixel, and how much of it a defect covers.
type Cover = (usize, f32);

/// A number between these ends, evenly by its logarithm.
fn scaled(random: &mut Random, (least, most): (f32, f32)) -> f32 {
    least * libm::expf(random.between(0.0, libm::logf(most / least)))
}

impl Surface<'_> {
    /// Paints one defect, and adds to each pixel's `evidence` its change in grains, squared.
    pub fn paint(&mut self, random: &mut Random, evidence: &mut [f32]) {
        let Size {
            width,
            height,
            channels,
        } = self.size;
        let place = [width, height].map(|side| random.between(0.0, side as f32));
        let others = [
            Kind::Spot,
            Kind::Spot,
            Kind::Stain,
            Kind::Stain,
            Kind::Missing,
            Kind::Misplaced,
        ];
        let kind = match random.chance(SCRATCHES) {
            true => Kind::Scratch,
            false => others[random.below(others.len())],
        };
        let (place, kind) = match self.is_placed && random.chance(ERASURES) {
            true => self.feature(random),
            false => (place, kind),
        };
        let grain = self.grain(place);
        let covers = match kind {
            Kind::Scratch => self.scratch(place, random),
            Kind::Spot => self.blot(place, SPOT, random),
            Kind::Erased(radius, _) => self.blot(place, (1.5 * radius, 2.0 * radius), random),
            _ => self.blot(place, BLOT, random),
        };
        let sign = if random.chance(0.6) { -1.0 } else { 1.0 };
        let strength = sign * grain * scaled(random, STRENGTH);
        let is_tinted = channels > 1 && random.chance(0.4);
        let tint = [(); 3].map(|()| {
            if is_tinted {
                random.between(-1.0, 1.0)
            } else {
                1.0
            }
        });
        let (other, roughness) = (random.below(width * height), random.between(0.0, 0.3));
        let before = self.pixels.to_vec();
        for (pixel, cover) in covers {
            let rough = 1.0 + roughness * random.between(-1.0, 1.0);
            for (channel, tint) in tint.iter().enumerate().take(channels) {
                let level = |pixel: usize| before[pixel % (width * height) * channels + channel];
                let painted = match kind {
                    Kind::Missing => level(other),
                    Kind::Erased(_, offset) => level(pixel + offset),
                    Kind::Misplaced => level(pixel + other) + strength * tint / 4.0,
                    _ => level(pixel) + strength * tint * rough,
                };
                let painted = painted.clamp(-128.0 * LEVEL, 127.0 * LEVEL);
                let change = cover * (painted - level(pixel));
                self.pixels[pixel * channels + channel] += change;
                evidence[pixel] += (change / grain).powi(2) / channels as f32;
            }
        }
    }

    /// The place of a feature, and how to erase it without a seam: with a piece nearby that differs from
    /// it in the middle, and not at the rim.
    fn feature(&self, random: &mut Random) -> ([f32; 2], Kind) {
        let Size {
            width,
            height,
            channels,
        } = self.size;
        let (radius, count) = (scaled(random, FEATURE), width * height);
        let attempt = |_| {
            let place = [width, height].map(|side| random.between(0.0, side as f32));
            let [x, y] = [(); 2].map(|()| random.between(-COVER_WITHIN, COVER_WITHIN) as isize);
            let offset = (y * width as isize + x).rem_euclid(count as isize) as usize;
            let [mut middle, mut rim] = [0.0; 2];
            for (pixel, [x, y]) in self.around(place, 1.5 * radius) {
                let [here, there] =
                    [pixel, (pixel + offset) % count].map(|at| self.pixels[at * channels]);
                let is_rim = x.abs().max(y.abs()) > radius;
                *if is_rim { &mut rim } else { &mut middle } += (here - there).abs();
            }
            (middle - 2.0 * rim, place, offset)
        };
        let best = (0..TRIES).map(attempt).max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, place, offset) = best.expect("there are tries");
        (place, Kind::Erased(radius, offset))
    }

    /// About the standard deviation of the surface around `place`. As a median, it takes no edge for grain.
    fn grain(&self, place: [f32; 2]) -> f32 {
        let size = self.size;
        let [across, down] = [(place[0], size.width), (place[1], size.height)].map(|(at, side)| {
            (at as usize).saturating_sub(NEARBY)..(at as usize + NEARBY).min(side - 2)
        });
        let level = |x: usize, y: usize| self.pixels[y * size.row() + x * size.channels];
        let steps = down
            .flat_map(|y| (across.clone()).map(move |x| (level(x, y) - level(x + 2, y + 2)).abs()));
        let mut steps = Vec::from_iter(steps);
        let middle = steps.len() / 2;
        (steps.select_nth_unstable_by(middle, f32::total_cmp).1).max(LEAST_GRAIN * LEVEL)
    }

    /// The pixels within `reach` of `place`, each with how far it is across and down.
    fn around(&self, place: [f32; 2], reach: f32) -> impl Iterator<Item = (usize, [f32; 2])> {
        let width = self.size.width;
        let [across, down] = [(place[0], width), (place[1], self.size.height)]
            .map(|(at, side)| (at - reach) as usize..((at + reach + 1.0) as usize).min(side));
        down.flat_map(move |y| {
            let away = move |x: usize| [x as f32 - place[0], y as f32 - place[1]];
            across.clone().map(move |x| (y * width + x, away(x)))
        })
    }

    /// A line from `place` that wanders, and may thin out.
    fn scratch(&self, mut place: [f32; 2], random: &mut Random) -> Vec<Cover> {
        let [length, width] = SCRATCH.map(|ends| scaled(random, ends));
        let (heading, bend) = (random.between(0.0, TAU), random.between(0.0, BEND));
        let (taper, steps) = (random.between(0.0, 0.8), (2.0 * length) as usize);
        let (edge, fade) = (
            random.between(1.0, SOFTNESS.0),
            random.between(0.0, SOFTNESS.1),
        );
        let (mut covers, mut turn, mut depth) = (Vec::new(), 0.0, 1.0f32);
        for step in 0..steps {
            let reach = edge / 2.0 + width * (1.0 - taper * step as f32 / steps as f32) / 2.0;
            depth = (depth + fade * random.peaked(1.0)).clamp(0.4, 1.0);
            let cover = |[x, y]: [f32; 2]| depth * ((reach - libm::hypotf(x, y)) / edge).min(1.0);
            covers.extend((self.around(place, reach)).map(|(pixel, away)| (pixel, cover(away))));
            turn = 0.97 * turn + bend * random.peaked(1.0);
            let (down, across) = libm::sincosf(heading + turn);
            place = [place[0] + across / 2.0, place[1] + down / 2.0];
        }
        covers.retain(|it| it.1 > 0.0);
        covers.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        covers.dedup_by_key(|it| it.0);
        covers
    }

    /// A stretched disc at `place`, with a ragged edge that may be soft.
    fn blot(&self, place: [f32; 2], radii: (f32, f32), random: &mut Random) -> Vec<Cover> {
        let shorter = self.size.width.min(self.size.height) as f32;
        let radius = scaled(random, radii).min(shorter / 3.0);
        let (sin, cos) = libm::sincosf(random.between(0.0, TAU));
        let (squash, edge) = (
            random.between(1.0, 2.5),
            1.0 + radius * random.between(0.0, 0.7).powi(2),
        );
        let bumps = [(); 8].map(|()| random.between(0.7, 1.3));
        let cover = |[x, y]: [f32; 2]| {
            let (x, y) = (cos * x + sin * y, squash * (cos * y - sin * x));
            let at = (libm::atan2f(y, x) / TAU + 1.0) * bumps.len() as f32;
            let [from, to] = [0, 1].map(|next| bumps[(at as usize + next) % bumps.len()]);
            ((radius * (from + (to - from) * at.fract()) - libm::hypotf(x, y)) / edge + 0.5)
                .min(1.0)
        };
        let covers = self.around(place, 1.3 * radius + edge);
        Vec::from_iter((covers.map(|(pixel, away)| (pixel, cover(away)))).filter(|it| it.1 > 0.0))
    }
}
