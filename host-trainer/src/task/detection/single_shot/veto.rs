//! Remembers the pixels of a site's false boxes, so that boxes much like them are left out.

use crate::base::error::{ModelFault, Result};
use crate::data::pictures::{Picture, boxes::Area};
use crate::learn::random::Random;
use crate::model::Trained;
use crate::model::sections::Sections;
use crate::task::detection::likeness::{normalised, thumbnail};
use crate::task::detection::site::{MARGIN, Site, VIEWS, boxes, remembered, weight};
use tinyvote_firmware::trainer::is_like;
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::single_shot::{LOOK_ALIKE, Look, Stored};
use tinyvote_format::write;

/// The correlation with a remembered box from which another is left out.
const ALIKE: f32 = 0.85;
/// The share of its sides by which a box's edges wander from frame to frame.
const WANDER: f32 = 0.06;

/// `trained` with more look-alikes, and their number.
pub(in super::super) fn vetoed(trained: &Trained, site: &Site<'_>) -> Result<(Trained, usize)> {
    let head = trained
        .model()
        .single_shot()
        .ok_or(ModelFault::Classifier)?
        .head;
    let threshold = trained.threshold()?;
    let collect = |picture: &Picture, most: usize| {
        let found = boxes(trained, picture, threshold.saturating_sub(MARGIN))?;
        let random = &mut Random::new(0, "site", 0);
        let views = (0..=VIEWS).flat_map(|view| found.iter().map(move |found| (view, found)));
        let view = |(view, found): (usize, &tinyvote_firmware::scan::Detection)| {
            let Area {
                x,
                y,
                width,
                height,
            } = found.rect.into();
            let reach = if view == 0 { 0.0 } else { WANDER };
            let mut moved = |x: f32, y: f32| {
                (
                    x + width * random.between(-reach, reach),
                    y + height * random.between(-reach, reach),
                )
            };
            let area = Area::between(moved(x, y), moved(x + width, y + height));
            (thumbnail(&picture.frame(), &area), weight(found, threshold))
        };
        Ok(Vec::from_iter(views.take(most).map(view)))
    };
    let (views, weights): (Vec<_>, _) = site.views(collect)?.into_iter().unzip();
    let known = |view: &Look| -> Look {
        let pixels = normalised(view);
        std::array::from_fn(|at| (pixels[at] * LOOK_ALIKE as f32 / ALIKE).round() as i8 as u8)
    };
    let looks = Vec::from_iter(views.iter().map(known));
    let chosen = remembered(weights, size_of::<Look>(), |at, other| {
        is_like(&views[other], &looks[at])
    });
    let more = chosen.iter().flat_map(|&at| looks[at]);
    let look_alikes = &Vec::from_iter(head.look_alikes.iter().copied().chain(more));
    let section = write::record(&Stored {
        look_alikes,
        ..head
    });
    let sections = Sections::of(trained)?.with(tag::SINGLE_SHOT, section);
    Ok((sections.finish()?, chosen.len()))
}
