//! The photos that a network learns from, at the size that it sees them, and those that are held out.

use super::geometry::{self, Measured, REACH};
use crate::base::error::{Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::Note;
use crate::data::pictures::boxes::{Area, Mark, Marked};
use crate::data::pictures::{self, Picture};
use crate::learn::nn::centres::Target;
use crate::learn::{random::Random, split::Splitter};
use crate::task::detection::likeness::{Turning, is_symmetric, thumbnail};
use crate::task::detection::options::Options;
use crate::task::detection::sources::{LEAST_OBJECTS, Listing};
use crate::task::detection::spool::Spool;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use tinyvote_format::layout::header::CRC;
use tinyvote_format::layout::layer::Size;
use tinyvote_format::layout::single_shot::{Look, Settings};

/// The photos that are looked at first, for their colours and their objects' sizes.
const SAMPLE: usize = 100;
/// The most photos that are read, and the most pixels. A run has no time to learn from more.
const MOST_READ: (usize, f64) = (40_000, 6e9);
/// One part in this many is held out, but no more than so many photos or pixels, which take time to scan.
const FOLDS: usize = 10;
const MOST_HELD: (usize, f64) = (1500, 4e7);
/// Photos that follow each other are often alike, so up to this many are held out together.
const RUN: usize = 10;
/// A copy of a photo is halved until a side is under this.
const LEAST_SIDE: usize = 16;

/// One size of a photo. Each row has its channels one after another.
#[derive(Clone, Copy, Debug)]
pub struct Copy {
    start: u64,
    pub width: usize,
    pub height: usize,
}

/// A photo with all of its objects.
#[derive(Clone, Debug)]
pub struct Photo {
    /// The first level, and then each at half the size of the last.
    pub copies: Vec<Copy>,
    /// In the pixels of the first.
    pub objects: Vec<Target>,
    /// Whether it shows a background. If not it is a crop, whose size means nothing.
    pub is_scene: bool,
}

/// A file to read.
struct Entry {
    marked: Marked,
    /// Its object is the whole picture.
    is_filled: bool,
    /// The named groups of its objects.
    groups: Vec<PathBuf>,
}

/// What is kept of a file.
struct Read {
    photo: Photo,
    marked: Marked,
    size: (u16, u16),
    /// The class and thumbnail of the first object of each class.
    thumbnails: Vec<(usize, Look)>,
    is_blank: bool,
    hash: u32,
    notes: Vec<Note>,
}

/// Everything that a network is trained and validated on.
pub struct Album {
    pub settings: Settings,
    pub channels: usize,
    pub training: Vec<Photo>,
    pub held_out: Vec<Marked>,
    /// For each class, whether its mirror image is of that class; and whether all are, upside down.
    pub mirrors: Vec<bool>,
    pub flips: bool,
    pub hash: u64,
    pub notes: Vec<Note>,
    spool: Spool,
}

impl Entry {
    fn all(listing: &Listing) -> Vec<Self> {
        let entry = |path: &PathBuf, objects: &[Mark], is_filled, groups| Self {
            marked: Marked {
                path: path.clone(),
                objects: objects.into(),
            },
            is_filled,
            groups,
        };
        let crops = (listing.crops.iter())
            .map(|crop| entry(&crop.path, &[], true, vec![crop.group.clone()]));
        let photos = listing.photos.iter().map(|Marked { path, objects }| {
            let groups = objects.iter().filter_map(|mark| mark.group.as_ref());
            entry(path, objects, false, groups.map(PathBuf::from).collect())
        });
        let backgrounds =
            (listing.backgrounds.iter()).map(|path| entry(path, &[], false, Vec::new()));
        crops.chain(photos).chain(backgrounds).collect()
    }

    /// Its picture and marks, and whether it is a scene.
    fn open(&self, listing: &Listing, colour: bool) -> Result<(Picture, Marked, bool)> {
        let options = pictures::Options {
            colour,
            ..Default::default()
        };
        let (picture, mut marked) = (options.open(&self.marked.path)?, self.marked.clone());
        let (width, height) = picture.layout().size();
        marked.check_size(width.into(), height.into())?;
        if self.is_filled {
            let whole = Area::between((0.0, 0.0), (width.into(), height.into()));
            marked.objects.push(Mark::new(whole, &listing.unlabelled));
        }
        let is_scene = listing.is_scene(&marked, usize::from(width) * usize::from(height));
        Ok((picture, marked, is_scene))
    }
}

/// About `count` of `items`, evenly spaced.
fn spaced<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let (all, count) = (items.len(), count.max(1));
    let is_kept = |at: &usize| at * count % all < count;
    let kept = items.into_iter().enumerate().filter(|(at, _)| is_kept(at));
    kept.map(|(_, item)| item).collect()
}

