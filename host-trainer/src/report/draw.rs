//! Pictures with their boxes drawn in.

use super::{canvas::Canvas, maps::Mapped};
use crate::base::error::{Error, OptionFault, Result, WriteFault};
use crate::base::file::{check_writable, make_folder, replace_file};
use crate::data::pictures::{Picture, Taken, boxes::Area};
use crate::data::{Examples, Raw};
use crate::model::{Place, Scanned, Trained, Watcher};
use crate::task::detection::matching::Verdict;
use crate::task::detection::photos::{PhotoFigures, Review, Reviews};
use image::{ImageFormat, Rgb};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use tinyvote_firmware::scan::Detection;
use tinyvote_format::Outline;

const GREEN: Rgb<u8> = Rgb([0, 230, 118]);
const RED: Rgb<u8> = Rgb([255, 82, 82]);
const BLUE: Rgb<u8> = Rgb([64, 170, 255]);
const YELLOW: Rgb<u8> = Rgb([255, 214, 0]);
const VIOLET: Rgb<u8> = Rgb([200, 160, 255]);
/// The most letters of a class's name in a label.
const LETTERS: usize = 16;

/// What the colours of [`reviewed`] mean.
#[cfg(feature = "plots")]
pub(super) const LEGEND: &str = "Green boxes are right and red ones false, each with its score. Blue marks an object that was found, yellow one that was missed, and violet what does not count.";

/// `text`, after the name of its class if the model has several.
fn label(names: &[String], name: Option<&String>, text: &str) -> String {
    match name.filter(|_| names.len() > 1) {
        Some(name) => format!("{name:.LETTERS$} {text}"),
        None => text.into(),
    }
}

/// `boxes` are best first, and the best are drawn last. `names` are those of the model's objects.
fn draw_boxes(
    canvas: &mut Canvas,
    boxes: impl DoubleEndedIterator<Item = (Detection, Rgb<u8>)>,
    names: &[String],
) {
    for (found, colour) in boxes.rev() {
        let name = names.get(usize::from(found.class.0).wrapping_sub(1));
        let score = format!("{:.1}", found.score.to_num::<f32>());
        canvas.label(found.rect.into(), &label(names, name, &score), colour);
        canvas.outline(found.rect.into(), colour);
    }
}

/// A PNG of the picture that `trained` saw, with `boxes` and their scores in green.
pub fn drawing(trained: &Trained, picture: &Picture, boxes: &[Detection]) -> Vec<u8> {
    let mut canvas = Canvas::new(picture, u32::MAX);
    draw_boxes(
        &mut canvas,
        boxes.iter().map(|&found| (found, GREEN)),
        &trained.objects(),
    );
    canvas.file(ImageFormat::Png)
}

/// A PNG of `picture` with the tracks of `watcher`, its lines and zones, and their counts at the top.
fn tracked(trained: &Trained, picture: &Picture, watcher: &Watcher) -> Vec<u8> {
    let (mut canvas, names) = (Canvas::new(picture, u32::MAX), trained.objects());
    let counts = watcher.counts();
    for Place {
        outline, points, ..
    } in counts.iter().map(|it| &it.place)
    {
        let [[x, y], [right, bottom]] = points.map(|point| point.map(f32::from));
        let (width, height) = (right - x, bottom - y);
        match outline {
            Outline::Line => canvas.line(*points, YELLOW),
            Outline::Zone => canvas.outline(
                Area {
                    x,
                    y,
                    width,
                    height,
                },
                YELLOW,
            ),
        }
    }
    for track in watcher.tracks() {
        let name = names.get(usize::from(track.class.0).wrapping_sub(1));
        let colour = [GREEN, BLUE, VIOLET, RED][track.id as usize % 4];
        canvas.label(
            track.rect.into(),
            &label(&names, name, &track.id.to_string()),
            colour,
        );
        canvas.outline(track.rect.into(), colour);
    }
    for (counted, row) in counts.iter().zip(1u8..) {
        let y = f32::from(row) * canvas.label_height();
        let below = Area {
            x: 0.0,
            y,
            width: 0.0,
            height: 0.0,
        };
        canvas.label(below, &counted.to_string(), YELLOW);
    }
    canvas.file(ImageFormat::Png)
}

/// The photo of `review` with its objects and boxes, at no more than `side` pixels a side.
pub(super) fn reviewed(all: &Reviews, review: &Review, side: u32) -> Result<Canvas> {
    let mut canvas = Canvas::new(&all.pictures.open(&review.path)?, side);
    for (areas, colour) in [(&review.ignored, VIOLET), (&review.found, BLUE)] {
        areas.iter().for_each(|&area| canvas.outline(area, colour));
    }
    for mark in &review.missed {
        canvas.label(
            mark.area,
            &label(&all.names, mark.class.as_ref(), "missed"),
            YELLOW,
        );
        canvas.outline(mark.area, YELLOW);
    }
    let coloured = review.boxes.iter().map(|&(found, verdict)| match verdict {
        Verdict::Right(_) => (found, GREEN),
        Verdict::False => (found, RED),
        Verdict::Ignored => (found, VIOLET),
    });
    draw_boxes(&mut canvas, coloured, &all.names);
    Ok(canvas)
}

