//! Runs the firmware's tracker over another detector's boxes.

use super::watcher::{by_id, times};
use crate::base::error::{OptionFault, Result};
use crate::data::pictures::FrameClock;
use crate::data::pictures::boxes::{Area, Detected, EDGES};
use tinyvote_firmware::Score;
use tinyvote_firmware::events::{MAX_TRACKS, Track, Tracker};
use tinyvote_firmware::scan::{Detection, Rect};

/// Such boxes may start before the frame does, so all are moved by this many pixels.
const SHIFT: f32 = -*EDGES.start();
/// A score of 0 or 1 counts as this far from it.
const CERTAIN: f32 = 1e-4;

/// One object in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    /// From 1.
    pub frame: usize,
    pub id: u32,
    pub area: Area,
    pub score: Score,
}

impl Sighting {
    pub fn new(frame: usize, track: &Track) -> Self {
        Self {
            frame,
            id: track.id,
            area: track.rect.into(),
            score: track.score,
        }
    }
}

fn log_odds(share: f32) -> Score {
    let share = share.clamp(CERTAIN, 1.0 - CERTAIN);
    Score::from_num(libm::logf(share / (1.0 - share)))
}

fn detection(&(area, score): &(Area, f32)) -> Detection {
    let [x, y, right, bottom] = [area.x, area.y, area.x + area.width, area.y + area.height]
        .map(|edge| (edge + SHIFT).round() as u16);
    let rect = Rect {
        x,
        y,
        width: right - x,
        height: bottom - y,
    };
    Detection::new(rect, log_odds(score))
}

/// Gives `each` the objects of every frame up to the last with a box. A box that scores under
/// `threshold`, by default a half, starts no track. Returns whether a frame had too many boxes.
pub(crate) fn follow<E: From<OptionFault>>(
    detected: &Detected,
    clock: FrameClock,
    threshold: Option<f32>,
    mut each: impl FnMut(Sighting) -> Result<(), E>,
) -> Result<bool, E> {
    let threshold = threshold.unwrap_or(0.5);
    let expected = "from 0 to 1, as the scores in a file of detections are";
    OptionFault::check((0.0..=1.0).contains(&threshold), "threshold", expected)?;
    let (mut tracker, mut dropped) = (Tracker::new(log_odds(threshold)), false);
    for frame in 1..=detected.keys().next_back().copied().unwrap_or(0) {
        let mut boxes = Vec::from_iter(detected.get(&frame).into_iter().flatten().map(detection));
        // The order of a file's lines must not matter.
        boxes.sort_by_key(|it| {
            (
                -it.score,
                it.rect.x,
                it.rect.y,
                it.rect.width,
                it.rect.height,
            )
        });
        dropped |= (boxes.get(MAX_TRACKS)).is_some_and(|it| it.score >= log_odds(threshold));
        tracker.update(&boxes, times(clock, frame as usize - 1).1);
        for track in by_id(tracker.tracks()) {
            let mut sighting = Sighting::new(frame as usize, &track);
            sighting.area.x -= SHIFT;
            sighting.area.y -= SHIFT;
            each(sighting)?;
        }
    }
    Ok(dropped)
}