/// The first error among `results`, whichever thread met it first.
fn in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    Vec::from_par_iter(results).into_iter().collect()
}

impl Album {
    pub(super) fn read(
        listing: &Listing,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let entries = Entry::all(listing);
        let marked = entries
            .iter()
            .filter(|entry| entry.is_filled || !entry.marked.objects.is_empty());
        let look = |entry: &Entry| {
            let (picture, marked, is_scene) = entry.open(listing, options.colour.is_none())?;
            Ok((
                marked,
                picture.layout().size(),
                is_scene,
                picture.has_colour(),
            ))
        };
        let sample = in_order(spaced(marked.collect(), SAMPLE).into_par_iter().map(look))?;
        let measured =
            Vec::from_iter(
                sample
                    .iter()
                    .map(|&(ref photo, size, is_scene, _)| Measured {
                        photo,
                        size,
                        is_scene,
                    }),
            );
        let colour =
            (options.colour).unwrap_or(2 * sample.iter().filter(|it| it.3).count() > sample.len());
        let mut album = Self {
            settings: geometry::pick(&measured, options),
            channels: if colour { 3 } else { 1 },
            training: Vec::new(),
            held_out: Vec::new(),
            mirrors: Vec::new(),
            flips: false,
            hash: 0,
            notes: Vec::new(),
            spool: Spool::default(),
        };
        let pixels = measured
            .iter()
            .map(|it| f64::from(it.size.0) * f64::from(it.size.1));
        let pixels = pixels.sum::<f64>() / measured.len().max(1) as f64;
        let entries = spaced(entries, MOST_READ.0.min((MOST_READ.1 / pixels) as usize));
        let read = |entry: &Entry| album.add(entry, listing).inspect(|_| progress.pulse());
        let all = in_order(entries.par_iter().map(read))?;
        album.arrange(all, &groups(&entries), listing, options)?;
        Ok(album)
    }

    /// The `rows` of one `copy`, and enough after them to read a pixel past the last either way.
    pub fn rows(&self, copy: &Copy, rows: Range<usize>) -> Vec<u8> {
        let row = copy.width * self.channels;
        (self.spool).read(
            copy.start + (rows.start * row) as u64,
            (rows.len() + 1) * row + 1,
        )
    }

