//! The face windows of the VMSE experiment, in three parts that share no person and no photo.
//!
//! Unlike a detector's training windows they are plain cuts: not tilted, shaded or mined.

use super::estimate::{mean, variance};
use super::outputs::Inputs;
use super::protocol::{Protocol, unusable};
use crate::base::error::{Error, ReadFault, Result};
use crate::data::pictures::boxes::Area;
use crate::data::pictures::{self, Picture};
use crate::learn::{random::Random, split::Folds, split::Splitter};
use flate2::read::GzDecoder;
use image::{GrayImage, imageops};
use rayon::prelude::*;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io::Read;
use std::{fs::File, path::Path};

/// The window's width and height.
pub const WINDOW: (u8, u8) = (15, 20);
/// The window's height, in means of the distances from eye to eye and from eyes to mouth.
/// No more fits in an LFW crop.
pub const FRAMING: f32 = 1.94;
/// The deviation of a normalised window.
const DEVIATION: f64 = 0.25;
/// A scan skips a window that deviates by fewer grey levels, and so does training.
pub const FLAT: u8 = 3;
/// The paper's count of faces in each part.
const FACES: usize = 7000;
/// Caltech's crops of the Mona Lisa, who is also in CMU set A.
const IN_CMU: [&str; 6] = ["01700", "03731", "08733", "08790", "08791", "09181"];
/// The largest file in an archive of crops.
const CROP_BYTES: u64 = 1 << 20;

/// Normalised windows: class 1 is faces, and class 0 as many others.
pub struct Faces {
    /// All of them.
    pub windows: Inputs,
    /// The rows for training, validation and test.
    pub parts: [Vec<usize>; 3],
}

/// A face's window, and the name of its person or group.
type Face = (Vec<f32>, String);

impl Faces {
    /// Cuts the windows. They are the same for every run.
    pub fn read(protocol: &Protocol<'_>) -> Result<Self> {
        let lfw = protocol.require("faces/crops/lfwcrop_40x40.tar.gz")?;
        let caltech = protocol.require("faces/crops/caltech_web_36x36.tar.gz")?;
        let landmarks = protocol.require("faces/crops/caltech_web_36x36.csv")?;
        let photos = pictures::Options::default()
            .list(&[protocol.require("faces/negatives")?])?
            .0;
        let photos = photos
            .par_iter()
            .map(|path| Ok(Picture::open(path)?.grey()));
        let photos: Vec<_> = photos.collect::<Result<_>>()?;
        let mut faces = lfw_faces(&lfw)?;
        faces.extend(caltech_faces(&caltech, &landmarks)?);
        Self::divide(&faces, &photos, &mut Random::new(0, "face windows", 0))
            .map_err(|why| unusable(protocol.data, why))
    }

    fn divide(faces: &[Face], photos: &[GrayImage], random: &mut Random) -> Result<Self, String> {
        let mut people = BTreeMap::new();
        let number = |(_, person): &Face| {
            let next = people.len() as u32;
            *people.entry(person.clone()).or_insert(next)
        };
        let groups: Vec<u32> = faces.iter().map(number).collect();
        if people.len().min(photos.len()) < 3 {
            let why = format!(
                "three parts need three people and three photos without faces; there are {} and {}",
                people.len(),
                photos.len()
            );
            return Err(why);
        }
        let face_parts = Splitter::of_groups(vec![0; groups.len()], &groups).folds(3, random);
        let photo_parts = Splitter::of_groups(
            vec![0; photos.len()],
            &Vec::from_iter(0..photos.len() as u32),
        )
        .folds(3, random);
        let (mut windows, mut parts) = (Inputs::default(), <[Vec<usize>; 3]>::default());
        for (index, part) in parts.iter_mut().enumerate() {
            let inside = |parts: &Folds| parts.apart(index).held;
            let (chosen, scenes) = (
                random.sample(&inside(&face_parts), FACES),
                inside(&photo_parts),
            );
            for face in chosen {
                let other = (0..1000)
                    .find_map(|_| background(&photos[scenes[random.below(scenes.len())]], random))
                    .ok_or("the photos without faces are blank, or smaller than a window")?;
                part.extend([0, 1].map(|class| windows.labels.len() + class));
                windows.values.extend(other.iter().chain(&faces[face].0));
                windows.labels.extend([0, 1]);
            }
        }
        Ok(Self { windows, parts })
    }
}

/// The area of the window's shape and of `height` around `centre`.
pub fn framed(centre: (f32, f32), height: f32) -> Area {
    Area::around(
        centre,
        height * f32::from(WINDOW.0) / f32::from(WINDOW.1),
        height,
    )
}

/// The normalised window on `area`, to the nearest pixel, unless it is flat or off the picture.
fn window(picture: &GrayImage, area: Area) -> Option<Vec<f32>> {
    let [x, y, width, height] =
        [area.x, area.y, area.width, area.height].map(|at| at.round() as u32);
    let part = imageops::crop_imm(picture, x, y, width, height).to_image();
    if part.is_empty() {
        return None;
    }
    let small = imageops::resize(&part, WINDOW.0.into(), WINDOW.1.into(), imageops::Triangle);
    let pixels = small.iter().map(|&pixel| f64::from(pixel));
    (variance(pixels.clone()) >= f64::from(FLAT * FLAT)).then(|| normalised(pixels).collect())
}

