//! Built-in real samples. `samples/CREDITS.md` gives their sources and terms.

use super::targets::Targets;
use super::{Column, Dataset, Schema, table};
use crate::base::error::{Error, Result};
use crate::base::file::{make_folder, replace_file, with_temporary};

use image::{GrayImage, imageops};
use include_dir::{Dir, File, include_dir};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use std::{io::Write, path::Path};

/// A JPEG photo with one face.
pub const PHOTO: &[u8] = include_bytes!("../../samples/astronaut.jpg");

static FACES: Dir = include_dir!("$CARGO_MANIFEST_DIR/samples/faces");
static BACKGROUNDS: Dir = include_dir!("$CARGO_MANIFEST_DIR/samples/backgrounds");
static DOOR: Dir = include_dir!("$CARGO_MANIFEST_DIR/samples/door");
const TABLE: &[u8] = include_bytes!("../../samples/breast_cancer.csv");

const WIDTH: u32 = 15;
const HEIGHT: u32 = 20;
const BACKGROUND: u16 = 0;
const FACE: u16 = 1;
/// One in this many people, photos or rows is kept unseen.
const UNSEEN_EVERY: u32 = 4;
/// Shifted copies of each training face, each also mirrored.
const SHIFTS: usize = 5;
const WINDOWS_PER_PHOTO: usize = 60;

/// Writes the samples that the manual's first commands use, and their terms, to `folder`. No file is
/// replaced. Returns how many were new.
pub(crate) fn write(folder: &Path) -> Result<usize> {
    let loose: [(_, &[u8]); _] = [
        ("astronaut.jpg", PHOTO),
        ("wine.csv", include_bytes!("../../samples/wine.csv")),
        ("CREDITS.md", include_bytes!("../../samples/CREDITS.md")),
        (
            "LICENSE-PyVision",
            include_bytes!("../../samples/LICENSE-PyVision"),
        ),
    ];
    let door = folder.join("door");
    make_folder(&door)?;
    let frames = DOOR
        .files()
        .map(|file| (door.join(file.path()), file.contents()));
    let all = frames.chain(loose.map(|(name, bytes)| (folder.join(name), bytes)));
    let new = Vec::from_iter(all.filter(|(path, _)| path.symlink_metadata().is_err()));
    new.iter()
        .try_for_each(|(path, bytes)| replace_file(path, bytes))?;
    Ok(new.len())
}

/// Face and background windows of 15x20 pixels, each with zero mean and unit deviation: those to
/// train on, and those of other people and other photos. A row's group is its person or photo.
pub fn faces() -> Result<(Dataset, Dataset)> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut below = |end: u32| random.next_u32() % end;
    let (mut training, mut unseen) = (no_windows(), no_windows());
    for file in by_name(&FACES) {
        let (person, crop) = picture(file);
        // The face fills twice the window's size, in the middle of its crop.
        let (x, y) = (crop.width() / 2 - WIDTH, crop.height() / 2 - HEIGHT);
        if person % UNSEEN_EVERY == 0 {
            add(&mut unseen, &window(&crop, x, y, 2), FACE, person);
            continue;
        }
        for _ in 0..SHIFTS {
            let shifted = window(&crop, x - 2 + below(5), y - 2 + below(5), 2);
            add(&mut training, &shifted, FACE, person);
            let mirrored = imageops::flip_horizontal(&shifted);
            add(&mut training, &mirrored, FACE, person);
        }
    }
    for file in by_name(&BACKGROUNDS) {
        let (number, photo) = picture(file);
        let set = match number % UNSEEN_EVERY {
            0 => &mut unseen,
            _ => &mut training,
        };
        // People are numbered below the count of crops.
        let group = FACES.entries().len() as u32 + number;
        for _ in 0..WINDOWS_PER_PHOTO {
            let zoom = 1 + below(4);
            let x = below(photo.width() - WIDTH * zoom + 1);
            let y = below(photo.height() - HEIGHT * zoom + 1);
            add(set, &window(&photo, x, y, zoom), BACKGROUND, group);
        }
    }
    Ok((training, unseen))
}

/// The Wisconsin diagnostic breast cancer table: rows to train on, and unseen rows.
pub fn table() -> Result<(Dataset, Dataset)> {
    let all = with_temporary(|| {
        let mut file = tempfile::NamedTempFile::new().map_err(Error::temporary)?;
        file.write_all(TABLE).map_err(Error::temporary)?;
        table::training(file.path(), &Default::default(), &Default::default(), None)
    })?
    .dataset;
    let part = |unseen: bool| {
        let rows =
            (0..all.row_count()).filter(|row| ((row + 1) % UNSEEN_EVERY as usize == 0) == unseen);
        all.select(&Vec::from_iter(rows))
    };
    Ok((part(false), part(true)))
}

