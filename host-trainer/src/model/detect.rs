//! Runs a detector on picture files and videos, and changes its threshold.

use super::runner::{Found, Runner};
use super::sections::Sections;
use super::trained::Trained;
use crate::base::error::{Error, ModelFault, OptionFault, Result};
use crate::data::pictures::{self, Picture, Video};
use crate::data::{Note, Trunk};
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::{Options, Rect};
use tinyvote_firmware::{Input, Score};
use tinyvote_format::layout::header::tag;
use tinyvote_format::{Body, write};

/// How pictures are opened, and what a detector looks for in them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ScanOptions {
    /// How pictures are opened.
    pub pictures: pictures::Options,
    /// The least score of a box; by default the model's. `Score::MIN` keeps every box.
    pub threshold: Option<Score>,
    /// Skips objects narrower than about this many pixels.
    pub min_width: Option<u16>,
    /// Skips objects wider than about this.
    pub max_width: Option<u16>,
    /// Scans only this part of each upright picture.
    pub region: Option<Rect>,
    /// The most boxes in a picture; by default one for 1,600 pixels, from 12 to 2,000.
    pub max_boxes: Option<u16>,
    /// Also finds objects that are rolled by up to this many degrees, either way.
    pub tilt: u8,
}

impl ScanOptions {
    /// These options, with pictures opened in colour if `trained` reads it.
    pub fn suited(&self, trained: &Trained) -> Self {
        let mut suited = self.clone();
        suited.pictures.colour |=
            (trained.model().single_shot()).is_some_and(|it| it.takes_colour());
        suited
    }

    /// The firmware's options for `picture`.
    pub fn for_picture(&self, picture: &Picture) -> Result<Options> {
        let (width, height) = picture.layout().size();
        self.for_size((width.into(), height.into()))
    }

    /// Those for a picture of this width and height.
    pub(crate) fn for_size(&self, (width, height): (u32, u32)) -> Result<Options> {
        let room = (width * height / 1600).min(2000) as u16;
        let mut options = Options::default();
        options.threshold = self.threshold;
        options.min_width = self.min_width.unwrap_or(options.min_width);
        options.max_width = self.max_width.unwrap_or(options.max_width);
        options.max_boxes = self.max_boxes.unwrap_or(options.max_boxes.max(room));
        options.region = self.region;
        options.tilt = self.tilt;
        if options.min_width > options.max_width {
            Err(OptionFault::Above("min_width", "max_width"))?;
        }
        Ok(options)
    }

    /// The boxes in `picture`, which was read from `path`.
    pub(crate) fn scan(
        &self,
        trained: &Trained,
        path: &Path,
        picture: &Picture,
        runner: &mut dyn Runner,
    ) -> Result<Found> {
        let found = runner.scan(trained, picture, &self.for_picture(picture)?);
        found.map_err(|error| match error {
            // No picture is to blame for this.
            Error::Model(ModelFault::Run(tinyvote_firmware::Error::Tilt { .. })) => error,
            _ => Error::Scan {
                path: path.into(),
                size: picture.layout().size(),
                error: error.into(),
            },
        })
    }
}

/// A picture, and what was found in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scanned {
    /// The picture.
    pub picture: Picture,
    /// Its boxes.
    pub found: Found,
    /// Its number in a video, from 0.
    pub frame: Option<usize>,
}

/// Finds the object of `trained` in the picture at `path`.
///
/// ```
/// use tinyvote::model::{Pc, Trained, detect};
///
/// let photo = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/astronaut.jpg");
/// let scanned = detect(&Trained::load("face")?, photo.as_ref(), &Default::default(), &mut Pc)?;
/// assert_eq!(scanned.found.boxes.len(), 1);
/// # Ok::<(), tinyvote::Error>(())
/// ```
pub fn detect(
    trained: &Trained,
    path: &Path,
    options: &ScanOptions,
    runner: &mut dyn Runner,
) -> Result<Scanned> {
    trained.threshold()?;
    let picture = options.suited(trained).pictures.open(path)?;
    let found = options.scan(trained, path, &picture, runner)?;
    Ok(Scanned {
        picture,
        found,
        frame: None,
    })
}

/// Finds the object of `trained` in the Y4M video at `path`, or on standard input for `-`, and gives
/// `each` every frame as it comes. Returns what the user should know about the reading.
pub fn detect_in_video<E: From<Error>>(
    trained: &Trained,
    path: &Path,
    options: &ScanOptions,
    runner: &mut dyn Runner,
    mut each: impl FnMut(&Scanned) -> Result<(), E>,
) -> Result<Vec<Note>, E> {
    trained.threshold()?;
    let mut video = Video::open(path, &options.suited(trained).pictures)?;
    for (frame, picture) in video.by_ref().enumerate() {
        let (frame, picture) = (Some(frame), picture?);
        let found = options.scan(trained, path, &picture, runner)?;
        each(&Scanned {
            picture,
            found,
            frame,
        })?;
    }
    Ok(video.notes)
}

impl Trained {
    /// Whether this model finds objects, rather than classifying its input.
    pub fn is_detector(&self) -> bool {
        matches!(self.model().body(), Body::Detector(_))
    }

    /// The names of what this detector finds. The first is that of class 1.
    pub(crate) fn objects(&self) -> Vec<String> {
        self.model().classes().skip(1).map(String::from).collect()
    }

    /// The values of all of an imported detector's outputs, for each input in the NumPy arrays at `paths`.
    pub(crate) fn detector_outputs(&self, paths: &[PathBuf]) -> Result<Vec<Vec<i8>>> {
        let shot = self.model().single_shot().filter(|shot| !shot.is_paced());
        let shot = shot.ok_or(ModelFault::Detector)?;
        let trunk = Trunk::new(write::record(&shot.trunk)).expect("the model was checked");
        let outputs = |tensor: &Vec<i8>| {
            let mut all = Vec::from_iter(shot.outputs().map(|it| (it.layer, Vec::new())));
            trunk.run(Input::Tensor(tensor), |layer, _, row| {
                let own = all.iter_mut().filter(|it| usize::from(it.0) == layer);
                own.for_each(|it| it.1.extend_from_slice(row));
            })?;
            Ok(all.into_iter().flat_map(|it| it.1).collect())
        };
        trunk.read_inputs(paths)?.iter().map(outputs).collect()
    }

    /// The least score of a box that this detector reports by default.
    pub fn threshold(&self) -> Result<Score> {
        Ok(self.model().threshold().ok_or(ModelFault::Classifier)?)
    }

    /// This detector with another default threshold, no signature, and all else as it was.
    pub fn with_threshold(&self, threshold: Score) -> Result<Self> {
        let (tag, section) = if let Some(mut shot) = self.model().single_shot() {
            shot.head.settings.threshold = threshold.to_bits();
            (tag::SINGLE_SHOT, write::record(&shot.head))
        } else {
            let mut cascade = self.model().cascade().ok_or(ModelFault::Classifier)?;
            cascade.settings.threshold = threshold.to_bits();
            (tag::CASCADE, write::record(&cascade))
        };
        let sections = Sections::of(self)?.with(tag, section);
        Ok(Self::from_bytes(write::file(&sections.into_map()))?)
    }
}
