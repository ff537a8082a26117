//! What a detector is trained from: objects cut out of pictures, and pictures without any.

use super::options::Sources;
use crate::base::error::{Result, TrainFault};
use crate::data::pictures::boxes::{self, Area};
use crate::data::pictures::{self, Picture};
use crate::data::{Note, table};
use crate::learn::{random::Random, split};
use image::{GrayImage, imageops};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// One part in this many of the groups and of the backgrounds is held out.
const FOLDS: usize = 8;
/// A cut-out is shrunk until its object is at most this many windows wide.
const DETAIL: f32 = 2.5;
/// A background is shrunk until no side is longer.
const BACKGROUND_SIDE: u32 = 800;

/// An object with some of its surroundings.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub picture: GrayImage,
    pub area: Area,
}

/// Objects and backgrounds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    pub objects: Vec<Object>,
    pub backgrounds: Vec<GrayImage>,
}

/// Everything that a detector is trained and validated on.
#[derive(Clone, Debug)]
pub(crate) struct Material {
    pub window: (u8, u8),
    pub notes: Vec<Note>,
    all: Part,
    groups: Vec<u32>,
    group_numbers: BTreeMap<PathBuf, u32>,
}

impl Material {
    /// Reads `sources`, for a `window` of this width and height.
    pub fn read(sources: &Sources, window: (u8, u8)) -> Result<Self> {
        let mut material = Self {
            window,
            notes: Vec::new(),
            all: Part::default(),
            groups: Vec::new(),
            group_numbers: BTreeMap::new(),
        };
        for folder in &sources.crops {
            material.add_crops(folder)?;
        }
        for table in &sources.boxes {
            material.add_boxes(table, &sources.reading)?;
        }
        for folder in &sources.backgrounds {
            material.add_backgrounds(folder)?;
        }
        Ok(material)
    }

    /// What `take` makes of each of `items` and its picture, in order.
    fn each_picture<I: Sync, T: Send>(
        &mut self,
        items: &[I],
        path: impl Fn(&I) -> &Path + Sync,
        take: impl Fn(&Self, &I, GrayImage) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let read = |item: &I| {
            let picture = Picture::open(path(item))?;
            Ok((take(self, item, picture.grey())?, picture.notes().to_vec()))
        };
        let mut all = Vec::new();
        for taken in items.par_iter().map(read).collect::<Vec<Result<_>>>() {
            let (taken, notes) = taken?;
            all.push(taken);
            self.notes.extend(notes);
        }
        Ok(all)
    }

    fn list(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let (paths, notes) = pictures::Options::default().list(&[folder.into()])?;
        self.notes.extend(notes);
        Ok(paths)
    }

    /// Adds pictures that are each filled by one object. The pictures of a subfolder are a group,
    /// such as one person's, which is never split between training and validation.
    fn add_crops(&mut self, folder: &Path) -> Result<()> {
        let cut = |material: &Self, path: &PathBuf, picture: GrayImage| {
            let (width, height) = (picture.width() as f32, picture.height() as f32);
            let area = Area {
                x: 0.0,
                y: 0.0,
                width,
                height,
            };
            let group = path.iter().take(folder.iter().count() + 1).collect();
            Ok((material.cut(&picture, area), group))
        };
        let paths = self.list(folder)?;
        for (object, group) in self.each_picture(&paths, PathBuf::as_path, cut)? {
            self.add(object, group);
        }
        Ok(())
    }

    /// Adds the objects in a CSV of `file,x,y,w,h` and perhaps `group`, which is otherwise the
    /// photo. A photo that is listed without a box becomes a background.
    fn add_boxes(&mut self, csv: &Path, options: &table::Options) -> Result<()> {
        let (photos, notes) = boxes::read(csv, options, &[])?;
        self.notes.extend(notes);
        let cut = |material: &Self, photo: &boxes::Marked, picture: GrayImage| {
            let (width, height) = picture.dimensions();
            photo.check_size(width, height)?;
            let cut = |boxes::Mark { area, group, .. }: &boxes::Mark| {
                let group = group.as_ref().map_or(photo.path.clone(), PathBuf::from);
                (material.cut(&picture, *area), group)
            };
            let objects: Vec<_> = photo.objects.iter().map(cut).collect();
            Ok((objects.is_empty().then(|| shrunk(picture)), objects))
        };
        for (background, objects) in self.each_picture(&photos, |photo| &photo.path, cut)? {
            self.all.backgrounds.extend(background);
            objects
                .into_iter()
                .for_each(|(object, group)| self.add(object, group));
        }
        Ok(())
    }