/// `pixels` with a mean of zero and the usual deviation. The gain has the scanner's floor.
pub fn normalised(pixels: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = f32> {
    let mean = mean(pixels.clone());
    let gain = DEVIATION / (variance(pixels.clone()) + f64::from(FLAT * FLAT)).sqrt();
    pixels.map(move |pixel| ((pixel - mean) * gain) as f32)
}

/// A window anywhere in `photo`, over one to four times its size.
fn background(photo: &GrayImage, random: &mut Random) -> Option<Vec<f32>> {
    let mut area = framed(
        (0.0, 0.0),
        f32::from(WINDOW.1) * libm::exp2f(random.between(0.0, 2.0)),
    );
    let room = (
        photo.width() as f32 - area.width,
        photo.height() as f32 - area.height,
    );
    (area.x, area.y) = (random.between(0.0, room.0), random.between(0.0, room.1));
    window(photo, area).filter(|_| room.0.min(room.1) >= 0.0)
}

/// Shows `each` the name and picture of every crop in `archive` that ends in `extension`.
fn crops(
    archive: &Path,
    extension: &str,
    each: impl Fn(&str, &GrayImage) -> Result<Option<Face>, String>,
) -> Result<Vec<Face>> {
    let read = || -> Result<_, ReadFault> {
        let mut faces = BTreeMap::new();
        for entry in tar::Archive::new(GzDecoder::new(File::open(archive)?)).entries()? {
            let entry = entry?;
            let name = base_name(&entry.path()?.to_string_lossy()).to_string();
            if name.ends_with(extension) && !name.starts_with('.') {
                let mut file = Vec::new();
                entry.take(CROP_BYTES).read_to_end(&mut file)?;
                let crop = Picture::decode(&file).map_err(|fault| fault.to_string());
                let face = crop.and_then(|crop| each(&name, &crop.grey()));
                let face =
                    face.map_err(|why| ReadFault::NotThePapersData(format!("{name}: {why}")))?;
                faces.extend(face.map(|face| (name, face)));
            }
        }
        if faces.is_empty() {
            return Err(ReadFault::NotThePapersData(format!(
                "it holds no {extension} crop of a face"
            )));
        }
        // By name, so that the order of packing changes nothing.
        Ok(faces.into_values().collect())
    };
    read().map_err(|fault| Error::read(archive, fault))
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// These crops are aligned already, and are named `PERSON_NUMBER.pgm`.
fn lfw_faces(archive: &Path) -> Result<Vec<Face>> {
    crops(archive, ".pgm", |name, crop| {
        let (person, _) = name
            .rsplit_once('_')
            .ok_or("the name is not PERSON_NUMBER.pgm")?;
        let (width, height) = (crop.width() as f32, crop.height() as f32);
        let area = framed((width / 2.0, height / 2.0), height);
        Ok(window(crop, area).map(|window| (window, format!("lfw {person}"))))
    })
}

#[derive(Deserialize)]
struct Landmarks {
    file: String,
    eye_l_x: f32,
    eye_l_y: f32,
    eye_r_x: f32,
    eye_r_y: f32,
    mouth_x: f32,
    mouth_y: f32,
    group: String,
}

impl Landmarks {
    fn area(&self) -> Area {
        let eyes = (
            self.eye_l_x.midpoint(self.eye_r_x),
            self.eye_l_y.midpoint(self.eye_r_y),
        );
        let across = libm::hypotf(self.eye_r_x - self.eye_l_x, self.eye_r_y - self.eye_l_y);
        let down = libm::hypotf(self.mouth_x - eyes.0, self.mouth_y - eyes.1);
        let centre = (eyes.0.midpoint(self.mouth_x), eyes.1.midpoint(self.mouth_y));
        framed(centre, FRAMING * across.midpoint(down))
    }
}

fn caltech_faces(archive: &Path, landmarks: &Path) -> Result<Vec<Face>> {
    let rows = csv::Reader::from_path(landmarks).and_then(|rows| rows.into_deserialize().collect());
    let rows: Vec<Landmarks> = rows.map_err(|why| unusable(landmarks, why))?;
    let by_name = BTreeMap::from_iter(rows.iter().map(|row| (base_name(&row.file), row)));
    crops(archive, ".jpg", |name, crop| {
        let row = by_name
            .get(name)
            .ok_or_else(|| format!("it has no row in {}", landmarks.display()))?;
        let face =
            window(crop, row.area()).filter(|_| !IN_CMU.iter().any(|number| name.contains(number)));
        Ok(face.map(|window| (window, format!("caltech {}", row.group))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn parts_are_balanced_and_share_no_person() {
        // Each face is filled with its person's number.
        let faces = Vec::from_iter(
            (0..90)
                .map(|face| face * face % 31)
                .map(|person| (vec![person as f32; 300], person.to_string())),
        );
        let photo = GrayImage::from_fn(90, 90, |x, y| [(x * y) as u8].into());
        let random = &mut Random::new(0, "test", 0);
        let Faces { windows, parts } = Faces::divide(&faces, &vec![photo; 3], random).unwrap();
        let (mut seen, mut count) = (BTreeSet::new(), 0);
        for part in parts {
            let faces = Vec::from_iter(part.iter().filter(|&&row| windows.labels[row] == 1));
            assert!(faces.len() > 20 && part.len() == 2 * faces.len());
            let people =
                BTreeSet::from_iter(faces.iter().map(|&&row| windows.values[300 * row] as u32));
            assert!(seen.is_disjoint(&people));
            seen.extend(people);
            count += faces.len();
        }
        assert_eq!(count, 90);
    }
}
