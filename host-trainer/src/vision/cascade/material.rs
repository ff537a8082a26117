//! What a detector is trained from: objects cut out of pictures, and pictures without any.

use crate::learn::{random::Random, split};
use crate::read;
use crate::vision::boxes::{self, Area};
use crate::vision::picture::{self, Picture};
use anyhow::{Result, ensure};
use image::{GrayImage, imageops};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tinyvote_format::limits;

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
pub struct Material {
    pub(crate) window: (u8, u8),
    all: Part,
    groups: Vec<u32>,
    group_numbers: BTreeMap<PathBuf, u32>,
}

impl Material {
    /// Nothing yet, for a window of `width` by `height`.
    pub fn new(width: u8, height: u8) -> Result<Self> {
        let (sides, pixels) = (limits::WINDOW_SIDE, limits::WINDOW_PIXELS);
        ensure!(
            sides.contains(&usize::from(width))
                && sides.contains(&usize::from(height))
                && usize::from(width) * usize::from(height) <= pixels,
            "a window's sides are from {} to {}, and it has at most {pixels} pixels",
            sides.start(),
            sides.end()
        );
        Ok(Self {
            window: (width, height),
            all: Part::default(),
            groups: Vec::new(),
            group_numbers: BTreeMap::new(),
        })
    }

    /// Adds pictures that are each filled by one object. The pictures of a subfolder are a group,
    /// such as one person's, which is never split between training and validation.
    pub fn add_crops(&mut self, folder: &Path) -> Result<()> {
        let cut = |path: &PathBuf| {
            let picture = Picture::open(path)?.grey();
            let (width, height) = (picture.width() as f32, picture.height() as f32);
            let area = Area {
                x: 0.0,
                y: 0.0,
                width,
                height,
            };
            let below = path.strip_prefix(folder)?.iter().next().unwrap_or_default();
            Ok((self.cut(&picture, area), folder.join(below)))
        };
        let objects: Vec<Result<_>> = picture::list(folder)?.par_iter().map(cut).collect();
        objects
            .into_iter()
            .try_for_each(|cut| cut.map(|(object, group)| self.add(object, group)))
    }

    /// Adds the objects in a CSV of `file,x,y,w,h` and perhaps `group`, which is otherwise the
    /// photo. A photo that is listed without a box becomes a background.
    pub fn add_boxes(&mut self, csv: &Path, options: &read::Options) -> Result<()> {
        let photos = boxes::read(csv, options)?;
        let cut = |photo: &boxes::Marked| {
            let picture = Picture::open(&photo.path)?.grey();
            let (width, height) = picture.dimensions();
            photo.check_size(width, height)?;
            let cut = |(area, group): &(Area, Option<String>)| {
                let group = group.as_ref().map_or(photo.path.clone(), PathBuf::from);
                (self.cut(&picture, *area), group)
            };
            let objects: Vec<_> = photo.objects.iter().map(cut).collect();
            Ok((objects.is_empty().then(|| shrunk(picture)), objects))
        };
        for photo in photos.par_iter().map(cut).collect::<Vec<Result<_>>>() {
            let (background, objects) = photo?;
            self.all.backgrounds.extend(background);
            objects
                .into_iter()
                .for_each(|(object, group)| self.add(object, group));
        }
        Ok(())
    }

    /// Adds the photos in `folder`, none of which may show the object.
    pub fn add_backgrounds(&mut self, folder: &Path) -> Result<()> {
        let read = |path: &PathBuf| Ok(shrunk(Picture::open(path)?.grey()));
        for background in picture::list(folder)?
            .par_iter()
            .map(read)
            .collect::<Vec<Result<_>>>()
        {
            self.all.backgrounds.push(background?);
        }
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
        ensure!(
            objects >= 2 * FOLDS && groups >= 2 && backgrounds >= 2,
            "a detector needs at least {} objects in 2 groups, and 2 backgrounds; \
             these are {objects} in {groups}, and {backgrounds}",
            2 * FOLDS
        );
        let random = &mut Random::new(seed, "detector split", 0);
        let objects = apart(&self.all.objects, Some(&self.groups), random);
        let backgrounds = apart(&self.all.backgrounds, None, random);
        // Close-ups of the objects give false alarms too, so mining would not notice.
        let has_detail = |picture: &GrayImage| picture.iter().min() < picture.iter().max();
        ensure!(
            backgrounds.0.iter().any(has_detail) && backgrounds.1.iter().any(has_detail),
            "too many backgrounds are blank: a detector needs photos with detail in them"
        );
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