    fn add(&self, entry: &Entry, listing: &Listing) -> Result<Read> {
        let (picture, marked, is_scene) = entry.open(listing, self.channels == 3)?;
        let sides = <[u16; 2]>::from(picture.layout().size()).map(f32::from);
        let (width, height) = match is_scene {
            true => geometry::first_level(&self.settings, &picture),
            false => {
                let sizes = marked.objects.iter().map(|mark| geometry::size(&mark.area));
                let scale = (2.0 * REACH / sizes.fold(f32::MAX, f32::min)).min(1.0);
                sides.map(|side| (side * scale).ceil() as usize).into()
            }
        };
        let channels = self.channels;
        let size = Size {
            width,
            height,
            channels,
        };
        let pixels = picture.resized(size);
        let (mut objects, mut thumbnails) = (Vec::new(), Vec::<(usize, Look)>::new());
        for mark in &marked.objects {
            let class = listing
                .classes
                .iter()
                .position(|class| Some(class) == mark.class.as_ref());
            let class = class.filter(|_| !mark.ignored);
            let area = mark
                .area
                .stretched(width as f32 / sides[0], height as f32 / sides[1]);
            objects.push(Target { area, class });
            if let Some(class) = class.filter(|&class| thumbnails.iter().all(|it| it.0 != class)) {
                thumbnails.push((class, thumbnail(&picture.frame(), &mark.area)));
            }
        }
        Ok(Read {
            is_blank: pixels.iter().all(|&pixel| pixel == pixels[0]),
            hash: CRC.checksum(&pixels),
            photo: Photo {
                copies: self.store(&pixels, size)?,
                objects,
                is_scene,
            },
            marked,
            size: picture.layout().size(),
            thumbnails,
            notes: picture.notes().into(),
        })
    }

    fn store(&self, pixels: &[u8], size: Size) -> Result<Vec<Copy>> {
        let Size {
            mut width,
            mut height,
            channels,
        } = size;
        let mut planes = Vec::with_capacity(pixels.len());
        for row in pixels.chunks(size.row()) {
            (0..channels)
                .for_each(|channel| planes.extend(row[channel..].iter().step_by(channels)));
        }
        let mut copies = Vec::new();
        loop {
            planes.resize((height + 1) * width * channels + 1, 0);
            let start = self.spool.append(&planes)?;
            copies.push(Copy {
                start,
                width,
                height,
            });
            if width.min(height) < LEAST_SIDE {
                return Ok(copies);
            }
            let mut half = Vec::with_capacity(planes.len() / 4);
            for pair in planes.chunks_exact(2 * width * channels).take(height / 2) {
                let (above, below) = pair.split_at(width * channels);
                for (above, below) in above.chunks(width).zip(below.chunks(width)) {
                    let squares = above.as_chunks().0.iter().zip(below.as_chunks().0);
                    half.extend(squares.map(|(&[a, b], &[c, d])| {
                        (([a, b, c, d].map(u16::from).iter().sum::<u16>() + 2) / 4) as u8
                    }));
                }
            }
            (planes, width, height) = (half, width / 2, height / 2);
        }
    }

    /// Settles what depends on `all` the photos, and holds some out. `groups` has the group of each.
    fn arrange(
        &mut self,
        all: Vec<Read>,
        groups: &[u32],
        listing: &Listing,
        options: &Options,
    ) -> Result<()> {
        let measured = all.iter().map(|read| Measured {
            photo: &read.marked,
            size: read.size,
            is_scene: read.photo.is_scene,
        });
        geometry::complete(&mut self.settings, &Vec::from_iter(measured));
        let mut thumbnails = vec![Vec::new(); listing.classes.len()];
        for (read, &group) in all.iter().zip(groups) {
            (read.thumbnails.iter())
                .for_each(|&(class, look)| thumbnails[class].push((look, group)));
        }
        let symmetric = |turning| thumbnails.iter().map(move |own| is_symmetric(own, turning));
        self.mirrors = match options.mirror {
            Some(mirror) => vec![mirror; thumbnails.len()],
            None => symmetric(Turning::Mirror).collect(),
        };
        self.flips = !self.mirrors.contains(&false) && symmetric(Turning::Flip).all(|flips| flips);
        let is_held = held_out(&all, groups, options.seed)?;
        let crc = crc::Crc::<u64>::new(&crc::CRC_64_XZ);
        let mut digest = crc.digest();
        for (read, is_held) in all.into_iter().zip(is_held) {
            digest.update(&read.hash.to_le_bytes());
            for Target { area, class } in &read.photo.objects {
                let words = [
                    area.x,
                    area.y,
                    area.width,
                    area.height,
                    class.map_or(-1.0, |it| it as f32),
                ];
                digest.update(words.map(f32::to_le_bytes).as_flattened());
            }
            self.notes.extend(read.notes);
            match is_held {
                true => self.held_out.push(read.marked),
                false => self.training.push(read.photo),
            }
        }
        self.hash = digest.finalize();
        Ok(())
    }
}

