//! Teaches a finished detector the look-alikes of one site, without its training data.

use super::site::{MARGIN, Site, boxes};
use super::{cascade, single_shot};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::Note;
use crate::model::Trained;
use serde::Serialize;
use std::path::PathBuf;
use tinyvote_firmware::Score;

/// How far the threshold may rise against the false boxes that are left. A real object in the
/// pictures would otherwise raise it out of reach.
const MOST_RISE: Score = Score::lit("1.5");

/// A hardened detector, and what it gives in the site's pictures.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Hardened {
    /// The detector.
    #[serde(skip)]
    pub model: Trained,
    /// What the user should know about the reading of the pictures.
    #[serde(skip)]
    pub notes: Vec<Note>,
    /// The site's pictures.
    pub pictures: usize,
    /// The boxes that the detector gave in them.
    pub false_boxes_before: usize,
    /// Those that it gives now.
    pub false_boxes: usize,
    /// The look-alikes that it remembers.
    pub look_alikes: usize,
    /// Its threshold.
    pub threshold: f64,
}

/// Hardens `trained` against the folders and Y4M videos `backgrounds`, none of which may show its object.
pub fn harden(
    trained: &Trained,
    backgrounds: &[PathBuf],
    progress: &dyn Progress,
) -> Result<Hardened> {
    const STAGE: &str = "scanning the site";
    let (threshold, mut notes) = (trained.threshold()?, Vec::new());
    let site = Site::read(backgrounds, trained, &mut notes, progress)?;
    let before = site.each(STAGE, |picture| {
        let near = boxes(trained, picture, threshold.saturating_sub(MARGIN))?;
        Ok((near, picture.notes().to_vec()))
    })?;
    notes.extend(before.iter().flat_map(|(_, said)| said.clone()));
    let near = before.iter().flat_map(|(near, _)| near);
    let false_boxes_before = near.filter(|found| found.score >= threshold).count();
    // Near misses alone are not worth the bytes.
    let suspect = site.clone().only(
        before
            .iter()
            .map(|(near, _)| false_boxes_before > 0 && !near.is_empty()),
    );
    let (vetoed, look_alikes) = match trained.model().is_single_shot() {
        true => single_shot::vetoed(trained, &suspect)?,
        false => cascade::vetoed(trained, &suspect)?,
    };
    let left = site
        .each(STAGE, |picture| boxes(&vetoed, picture, threshold))?
        .concat();
    let scores = left.iter().map(|found| found.score);
    let in_reach = scores
        .clone()
        .filter(|&score| score < threshold.saturating_add(MOST_RISE));
    let raised = in_reach
        .max()
        .map_or(threshold, |score| score + Score::DELTA);
    Ok(Hardened {
        model: vetoed.with_threshold(raised)?,
        notes,
        pictures: before.len(),
        false_boxes_before,
        false_boxes: scores.filter(|&score| score >= raised).count(),
        look_alikes,
        threshold: raised.to_num(),
    })
}
