//! How a detector does on photos whose objects are marked, and on a recording without the object.

use super::curve::{Outcomes, Point};
use crate::base::error::{OptionFault, Result};
use crate::base::progress::Progress;
use crate::data::pictures::{Picture, boxes};
use crate::data::{Note, table};
use crate::model::{Runner, ScanOptions, Trained};
use serde::Serialize;
use std::path::{Path, PathBuf};
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Detection, Presence, PresenceOptions, PresenceState};

/// What the user should know about some scans.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Remarks {
    /// On the reading of the pictures.
    pub notes: Vec<Note>,
    /// The pictures in which only the best boxes were kept.
    pub crowded: Vec<PathBuf>,
}

/// Scans pictures, keeping weak boxes too.
struct Survey<'a> {
    trained: &'a Trained,
    runner: &'a mut dyn Runner,
    options: ScanOptions,
    threshold: Score,
    remarks: Remarks,
}

impl<'a> Survey<'a> {
    fn new(
        trained: &'a Trained,
        options: &ScanOptions,
        runner: &'a mut dyn Runner,
    ) -> Result<Self> {
        Ok(Self {
            trained,
            runner,
            threshold: options.threshold.unwrap_or(trained.threshold()?),
            options: ScanOptions {
                threshold: Some(Score::MIN),
                ..options.clone()
            },
            remarks: Remarks::default(),
        })
    }

    fn boxes(&mut self, path: &Path, picture: &Picture) -> Result<Vec<Detection>> {
        let found = (self.options).scan(self.trained, (path, picture), self.runner)?;
        self.remarks.notes.extend_from_slice(picture.notes());
        (self.remarks.crowded).extend(found.dropped.then(|| path.into()));
        Ok(found.boxes)
    }
}

/// Objects found against false boxes, on photos whose objects are marked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PhotoFigures {
    /// The photos.
    pub photos: usize,
    /// The objects in them.
    pub objects: usize,
    /// The share of those that the threshold finds.
    pub found_pct: f64,
    /// What the threshold gives.
    #[serde(flatten)]
    pub chosen: Point,
    /// What other thresholds give, from the strictest down.
    pub curve: Vec<Point>,
    /// What the user should know.
    #[serde(skip)]
    pub remarks: Remarks,
}

/// Measures a detector on the photos that the table `boxes` lists, as `file,x,y,w,h`.
pub fn on_photos(
    trained: &Trained,
    (boxes, reading): (&Path, &table::Options),
    options: &ScanOptions,
    runner: &mut dyn Runner,
    progress: &dyn Progress,
) -> Result<PhotoFigures> {
    let mut survey = Survey::new(trained, options, runner)?;
    let photos;
    (photos, survey.remarks.notes) = boxes::read(boxes, reading, &[])?;
    progress.begin("scanning", photos.len());
    let mut outcomes = Outcomes::default();
    for photo in &photos {
        let picture = options.pictures.open(&photo.path)?;
        let (width, height) = picture.layout().size();
        photo.check_size(width.into(), height.into())?;
        let objects = Vec::from_iter(photo.objects.iter().map(|mark| mark.area));
        outcomes.add(&objects, &survey.boxes(&photo.path, &picture)?);
        progress.step();
    }
    let limits = [0, 1, 2, 3, 5, 10, 20, 30, 50, 100, 300, 1000];
    let mut curve = Vec::from(limits.map(|limit| outcomes.at(outcomes.threshold_for(limit))));
    curve.dedup_by_key(|point| (point.found, point.false_boxes));
    let chosen = outcomes.at(survey.threshold);
    Ok(PhotoFigures {
        photos: photos.len(),
        objects: outcomes.objects,
        found_pct: chosen.found_pct(outcomes.objects),
        chosen,
        curve,
        remarks: survey.remarks,
    })
}

/// How a recording becomes a wake signal.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WakeOptions {
    /// Its frames a second, which must be given.
    pub fps: Option<f64>,
    /// A wake needs a box in this many frames, by default 2,
    pub needed: Option<u8>,
    /// of the last this many, by default 3.
    pub of: Option<u8>,
}

/// Wakes in a recording that shows no object.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WakeFigures {
    /// Its frames.
    pub frames: usize,
    /// Its length.
    pub hours: f64,
    /// The frames in which something was found.
    pub frames_with_a_box: usize,
    /// The wakes.
    pub false_wakes: usize,
    /// Their rate.
    pub false_wakes_an_hour: f64,
    /// The best score of any box, whatever the threshold.
    pub highest_score: Option<f64>,
    /// What the user should know.
    #[serde(skip)]
    pub remarks: Remarks,
}

/// Measures a detector on the frames in `folder`, by name, none of which shows the object.
pub fn on_recording(
    trained: &Trained,
    (folder, wake): (&Path, &WakeOptions),
    options: &ScanOptions,
    runner: &mut dyn Runner,
    progress: &dyn Progress,
) -> Result<WakeFigures> {
    let fps = wake.fps.unwrap_or(f64::NAN);
    OptionFault::check(
        (1e-6..1e6).contains(&fps),
        "fps",
        "the frames a second, such as 5: a folder is taken as a recording without the object",
    )?;
    let mut rule = PresenceOptions::default();
    rule.needed = wake.needed.unwrap_or(rule.needed);
    rule.window = wake.of.unwrap_or(rule.window);
    // Compression can make the frames of a working camera identical.
    rule.frozen_after = 0;
    OptionFault::check(rule.needed > 0, "needed", "at least 1")?;
    let mut presence = Presence::new(rule).map_err(|_| OptionFault::Invalid {
        option: "of",
        expected: format!("from {} to 32", rule.needed),
    })?;
    let mut survey = Survey::new(trained, options, runner)?;
    let paths;
    (paths, survey.remarks.notes) = options.pictures.list(&[folder.into()])?;
    progress.begin("scanning", paths.len());
    let (mut wakes, mut boxed, mut highest) = (0, 0, None);
    for path in &paths {
        let (picture, before) = (options.pictures.open(path)?, presence.state());
        if presence.look(&picture.frame()) {
            let best = (survey.boxes(path, &picture)?.first()).map(|found| found.score);
            highest = highest.max(best);
            boxed += usize::from(best >= Some(survey.threshold));
            presence.scanned(best >= Some(survey.threshold));
        }
        wakes += usize::from(
            presence.state() == PresenceState::Present && before != PresenceState::Present,
        );
        progress.step();
    }
    let hours = paths.len() as f64 / fps / 3600.0;
    Ok(WakeFigures {
        frames: paths.len(),
        hours,
        frames_with_a_box: boxed,
        false_wakes: wakes,
        false_wakes_an_hour: wakes as f64 / hours,
        highest_score: highest.map(|score| score.to_num()),
        remarks: survey.remarks,
    })
}
