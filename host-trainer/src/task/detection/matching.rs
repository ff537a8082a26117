//! Which boxes are on which objects.

use crate::data::pictures::boxes::Area;
use tinyvote_firmware::scan::Detection;

/// A box that lies this much within an ignored object, such as a crowd, is on it.
const WITHIN: f32 = 0.5;

/// What a box turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It is the best box on the object of this index.
    Right(usize),
    False,
    /// It is on an object that does not count.
    Ignored,
}

/// Gives each of `boxes`, best first, the unfound object that it overlaps most, if that is by at
/// least `overlap`. A second box on one object is false.
pub(crate) fn verdicts(
    objects: &[Area],
    ignored: &[Area],
    boxes: &[Detection],
    overlap: f32,
) -> Vec<Verdict> {
    let mut unfound = Vec::from_iter(0..objects.len());
    let verdict = |found: &Detection| {
        let area = Area::from(found.rect);
        let shared = |place: usize| objects[unfound[place]].iou(&area);
        let nearest = (0..unfound.len()).max_by(|&a, &b| shared(a).total_cmp(&shared(b)));
        let excuses = |other: &Area| {
            other.iou(&area) >= overlap || other.shared(&area) >= WITHIN * area.width * area.height
        };
        match nearest.filter(|&place| shared(place) >= overlap) {
            Some(place) => Verdict::Right(unfound.swap_remove(place)),
            None if ignored.iter().any(excuses) => Verdict::Ignored,
            None => Verdict::False,
        }
    };
    boxes.iter().map(verdict).collect()
}