/// The group of each of `entries`. Those that share a named group are in one, and the others are in
/// runs.
fn groups(entries: &[Entry]) -> Vec<u32> {
    let run = (entries.len() / (3 * FOLDS)).clamp(1, RUN);
    let (mut leaders, mut firsts) = (Vec::from_iter(0..entries.len()), BTreeMap::new());
    let leader = |leaders: &[usize], mut at: usize| {
        while leaders[at] != at {
            at = leaders[at];
        }
        at
    };
    for (at, entry) in entries.iter().enumerate() {
        if entry.groups.is_empty() && at % run > 0 && entries[at - 1].groups.is_empty() {
            leaders[at] = leaders[at - 1];
        }
        for group in &entry.groups {
            let [a, b] = [at, *firsts.entry(group).or_insert(at)].map(|at| leader(&leaders, at));
            leaders[a.max(b)] = a.min(b);
        }
    }
    Vec::from_iter((0..entries.len()).map(|at| leader(&leaders, at) as u32))
}

/// Whether each of `all` is held out, with each class and the backgrounds spread evenly.
fn held_out(all: &[Read], groups: &[u32], seed: u64) -> Result<Vec<bool>> {
    let classes = |read: &Read| Vec::from_iter(read.photo.objects.iter().filter_map(|it| it.class));
    let mut counts = BTreeMap::<usize, usize>::new();
    (all.iter().flat_map(classes)).for_each(|class| *counts.entry(class).or_default() += 1);
    let rarest = |read: &Read| classes(read).into_iter().min_by_key(|class| counts[class]);
    let strata = Vec::from_iter(
        all.iter()
            .map(|read| rarest(read).map_or(0, |class| class as u16 + 1)),
    );
    let marked = groups
        .iter()
        .zip(&strata)
        .filter(|(_, stratum)| **stratum > 0);
    let marked = std::collections::BTreeSet::from_iter(marked.map(|(group, _)| group)).len();
    let (objects, scenes) = (
        counts.values().sum(),
        all.iter().filter(|it| it.photo.is_scene).count(),
    );
    let too_little = TrainFault::TooLittleMaterial {
        least: LEAST_OBJECTS,
        objects,
        groups: marked,
        backgrounds: scenes,
    };
    if objects < LEAST_OBJECTS || marked < 2 || scenes < 2 {
        return Err(too_little.into());
    }
    let scanned = all
        .iter()
        .map(|read| read.photo.copies[0].width * read.photo.copies[0].height);
    let by_pixels = (scanned.sum::<usize>() as f64 / MOST_HELD.1) as usize;
    let count = FOLDS
        .max(all.len() / MOST_HELD.0)
        .max(by_pixels)
        .min(marked);
    let random = &mut Random::new(seed, "detector split", 0);
    let folds = Splitter::of_groups(strata.clone(), groups)
        .folds(count, random)
        .fold_of;
    let has = |fold: usize, held: bool, what: &dyn Fn(usize) -> bool| {
        (0..all.len()).any(|at| (folds[at] == fold) == held && what(at))
    };
    let has_objects = |fold: &usize| {
        [true, false]
            .iter()
            .all(|&held| has(*fold, held, &|at| strata[at] > 0))
    };
    // The largest group goes to the first fold, so that is tried last.
    let mut sound = (1..count).chain([0]).filter(has_objects).peekable();
    sound.peek().ok_or(too_little)?;
    let fold = sound.find(|&fold| {
        has(fold, false, &|at| {
            all[at].photo.is_scene && !all[at].is_blank
        })
    });
    let fold = fold.ok_or(TrainFault::BlankBackgrounds)?;
    Ok(folds.iter().map(|&own| own == fold).collect())
}