/// The photos as grey frames of `size`. One in four has a face, each time at another distance.
pub fn scenes((width, height): (u16, u16)) -> impl Iterator<Item = GrayImage> {
    let portrait = image::load_from_memory(PHOTO).expect("the samples are sound");
    let (portrait, photos) = (portrait.into_luma8(), by_name(&BACKGROUNDS));
    (0..16).map(move |index| {
        let photo = match index % 4 {
            1 => imageops::crop_imm(&portrait, 0, 0, 256 - 6 * index, 192 - 5 * index).to_image(),
            _ => picture(photos[3 * index as usize % photos.len()]).1,
        };
        imageops::resize(&photo, width.into(), height.into(), imageops::Triangle)
    })
}

fn by_name(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let mut files: Vec<_> = folder.files().collect();
    files.sort_by_key(|file| file.path());
    files
}

/// The number that a picture's name starts with, and its pixels.
fn picture(file: &File) -> (u32, GrayImage) {
    let name = file.path().to_string_lossy();
    let number = name
        .split(['_', '.'])
        .next()
        .and_then(|number| number.parse().ok());
    let picture = image::load_from_memory(file.contents())
        .ok()
        .map(GrayImage::from);
    number
        .zip(picture)
        .expect("the samples are numbered pictures")
}

/// The window at `x`, `y`, each of its pixels the mean of `zoom` by `zoom`.
fn window(picture: &GrayImage, x: u32, y: u32, zoom: u32) -> GrayImage {
    let part = imageops::crop_imm(picture, x, y, WIDTH * zoom, HEIGHT * zoom);
    imageops::thumbnail(&*part, WIDTH, HEIGHT)
}

fn no_windows() -> Dataset {
    let column = |index| Column::numeric(format!("pixel_{}_{}", index / WIDTH, index % WIDTH));
    let classes = vec!["background".into(), "face".into()];
    let schema = Schema::new((0..WIDTH * HEIGHT).map(column).collect(), "class", classes);
    Dataset {
        targets: Targets::Classes(Vec::new()),
        ..Dataset::new(schema, Vec::new(), Vec::new())
    }
}

fn add(set: &mut Dataset, window: &GrayImage, label: u16, group: u32) {
    let pixels = || window.iter().map(|&pixel| f32::from(pixel));
    let count = window.len() as f32;
    let mean = pixels().sum::<f32>() / count;
    let variance = pixels().map(|p| (p - mean) * (p - mean)).sum::<f32>() / count;
    // A flat window, such as clear sky, has no deviation to scale to one.
    if variance > 0.0 {
        let deviation = variance.sqrt();
        set.cells.extend(pixels().map(|p| (p - mean) / deviation));
        if let Targets::Classes(labels) = &mut set.targets {
            labels.push(label);
        }
        set.groups.get_or_insert_default().push(group);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn unseen_windows_share_no_person_or_photo_with_training() {
        let (training, unseen) = faces().unwrap();
        let groups = |set: &Dataset| set.groups.iter().flatten().copied().collect::<HashSet<_>>();
        assert!(groups(&training).is_disjoint(&groups(&unseen)));
        assert_eq!(groups(&training).len() + groups(&unseen).len(), 30 + 49);
        for set in [training, unseen] {
            assert!(
                [FACE, BACKGROUND].iter().all(|class| set
                    .targets
                    .classes()
                    .unwrap()
                    .contains(class))
            );
        }
    }

    #[test]
    fn windows_are_normalised_and_the_same_each_time() {
        let (training, unseen) = faces().unwrap();
        assert!(training.row_count() > 3000);
        assert_eq!(training.cells, faces().unwrap().0.cells);
        for row in training.rows().chain(unseen.rows()) {
            let mean = row.iter().sum::<f32>() / 300.0;
            let variance = row.iter().map(|v| v * v).sum::<f32>() / 300.0;
            assert!(mean.abs() < 1e-3 && (variance - 1.0).abs() < 1e-3);
        }
    }

    #[test]
    fn the_table_is_split_without_losing_a_row() {
        let (training, unseen) = table().unwrap();
        assert_eq!((training.row_count(), unseen.row_count()), (427, 142));
        assert_eq!(
            (training.targets.count(), unseen.targets.count()),
            (Some(427), Some(142))
        );
        assert_eq!(training.schema.classes, ["benign", "malignant"]);
    }
}
