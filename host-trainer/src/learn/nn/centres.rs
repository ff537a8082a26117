//! The loss of an anchor-free detector. Each cell gives a box and the log-odds of each class.
//!
//! The cells that answer for an object are those near its centre that already do best, as in Feng and
//! others' task-aligned assignment. They learn its box by the IoU, and every cell learns its classes
//! by Li and others' quality focal loss.

use super::loss::quality_focal_gradient;
use super::maps::Sides;
use crate::data::pictures::boxes::Area;
use crate::learn::layer::sigmoid;
use tinyvote_format::layout::single_shot::{BOX_CELLS, BOX_CHANNELS};

/// The pixels along a cell.
pub const CELL: f32 = 8.0;
/// A cell may answer for an object if it is within this share of a side from its centre, but
/// always within the first number of pixels and never past the second.
const NEAR: (f32, f32, f32) = (0.35, CELL, 20.0);
/// Added to an IoU, so that a cell whose box misses still has a claim.
const LEAST_IOU: f32 = 0.05;
/// The most cells that answer for one object.
const ANSWERING: usize = 6;
/// The IoUs at which a box is worth nothing, and at which it is as good as any: people's own boxes
/// differ by that much.
const QUALITY: (f32, f32) = (0.1, 0.85);
/// What a box counts beside its classes. Its gradients are about ten times theirs, and at full weight a
/// small network spends itself on edges and confuses the classes.
const BOX_WEIGHT: f32 = 0.2;
/// What a box's IoU costs, and the distance of each of its four numbers. The second leads a box that
/// has no overlap yet.
const BOX_COSTS: (f32, f32) = (2.0, 0.25);
/// Below these log-odds an empty cell has no gradient to speak of.
const SETTLED: f32 = -5.5;

/// An object in a picture.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub area: Area,
    /// The index of its class. With none, it is neither to be found nor to be missed.
    pub class: Option<usize>,
}

/// The outputs for one picture.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub outputs: &'a [f32],
    pub size: Sides,
    pub channels: usize,
    pub classes: usize,
}

/// A cell that could answer for an object.
#[derive(Clone, Copy)]
struct Claim {
    cell: usize,
    target: usize,
    iou: f32,
    /// How well its place and box suit the object, and that with its score too.
    fit: f32,
    merit: f32,
}

impl Grid<'_> {
    fn cell(&self, cell: usize) -> &[f32] {
        &self.outputs[cell * self.channels..][..BOX_CHANNELS + self.classes]
    }

    fn middle(&self, cell: usize) -> (f32, f32) {
        let middle = |at: usize| (at as f32 + 0.5) * CELL;
        (middle(cell % self.size.0), middle(cell / self.size.0))
    }

    /// The box that a `cell` gives.
    fn area(&self, cell: usize) -> Area {
        let (values, (x, y)) = (self.cell(cell), self.middle(cell));
        let side = |octaves: f32| BOX_CELLS as f32 * CELL * libm::exp2f(octaves.clamp(-4.0, 4.0));
        let centre = (x + values[0] * CELL, y + values[1] * CELL);
        Area::around(centre, side(values[2]), side(values[3]))
    }

    /// The cells whose middles are within `reach` of `centre`, each way.
    fn around(&self, centre: (f32, f32), reach: [f32; 2]) -> impl Iterator<Item = usize> {
        let span = |centre: f32, reach: f32, side: usize| {
            let edge = |at: f32| ((at / CELL + 0.5).max(0.0) as usize).min(side);
            edge(centre - reach)..edge(centre + reach)
        };
        let (columns, width) = (span(centre.0, reach[0], self.size.0), self.size.0);
        span(centre.1, reach[1], self.size.1)
            .flat_map(move |y| columns.clone().map(move |x| y * width + x))
    }

    /// The claims that stand, by object and best first. A cell answers for the object that it fits best.
    fn claims(&self, targets: &[Target]) -> Vec<Claim> {
        let mut claims = Vec::new();
        for (target, Target { area, class }) in targets.iter().enumerate() {
            let Some(class) = class else { continue };
            let reach = [area.width, area.height].map(|side| (NEAR.0 * side).clamp(NEAR.1, NEAR.2));
            for cell in self.around(area.centre(), reach) {
                let ((x, y), centre) = (self.middle(cell), area.centre());
                let [across, down] = [(x - centre.0) / reach[0], (y - centre.1) / reach[1]];
                let iou = self.area(cell).iou(area);
                let overlap = iou + LEAST_IOU;
                let fit = overlap * overlap * overlap / (1.0 + across * across + down * down);
                claims.push(Claim {
                    cell,
                    target,
                    iou,
                    fit,
                    merit: fit * sigmoid(self.cell(cell)[BOX_CHANNELS + class]).sqrt(),
                });
            }
        }
        claims.sort_by(|a, b| a.cell.cmp(&b.cell).then(b.fit.total_cmp(&a.fit)));
        claims.dedup_by_key(|claim| claim.cell);
        claims.sort_by(|a, b| a.target.cmp(&b.target).then(b.merit.total_cmp(&a.merit)));
        claims
    }

    /// Sets the `gradients` at the outputs, for a picture of these `targets`. Returns the log-odds and
    /// the box of the surest cell that is on no object.
    pub fn loss(&self, targets: &[Target], gradients: &mut [f32]) -> Option<(f32, Area)> {
        let mut is_empty = vec![true; self.size.0 * self.size.1];
        for (cell, gradients) in gradients.chunks_mut(self.channels).enumerate() {
            for (gradient, &logit) in gradients.iter_mut().zip(self.cell(cell)).skip(BOX_CHANNELS) {
                if logit > SETTLED {
                    *gradient = quality_focal_gradient(logit, 0.0);
                }
            }
        }
        for Target { area, class } in targets {
            let reach = [area.width, area.height].map(|side| (side / 2.0).max(CELL));
            for cell in self.around(area.centre(), reach) {
                is_empty[cell] = false;
                if class.is_none() {
                    gradients[cell * self.channels..][..self.channels].fill(0.0);
                }
            }
        }
        for claims in self.claims(targets).chunk_by(|a, b| a.target == b.target) {
            let (best, Target { area, class }) = (claims[0], targets[claims[0].target]);
            let iou = claims.iter().map(|claim| claim.iou).fold(0.0, f32::max);
            let quality = ((iou - QUALITY.0) / (QUALITY.1 - QUALITY.0)).clamp(QUALITY.0, 1.0);
            for claim in claims.iter().take(ANSWERING) {
                let (share, at) = (claim.merit / best.merit, BOX_CHANNELS + class.unwrap_or(0));
                let gradients = &mut gradients[claim.cell * self.channels..][..self.channels];
                gradients[at] = quality_focal_gradient(self.cell(claim.cell)[at], share * quality);
                let own = box_gradient(&self.area(claim.cell), &area);
                gradients[..BOX_CHANNELS]
                    .copy_from_slice(&own.map(|part| BOX_WEIGHT * share * part));
            }
        }
        let surest = |cell: usize| {
            self.cell(cell)[BOX_CHANNELS..]
                .iter()
                .copied()
                .fold(f32::MIN, f32::max)
        };
        let empty = (0..is_empty.len()).filter(|&cell| is_empty[cell]);
        let (logit, cell) = empty
            .map(|cell| (surest(cell), cell))
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((logit, self.area(cell)))
    }
}

