//! What a detector is trained from: objects cut out of pictures, and the photos around them.

use super::photos::{Photo, resized};
use crate::base::error::{Result, TrainFault};
use crate::data::Note;
use crate::data::pictures::Picture;
use crate::data::pictures::boxes::{Area, Mark, Marked};
use crate::learn::{random::Random, split::Splitter};
use crate::task::detection::sources::{Crop, LEAST_OBJECTS, Listing};
use crate::task::detection::spool::{Spool, Stored};
use image::{GrayImage, imageops};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// One part in this many of the groups and of the photos is held out.
const FOLDS: usize = 6;
/// A cut-out is shrunk until its object's box has at most this many pixels.
const DETAIL: f32 = 2000.0;
/// It reaches this many times its box from its centre, which leaves room to shift and roll it.
const REACH: f32 = 1.2;
/// Photos that follow each other are often alike, so up to this many are held out together.
const RUN: usize = 10;

/// An object with some of its surroundings.
#[derive(Clone, Debug)]
pub(crate) struct Object<P = GrayImage> {
    pub picture: P,
    pub area: Area,
}

impl Object {
    /// The object in `area` of `picture`, out to `reach` times its longer side from its centre.
    pub fn cut(picture: &GrayImage, area: Area, reach: f32) -> Self {
        let ((x, y), reach) = (area.centre(), reach * area.width.max(area.height));
        let (left, top) = ((x - reach) as u32, (y - reach) as u32);
        let (right, bottom) = ((x + reach) as u32 + 1, (y + reach) as u32 + 1);
        let mut picture =
            imageops::crop_imm(picture, left, top, right - left, bottom - top).to_image();
        let (mut across, mut down) = (1.0, 1.0);
        let scale = (DETAIL / (area.width * area.height)).sqrt();
        if scale < 0.9 {
            let before = picture.dimensions();
            picture = resized(&picture, scale);
            across = picture.width() as f32 / before.0 as f32;
            down = picture.height() as f32 / before.1 as f32;
        }
        let centre = ((x - left as f32) * across, (y - top as f32) * down);
        Self {
            picture,
            area: Area::around(centre, area.width * across, area.height * down),
        }
    }

    pub fn store(&self, spool: &Spool) -> Result<Object<Stored>> {
        Ok(Object {
            picture: spool.store(&self.picture)?,
            area: self.area,
        })
    }
}

impl Object<Stored> {
    pub fn load(&self) -> Object {
        Object {
            picture: self.picture.load(),
            area: self.area,
        }
    }
}

impl<P> Object<P> {
    /// The width of the window of this `aspect`, width over height, that has its box's area.
    pub fn window_width(&self, aspect: f32) -> f32 {
        (self.area.width * self.area.height * aspect).sqrt()
    }
}

/// Objects and backgrounds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    pub objects: Vec<Object<Stored>>,
    /// The photos with their objects painted out.
    pub backgrounds: Vec<Stored>,
}

/// The parts to train and to validate on, which share no group and no photo.
pub(crate) struct Split {
    pub training: Part,
    pub validation: Part,
    /// Those of the validation.
    pub photos: Vec<Photo>,
}

/// What is known of an object apart from its pixels.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub group: u32,
    /// The pixels of its box, before it was shrunk.
    pub pixels: f32,
}

/// Everything that a detector is trained and validated on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Material {
    pub notes: Vec<Note>,
    pub objects: Vec<Object<Stored>>,
    pub origins: Vec<Origin>,
    photos: Vec<Photo>,
    group_numbers: BTreeMap<PathBuf, u32>,
    spool: Spool,
}

/// What `take` makes of each of `items` and its picture, in order.
pub(crate) fn each_picture<I: Sync, T: Send>(
    items: &[I],
    read: impl Fn(&I) -> Result<(GrayImage, Vec<Note>)> + Sync,
    notes: &mut Vec<Note>,
    take: impl Fn(&I, GrayImage) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let read = |item: &I| {
        let (picture, said) = read(item)?;
        Ok((take(item, picture)?, said))
    };
    let mut all = Vec::new();
    for taken in items.par_iter().map(read).collect::<Vec<Result<_>>>() {
        let (taken, said) = taken?;
        all.push(taken);
        notes.extend(said);
    }
    Ok(all)
}

/// The grey pixels of the file at `path`, and what the user should know about their reading.
pub(crate) fn open(path: &Path) -> Result<(GrayImage, Vec<Note>)> {
    Picture::open(path).map(|picture| (picture.grey(), picture.notes().into()))
}

impl Material {
    /// Reads the pictures of `listing`.
    pub(super) fn read(listing: &Listing) -> Result<Self> {
        let mut material = Self::default();
        material.add_crops(&listing.crops)?;
        material.add_boxes(listing)?;
        let (paths, notes) = (&listing.backgrounds, &mut material.notes);
        let photo = |_: &_, picture| Photo::new(picture, Vec::new(), &material.spool);
        let photos = each_picture(paths, |path| open(path), notes, photo)?;
        material.photos.extend(photos);
        Ok(material)
    }