    /// Adds the photos in `folder`, none of which may show the object.
    fn add_backgrounds(&mut self, folder: &Path) -> Result<()> {
        let paths = self.list(folder)?;
        let backgrounds = self.each_picture(&paths, PathBuf::as_path, |_, _, picture| {
            Ok(shrunk(picture))
        })?;
        self.all.backgrounds.extend(backgrounds);
        Ok(())
    }

    fn add(&mut self, object: Object, group: PathBuf) {
        let next = self.group_numbers.len() as u32;
        self.groups
            .push(*self.group_numbers.entry(group).or_insert(next));
        self.all.objects.push(object);
    }

    /// The object in `area`, whose box is given the window's shape and keeps its size.
    fn cut(&self, picture: &GrayImage, area: Area) -> Object {
        let aspect = f32::from(self.window.0) / f32::from(self.window.1);
        let width = (area.width * area.height * aspect).sqrt();
        let ((x, y), height) = (area.centre(), width / aspect);
        let (left, top) = ((x - width) as u32, (y - height) as u32);
        let (right, bottom) = ((x + width) as u32 + 1, (y + height) as u32 + 1);
        let mut picture =
            imageops::crop_imm(picture, left, top, right - left, bottom - top).to_image();
        let (mut across, mut down) = (1.0, 1.0);
        let scale = DETAIL * f32::from(self.window.0) / width;
        if scale < 1.0 {
            let before = picture.dimensions();
            picture = resized(&picture, scale);
            across = picture.width() as f32 / before.0 as f32;
            down = picture.height() as f32 / before.1 as f32;
        }
        let centre = ((x - left as f32) * across, (y - top as f32) * down);
        Object {
            picture,
            area: Area::around(centre, width * across, height * down),
        }
    }

    /// The parts to train and to validate on, which share no group and no background.
    pub(crate) fn split(&self, seed: u64) -> Result<(Part, Part)> {
        fn apart<T: Clone>(
            items: &[T],
            groups: Option<&[u32]>,
            random: &mut Random,
        ) -> (Vec<T>, Vec<T>) {
            let folds = split::stratified(&vec![0; items.len()], groups, FOLDS, random);
            // The largest group goes to the first fold, so the second is held out.
            let (training, held) = split::apart(&folds, |fold| fold == 1);
            let take = |rows: Vec<usize>| rows.into_iter().map(|row| items[row].clone()).collect();
            (take(training), take(held))
        }
        let (objects, groups, backgrounds) = (
            self.groups.len(),
            self.group_numbers.len(),
            self.all.backgrounds.len(),
        );
        let least = 2 * FOLDS;
        if objects < least || groups < 2 || backgrounds < 2 {
            Err(TrainFault::TooLittleMaterial {
                least,
                objects,
                groups,
                backgrounds,
            })?;
        }
        let random = &mut Random::new(seed, "detector split", 0);
        let objects = apart(&self.all.objects, Some(&self.groups), random);
        let backgrounds = apart(&self.all.backgrounds, None, random);
        // Close-ups of the objects give false alarms too, so mining would not notice.
        let has_detail = |picture: &GrayImage| picture.iter().min() < picture.iter().max();
        if !backgrounds.0.iter().any(has_detail) || !backgrounds.1.iter().any(has_detail) {
            Err(TrainFault::BlankBackgrounds)?;
        }
        let part = |objects, backgrounds| Part {
            objects,
            backgrounds,
        };
        Ok((
            part(objects.0, backgrounds.0),
            part(objects.1, backgrounds.1),
        ))
    }

    /// A CRC-64 of the pixels, boxes and groups.
    pub(crate) fn hash(&self) -> u64 {
        let crc = crc::Crc::<u64>::new(&crc::CRC_64_XZ);
        let mut digest = crc.digest();
        for (Object { picture, area }, group) in self.all.objects.iter().zip(&self.groups) {
            digest.update(picture);
            digest.update(
                [area.x, area.y, area.width]
                    .map(f32::to_le_bytes)
                    .as_flattened(),
            );
            digest.update(&group.to_le_bytes());
        }
        self.all
            .backgrounds
            .iter()
            .for_each(|picture| digest.update(picture));
        digest.finalize()
    }
}

fn shrunk(picture: GrayImage) -> GrayImage {
    match picture.width().max(picture.height()) {
        ..=BACKGROUND_SIDE => picture,
        side => resized(&picture, BACKGROUND_SIDE as f32 / side as f32),
    }
}

fn resized(picture: &GrayImage, scale: f32) -> GrayImage {
    let side = |side: u32| ((side as f32 * scale).round() as u32).max(1);
    imageops::resize(
        picture,
        side(picture.width()),
        side(picture.height()),
        imageops::Triangle,
    )
}
