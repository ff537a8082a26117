//! The photos in which a detector went wrong, for its page.

use super::draw::{LEGEND, reviewed};
use super::html::text;
use crate::base::error::Result;
use crate::measure::matching::Verdict;
use crate::measure::photos::{Review, Reviews};
use base64::{Engine, prelude::BASE64_STANDARD};
use image::ImageFormat;
use std::cmp::Reverse;

/// The most photos under each heading, and their longer side. They bound the page to about 2 MB.
const PHOTOS: usize = 18;
const SIDE: u32 = 380;

fn false_boxes(review: &Review) -> impl Iterator<Item = tinyvote_firmware::Score> {
    let wrong = review
        .boxes
        .iter()
        .filter(|(_, verdict)| *verdict == Verdict::False);
    wrong.map(|(found, _)| found.score)
}

pub fn mistakes(all: &Reviews) -> Result<String> {
    let mut missed = Vec::from_iter(all.photos.iter().filter(|photo| !photo.missed.is_empty()));
    missed.sort_by_key(|photo| Reverse(photo.missed.len()));
    let mut wrong = Vec::from_iter(
        all.photos
            .iter()
            .filter(|photo| false_boxes(photo).next().is_some()),
    );
    wrong.sort_by_key(|photo| Reverse(false_boxes(photo).max()));
    Ok(format!(
        "<h2>Photos with misses</h2>{}<h2>Photos with false boxes</h2>{}",
        gallery(all, &missed, "those with most misses first")?,
        gallery(
            all,
            &wrong,
            "the highest scores first, which are often objects that nobody marked"
        )?
    ))
}

fn gallery(all: &Reviews, photos: &[&Review], order: &str) -> Result<String> {
    if photos.is_empty() {
        return Ok("<p>None.</p>".into());
    }
    let shown = &photos[..photos.len().min(PHOTOS)];
    let mut markup = format!(
        "<p>{} of {}, {order}. {LEGEND}</p><div class=photos>",
        shown.len(),
        photos.len()
    );
    for photo in shown {
        markup += &format!(
            "<figure><img alt=\"\" src=\"data:image/jpeg;base64,{}\"><figcaption>{}: {} missed, {} false</figcaption></figure>",
            BASE64_STANDARD.encode(reviewed(all, photo, SIDE)?.file(ImageFormat::Jpeg)),
            text(&photo.path.file_name().unwrap_or_default().to_string_lossy()),
            photo.missed.len(),
            false_boxes(photo).count()
        );
    }
    Ok(markup + "</div>")
}
