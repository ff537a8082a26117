//! How a detector does on a recording without the object.

use super::survey::{Remarks, Survey};
use crate::base::error::{OptionFault, Result};
use crate::base::progress::Progress;
use crate::data::pictures::{Footage, Picture, boxes, is_video};
use crate::model::{Runner, ScanOptions, Scanned, Trained};
use serde::Serialize;
use std::path::Path;
use tinyvote_firmware::scan::{Presence, PresenceOptions, PresenceState};
use tinyvote_format::Trigger;

/// How a recording becomes a wake signal.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WakeOptions {
    /// Its frames a second; by default what a video's header says.
    pub fps: Option<f64>,
    /// A wake needs a box in this many frames,
    pub needed: Option<u8>,
    /// of the last this many. By default both are those of the model's trigger.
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
    /// The same, under the name that it has for any model.
    pub false_events_an_hour: f64,
    /// The best score of any box, whatever the threshold.
    pub highest_score: Option<f64>,
    /// What the user should know.
    #[serde(skip)]
    pub remarks: Remarks,
}

impl WakeOptions {
    /// Whether `path` is a recording: a video, or a folder that is given a rate or has no labels.
    pub fn is_recording(&self, path: &Path) -> bool {
        is_video(path) || (path.is_dir() && (self.fps.is_some() || !boxes::is_labelled(path)))
    }

    fn presence(&self, trigger: Trigger) -> Result<Presence, OptionFault> {
        let mut rule = PresenceOptions::default();
        rule.needed = self.needed.unwrap_or(trigger.needed);
        rule.window = self.of.unwrap_or(trigger.of);
        (rule.hold, rule.release) = (trigger.hold, trigger.release);
        // Compression can make the frames of a working camera identical.
        rule.frozen_after = 0;
        OptionFault::check(rule.needed > 0, "needed", "at least 1")?;
        Presence::new(rule).map_err(|_| OptionFault::Invalid {
            option: "of",
            expected: format!("from {} to 32", rule.needed),
        })
    }
}

/// Measures a detector on a recording that never shows the object: the frames in a folder, by name,
/// a Y4M file, or such a stream on standard input for `-`. `boxed` is given each frame that has a
/// box, and its file.
pub fn on_recording(
    trained: &Trained,
    (path, wake): (&Path, &WakeOptions),
    options: &ScanOptions,
    runner: &mut dyn Runner,
    progress: &dyn Progress,
    mut boxed: impl FnMut(&Path, &Scanned) -> Result<()>,
) -> Result<WakeFigures> {
    let options = &options.suited(trained);
    let (mut presence, mut survey) = (
        wake.presence(trained.model().trigger()?)?,
        Survey::new(trained, options, runner)?,
    );
    let (mut frames, mut frames_with_a_box, mut wakes, mut highest) = (0, 0, 0, None);
    let mut watch = |file: &Path, frame, picture: Picture| -> Result<()> {
        let before = presence.state();
        if presence.look(&picture.frame()) {
            let mut found = survey.scan(file, &picture)?;
            highest = highest.max(found.boxes.first().map(|best| best.score));
            found.boxes.retain(|found| found.score >= survey.threshold);
            presence.scanned(!found.boxes.is_empty());
            if !found.boxes.is_empty() {
                frames_with_a_box += 1;
                boxed(
                    file,
                    &Scanned {
                        picture,
                        found,
                        frame,
                    },
                )?;
            }
        }
        wakes += usize::from(
            presence.state() == PresenceState::Present && before != PresenceState::Present,
        );
        frames += 1;
        progress.step();
        Ok(())
    };
    let mut footage = Footage::open(path, &options.pictures)?;
    let why = ": a folder without COCO, Pascal VOC or YOLO labels is taken as a recording without the object";
    let fps = footage.clock(wake.fps, why)?.fps;
    progress.begin("scanning", footage.length());
    for taken in footage.by_ref() {
        let taken = taken?;
        watch(&taken.file, taken.frame, taken.picture)?;
    }
    survey.remarks.notes.splice(..0, footage.notes());
    let hours = frames as f64 / fps / 3600.0;
    Ok(WakeFigures {
        frames,
        hours,
        frames_with_a_box,
        false_wakes: wakes,
        false_wakes_an_hour: wakes as f64 / hours,
        false_events_an_hour: wakes as f64 / hours,
        highest_score: highest.map(|score| score.to_num()),
        remarks: survey.remarks,
    })
}
