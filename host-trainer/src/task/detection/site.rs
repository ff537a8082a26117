//! The pictures of one site, from files and from videos, and the choice of its look-alikes.

use super::sources::list;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::Note;
use crate::data::pictures::{Picture, Video, is_video};
use crate::model::runner::scan_frame;
use crate::model::{ScanOptions, Trained};
use rayon::prelude::*;
use std::path::PathBuf;
use std::slice;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::Detection;

/// Of a longer video, from half this many frames up are kept, evenly spaced.
const MOST_FRAMES: usize = 600;
/// A box that is this far under the threshold is a look-alike too.
pub(super) const MARGIN: Score = Score::lit("1.5");
/// A box that passes counts for this many that nearly do.
const PASSING_WEIGHT: u32 = 10;
/// Each is also seen this many times, as if the camera or the light had moved.
pub(super) const VIEWS: usize = 8;
/// The bytes of all that is remembered, and the most views that it is chosen from.
const BYTES: usize = 16_000;
const MOST_VIEWS: usize = 3000;

/// A picture, which is read when it is needed if it has a file of its own.
#[derive(Clone)]
enum Shot {
    File(PathBuf),
    Frame(Picture),
}

/// Pictures without the object, as one detector sees them.
#[derive(Clone)]
pub(super) struct Site<'a> {
    shots: Vec<Shot>,
    options: ScanOptions,
    progress: &'a dyn Progress,
}

impl<'a> Site<'a> {
    /// The pictures of some folders and videos, for `trained`.
    pub fn read(
        sources: &[PathBuf],
        trained: &Trained,
        notes: &mut Vec<Note>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (mut shots, options) = (Vec::new(), ScanOptions::default().suited(trained));
        for source in sources {
            if !is_video(source) {
                shots.extend(
                    list(slice::from_ref(source), notes)?
                        .into_iter()
                        .map(Shot::File),
                );
                continue;
            }
            let (mut video, mut kept, mut step) =
                (Video::open(source, &options.pictures)?, Vec::new(), 1);
            for (number, frame) in video.by_ref().enumerate() {
                let frame = frame?;
                if kept.len() == MOST_FRAMES {
                    (kept, step) = (kept.into_iter().step_by(2).collect(), 2 * step);
                }
                kept.extend((number % step == 0).then_some(Shot::Frame(frame)));
            }
            shots.extend(kept);
            notes.extend(video.notes);
        }
        Ok(Self {
            shots,
            options,
            progress,
        })
    }

    /// Keeps the pictures that are `wanted`.
    pub fn only(mut self, mut wanted: impl Iterator<Item = bool>) -> Self {
        self.shots.retain(|_| wanted.next() == Some(true));
        self
    }

    /// What `take` makes of each picture, in order.
    pub fn each<T: Send>(
        &self,
        stage: &str,
        take: impl Fn(&Picture) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.progress.begin(stage, self.shots.len());
        let one = |shot: &Shot| {
            self.progress.step();
            match shot {
                Shot::File(path) => take(&self.options.pictures.open(path)?),
                Shot::Frame(frame) => take(frame),
            }
        };
        Vec::from_par_iter(self.shots.par_iter().map(one))
            .into_iter()
            .collect()
    }

    /// Some of the views that `take` makes of each picture, if there are many.
    pub fn views<T: Send>(
        &self,
        take: impl Fn(&Picture, usize) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let most = 4 * MOST_VIEWS / self.shots.len().max(1) + 1;
        let all = self.each("collecting look-alikes", |picture| take(picture, most))?;
        let step = all.iter().map(Vec::len).sum::<usize>().div_ceil(MOST_VIEWS);
        Ok(all.into_iter().flatten().step_by(step.max(1)).collect())
    }
}

/// The boxes of `trained` in `picture`, from a score of `least` up.
pub(super) fn boxes(trained: &Trained, picture: &Picture, least: Score) -> Result<Vec<Detection>> {
    let mut options = ScanOptions::default().for_picture(picture)?;
    options.threshold = Some(least);
    Ok(scan_frame(trained, &picture.frame(), &options)?.boxes)
}

/// What a view of the box `found` counts for, where this `threshold` holds.
pub(super) fn weight(found: &Detection, threshold: Score) -> u32 {
    if found.score >= threshold {
        PASSING_WEIGHT
    } else {
        1
    }
}

/// The views to remember, at so many `bytes` each: each time the one that `covers` most of the
/// `weights` that are left.
pub(super) fn remembered(
    mut weights: Vec<u32>,
    bytes: usize,
    covers: impl Fn(usize, usize) -> bool + Sync,
) -> Vec<usize> {
    let count = weights.len();
    let covered = |view: usize| Vec::from_iter((0..count).filter(|&other| covers(view, other)));
    let (covered, mut chosen) = (
        Vec::from_par_iter((0..count).into_par_iter().map(covered)),
        Vec::new(),
    );
    while (chosen.len() + 1) * bytes <= BYTES {
        let worth = |at: &usize| {
            covered[*at]
                .iter()
                .map(|&other| weights[other])
                .sum::<u32>()
        };
        let Some(best) = (0..count).max_by_key(worth).filter(|best| worth(best) > 1) else {
            break;
        };
        covered[best].iter().for_each(|&other| weights[other] = 0);
        chosen.push(best);
    }
    chosen
}