/// Of the cost of the box `said`, at a cell's four channels.
fn box_gradient(said: &Area, wanted: &Area) -> [f32; BOX_CHANNELS] {
    let axes = |area: &Area| [(area.x, area.width), (area.y, area.height)];
    let (shared, own) = (said.shared(wanted), said.width * said.height);
    let covered = own + wanted.width * wanted.height - shared;
    let mut gradient = [0.0; BOX_CHANNELS];
    for (axis, ((start, side), (other, length))) in
        axes(said).into_iter().zip(axes(wanted)).enumerate()
    {
        // The shared area grows with an edge that lies within the other box.
        let [first, last] = [start > other, start + side < other + length].map(f32::from);
        let overlap = (start + side).min(other + length) - start.max(other);
        let by_edge = shared / overlap.max(1e-3) * (covered + shared) / (covered * covered);
        let by_place = by_edge * (last - first);
        let by_scale = by_edge * (first + last) / 2.0 * side - shared * own / (covered * covered);
        let off = (start + side / 2.0) - (other + length / 2.0);
        gradient[axis] =
            CELL * (BOX_COSTS.1 * off.signum() / length.max(CELL) - BOX_COSTS.0 * by_place);
        gradient[2 + axis] = std::f32::consts::LN_2
            * (BOX_COSTS.1 * (side - length).signum() - BOX_COSTS.0 * by_scale);
    }
    gradient
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(outputs: &[f32], size: Sides) -> Grid<'_> {
        Grid {
            outputs,
            size,
            channels: 5,
            classes: 1,
        }
    }

    #[test]
    fn a_box_has_the_gradient_of_its_cost() {
        let wanted = Area::around((6.0, 1.0), 20.0, 30.0);
        let cost = |outputs: &[f32]| {
            let said = grid(outputs, (1, 1)).area(0);
            let distance = (said.centre().0 - 6.0).abs() / 20.0
                + (said.centre().1 - 1.0).abs() / 30.0
                + (said.width / 20.0).ln().abs()
                + (said.height / 30.0).ln().abs();
            BOX_COSTS.1 * distance - BOX_COSTS.0 * said.iou(&wanted)
        };
        for outputs in [
            [0.9, 0.2, -0.5, -0.9, 0.0],
            [-0.5, 0.4, 0.3, 0.1, 0.0],
            [3.5, 0.0, -1.0, -1.0, 0.0],
        ] {
            let gradient = box_gradient(&grid(&outputs, (1, 1)).area(0), &wanted);
            for (at, part) in gradient.into_iter().enumerate() {
                let moved = |by: f32| {
                    cost(&std::array::from_fn::<_, 5, _>(|i| {
                        outputs[i] + f32::from(i == at) * by
                    }))
                };
                assert!(
                    ((moved(0.005) - moved(-0.005)) / 0.01 - part).abs() < 2e-3,
                    "{outputs:?} {at}"
                );
            }
        }
    }

    #[test]
    fn cells_rise_on_an_object_fall_elsewhere_and_rest_on_an_ignored_one() {
        let outputs = [0.0, 0.0, -2.0, -2.0, -1.0].repeat(9);
        let target = |x, class| Target {
            area: Area::around((x, 4.0), 8.0, 8.0),
            class,
        };
        let mut gradients = [0.0; 45];
        let targets = [target(4.0, Some(0)), target(68.0, None)];
        let worst = grid(&outputs, (9, 1)).loss(&targets, &mut gradients);
        assert!(gradients[4] < 0.0 && gradients[4 * 5 + 4] > 0.0 && gradients[8 * 5 + 4] == 0.0);
        assert!(worst.is_some_and(|(_, area)| (16.0..=56.0).contains(&area.x)));
    }
}
