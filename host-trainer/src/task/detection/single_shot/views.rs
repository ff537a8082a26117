//! What random views of the training photos are drawn from, and what each shows.

use super::album::{Album, Photo};
use super::geometry::{REACH, size};
use super::render::{Cutting, Piece, SIDE};
use crate::data::pictures::boxes::Area;
use crate::learn::nn::centres::Target;
use crate::learn::random::Random;

/// A class is drawn by this power of its objects' number, so that rare ones are seen more often.
const BALANCE: f32 = 0.45;

/// What a view shows.
#[derive(Default)]
pub struct View {
    pub targets: Vec<Target>,
    /// The pieces in the order of their painting, and whether a false box on each is worth another look.
    pub(super) pieces: Vec<(Piece, bool)>,
}

/// Draws views of an album.
pub struct Views<'a> {
    pub(super) album: &'a Album,
    /// Each object's photo and box, by class; and the classes' running share of the draws.
    objects: Vec<Vec<(usize, Area)>>,
    shares: Vec<f32>,
    pub(super) scenes: Vec<usize>,
    /// The backgrounds that are no larger than a crop. They are shown just as crops are, so that only
    /// what they show tells them apart.
    pub(super) look_alikes: Vec<usize>,
    /// The size of the smallest box.
    pub(super) least: f32,
    pub(super) noise: Vec<f32>,
    /// Pieces of backgrounds that gave false boxes lately.
    pub hard_negatives: Vec<Piece>,
    /// Whether views of scenes get pieces of other photos.
    pub pastes_on_scenes: bool,
}

pub(super) fn whole(photo: &Photo) -> Area {
    Area::between(
        (0.0, 0.0),
        (photo.copies[0].width as f32, photo.copies[0].height as f32),
    )
}

/// The scenes among `photos`, and apart from them the look-alikes, unless that would leave no scene.
fn backgrounds(photos: &[Photo]) -> (Vec<usize>, Vec<usize>) {
    let crops = photos.iter().filter(|photo| !photo.is_scene);
    let largest = crops.map(|crop| size(&whole(crop))).fold(0.0, f32::max);
    let (scenes, look_alikes): (Vec<_>, _) = (0..photos.len())
        .filter(|&at| photos[at].is_scene)
        .partition(|&at| !photos[at].objects.is_empty() || size(&whole(&photos[at])) > largest);
    match scenes.is_empty() {
        true => (look_alikes, scenes),
        false => (scenes, look_alikes),
    }
}

impl<'a> Views<'a> {
    pub fn new(album: &'a Album, seed: u64) -> Self {
        let mut objects = vec![Vec::new(); album.mirrors.len()];
        for (index, photo) in album.training.iter().enumerate() {
            for Target { area, class } in &photo.objects {
                class
                    .iter()
                    .for_each(|&class| objects[class].push((index, *area)));
            }
        }
        let shares = objects.iter().scan(0.0, |sum, own| {
            *sum += libm::powf(own.len() as f32, BALANCE);
            Some(*sum)
        });
        let ([width, height], random) = (
            album.settings.window.map(f32::from),
            &mut Random::new(seed, "noise", 0),
        );
        let (scenes, look_alikes) = backgrounds(&album.training);
        Self {
            album,
            shares: shares.collect(),
            objects,
            scenes,
            look_alikes,
            least: (width * height).sqrt().min(REACH / 2.0),
            noise: Vec::from_iter((0..8 * SIDE * SIDE).map(|_| random.peaked(2.45))),
            hard_negatives: Vec::new(),
            pastes_on_scenes: true,
        }
    }

    pub fn classes(&self) -> usize {
        self.objects.len()
    }

    /// The objects that are learnt from.
    pub fn object_count(&self) -> usize {
        self.objects.iter().map(Vec::len).sum()
    }

    pub(super) fn object(&self, random: &mut Random) -> (usize, Area) {
        let draw = random.between(0.0, self.shares[self.shares.len() - 1]);
        let class = self.shares.partition_point(|&share| share <= draw);
        let mut classes = self.objects.iter().cycle().skip(class);
        let own = classes
            .find(|own| !own.is_empty())
            .expect("an album has objects");
        own[random.below(own.len())]
    }
}

impl View {
    /// The piece of a background that shows the false box in `area`, to be pasted again.
    pub fn hard_negative(&self, area: &Area) -> Option<Piece> {
        let is_under = |(piece, _): &&(Piece, bool)| {
            piece.cutting.is_none_or(|it| {
                piece.place(&it.area).shared(area) > 0.5 * area.width * area.height
            })
        };
        let (piece, _) = self
            .pieces
            .iter()
            .rfind(is_under)
            .filter(|(_, is_new)| *is_new)?;
        let (anchor, side) = (
            piece.to_photo(area.centre()),
            size(area).clamp(16.0, REACH) / piece.zoom(),
        );
        let cutting = Cutting {
            area: Area::around(anchor, side, side),
            hardness: 0.0,
        };
        Some(Piece {
            anchor,
            cutting: Some(cutting),
            ..*piece
        })
    }
}