/// A folder that takes a PNG for each picture, or for each frame of a video.
#[derive(Clone, Debug)]
pub struct Drawings {
    folder: PathBuf,
    inputs: Vec<PathBuf>,
    /// If two of those have one name, the parts that all their paths start with. The rest name a drawing.
    shared: Option<usize>,
}

impl Drawings {
    /// Makes `folder`, for the files `inputs`. No drawing may replace one of them, or another drawing.
    pub fn new(folder: &Path, inputs: Vec<PathBuf>) -> Result<Self> {
        make_folder(folder)?;
        let paths = BTreeSet::from_iter(inputs.iter().map(|input| parts(input)));
        let names = BTreeSet::from_iter(paths.iter().map(|parts| parts.last()));
        let ends = paths.first().zip(paths.last());
        let shared = (ends.filter(|_| names.len() < paths.len()))
            .map(|(a, b)| a.iter().zip(b).take_while(|(a, b)| a == b).count());
        let drawings = Self {
            folder: folder.into(),
            inputs,
            shared,
        };
        let mut taken = BTreeMap::new();
        for input in &drawings.inputs {
            let path = drawings.path(input, None);
            check_writable(&path, [input])?;
            if let Some(other) = taken
                .insert(path.clone(), input)
                .filter(|&other| other != input)
            {
                let fault = WriteFault::DrawnTwice(other.clone(), input.clone());
                return Err(Error::Write { path, fault });
            }
        }
        Ok(drawings)
    }

    /// Draws what `trained` found in the file `input`.
    pub fn write(&self, trained: &Trained, input: &Path, scanned: &Scanned) -> Result<()> {
        let png = drawing(trained, &scanned.picture, &scanned.found.boxes);
        self.put(input, scanned.frame, &png)
    }

    /// Draws the frame that `watcher` has just `taken`, with `trained`.
    pub fn write_tracks(&self, trained: &Trained, taken: &Taken, watcher: &Watcher) -> Result<()> {
        self.put(
            &taken.file,
            taken.frame,
            &tracked(trained, &taken.picture, watcher),
        )
    }

    fn put(&self, input: &Path, frame: Option<usize>, png: &[u8]) -> Result<()> {
        let path = self.path(input, frame);
        if frame.is_some() && path.exists() {
            check_writable(&path, &self.inputs)?;
        }
        replace_file(&path, png)
    }

    /// Draws every photo of `figures` in `folder`, with its objects and its right and false boxes.
    pub fn write_photos(folder: &Path, figures: &PhotoFigures) -> Result<()> {
        let photos = &figures.reviews.photos;
        let drawings = Self::new(
            folder,
            photos.iter().map(|photo| photo.path.clone()).collect(),
        )?;
        photos.iter().try_for_each(|photo| {
            let png = reviewed(&figures.reviews, photo, u32::MAX)?.file(ImageFormat::Png);
            replace_file(&drawings.path(&photo.path, None), &png)
        })
    }

    /// Draws every picture of `examples` in `folder`, under the map that `trained` makes of it.
    pub fn write_maps(folder: &Path, trained: &Trained, examples: &Examples) -> Result<()> {
        let paths = match (examples.raw(), trained.model().patches()) {
            (Raw::Frames(paths, _), Some(_)) => paths,
            _ => Err(OptionFault::Unused {
                options: vec!["draw"],
                only_for: "pictures, and a model that scores their patches",
            })?,
        };
        let drawings = Self::new(folder, paths.into())?;
        for (file, path) in paths.iter().enumerate() {
            if let Some(mapped) = Mapped::new(trained, examples, file)? {
                drawings.put(path, None, &mapped.canvas(u32::MAX).file(ImageFormat::Png))?;
            }
        }
        Ok(())
    }

    /// Where the picture of the file `input`, or of one of its frames, goes.
    pub(super) fn path(&self, input: &Path, frame: Option<usize>) -> PathBuf {
        let parts = parts(input);
        let last = parts.len() - 1;
        let mut name = parts[self.shared.unwrap_or(last).min(last)..].join(OsStr::new("-"));
        name.push(frame.map_or(".png".into(), |frame| format!("-{frame:06}.png")));
        self.folder.join(name)
    }
}

/// The folders of the file `input` from the root, and its name without the ending.
fn parts(input: &Path) -> Vec<OsString> {
    let whole = std::path::absolute(input).unwrap_or_default();
    let folders = whole.parent().into_iter().flat_map(Path::components);
    let named = folders.filter(|it| matches!(it, Component::Normal(_)));
    let stem = input.file_stem().filter(|_| input != "-");
    let all = named
        .map(Component::as_os_str)
        .chain([stem.unwrap_or("frame".as_ref())]);
    all.map(OsString::from).collect()
}