    fn add_crops(&mut self, crops: &[Crop]) -> Result<()> {
        let cut = |_: &Crop, picture: GrayImage| {
            let (width, height) = (picture.width() as f32, picture.height() as f32);
            let area = Area::around((width / 2.0, height / 2.0), width, height);
            Ok((
                Object::cut(&picture, area, 1.0).store(&self.spool)?,
                width * height,
            ))
        };
        let read = each_picture(crops, |crop| open(&crop.path), &mut self.notes, cut)?;
        for (crop, (object, pixels)) in crops.iter().zip(read) {
            self.add(object, crop.group.clone(), pixels);
        }
        Ok(())
    }

    /// Adds marked photos. An object's group is its photo, unless the marks name another.
    fn add_boxes(&mut self, listing: &Listing) -> Result<()> {
        let (photos, learnt) = (&listing.photos, |mark: &&Mark| !mark.ignored);
        let cut = |marked: &Marked, picture: GrayImage| {
            marked.check_size(picture.width(), picture.height())?;
            let marks = marked.objects.iter().filter(learnt);
            let objects =
                marks.map(|mark| Object::cut(&picture, mark.area, REACH).store(&self.spool));
            let objects = objects.collect::<Result<Vec<_>>>()?;
            let areas = Vec::from_iter(marked.objects.iter().map(|mark| mark.area));
            let is_scene = listing.is_scene(marked, picture.len());
            let photo = is_scene.then(|| Photo::new(picture, areas, &self.spool));
            Ok((objects, photo.transpose()?))
        };
        let read = each_picture(photos, |marked| open(&marked.path), &mut self.notes, cut)?;
        for (marked, (objects, photo)) in photos.iter().zip(read) {
            for (mark, object) in marked.objects.iter().filter(learnt).zip(objects) {
                let group = mark
                    .group
                    .as_ref()
                    .map_or(marked.path.clone(), PathBuf::from);
                self.add(object, group, mark.area.width * mark.area.height);
            }
            self.photos.extend(photo);
        }
        Ok(())
    }

    fn add(&mut self, object: Object<Stored>, group: PathBuf, pixels: f32) {
        let next = self.group_numbers.len() as u32;
        let group = *self.group_numbers.entry(group).or_insert(next);
        self.origins.push(Origin { group, pixels });
        self.objects.push(object);
    }

    /// Holds out a part of the groups and of the photos.
    pub(crate) fn split(&self, seed: u64) -> Result<Split> {
        fn apart<T: Clone>(items: &[T], groups: &[u32], random: &mut Random) -> [Vec<T>; 2] {
            let folds = Splitter::of_groups(vec![0; groups.len()], groups).folds(FOLDS, random);
            // The largest group goes to the first fold, so the second is held out.
            let split = folds.apart(1);
            [split.training, split.held]
                .map(|rows| rows.into_iter().map(|row| items[row].clone()).collect())
        }
        let (objects, groups, backgrounds) = (
            self.objects.len(),
            self.group_numbers.len(),
            self.photos.len(),
        );
        if objects < LEAST_OBJECTS || groups < 2 || backgrounds < 2 {
            Err(TrainFault::TooLittleMaterial {
                least: LEAST_OBJECTS,
                objects,
                groups,
                backgrounds,
            })?;
        }
        let random = &mut Random::new(seed, "detector split", 0);
        let groups = Vec::from_iter(self.origins.iter().map(|origin| origin.group));
        let objects = apart(&self.objects, &groups, random);
        let run = (backgrounds / (6 * FOLDS)).clamp(1, RUN);
        let runs = Vec::from_iter((0..backgrounds).map(|index| (index / run) as u32));
        let [learnt, tried] = apart(&self.photos, &runs, random);
        let part = |objects, photos: &[Photo]| {
            let backgrounds = Vec::from_iter(photos.iter().map(|photo| photo.background.clone()));
            // Close-ups of the objects give false alarms too, so mining would not notice.
            match backgrounds
                .iter()
                .map(Stored::load)
                .any(|picture| picture.iter().min() < picture.iter().max())
            {
                true => Ok(Part {
                    objects,
                    backgrounds,
                }),
                false => Err(TrainFault::BlankBackgrounds),
            }
        };
        let [training, held_out] = objects;
        Ok(Split {
            training: part(training, &learnt)?,
            validation: part(held_out, &tried)?,
            photos: tried,
        })
    }

    /// A CRC-64 of the pixels, boxes and groups.
    pub(crate) fn hash(&self) -> u64 {
        let crc = crc::Crc::<u64>::new(&crc::CRC_64_XZ);
        let mut digest = crc.digest();
        for (Object { picture, area }, origin) in self.objects.iter().zip(&self.origins) {
            digest.update(&picture.load());
            digest.update(
                [area.x, area.y, area.width]
                    .map(f32::to_le_bytes)
                    .as_flattened(),
            );
            digest.update(&origin.group.to_le_bytes());
        }
        self.photos
            .iter()
            .for_each(|photo| digest.update(&photo.picture()));
        digest.finalize()
    }
}
