//! A detector's page: its thresholds, and the photos in which it went wrong.

use super::html::{document, figures as cells, table};
use crate::base::error::Result;
use crate::base::text::{listed, printable};
use crate::measure::{PhotoFigures, Point};
use crate::report::draw::{LEGEND, reviewed};
use crate::report::figures::shown;
use crate::report::plot::{Plot, Series};
use crate::task::detection::matching::Verdict;
use crate::task::detection::photos::{Review, Reviews, TIGHT};
use base64::{Engine, prelude::BASE64_STANDARD};
use image::ImageFormat;
use maud::{Markup, html};
use std::cmp::Reverse;

/// The most photos under each heading, and their longer side. They bound the page to about 2 MB.
const PHOTOS: usize = 18;
const SIDE: u32 = 380;

/// The page of a detector's `figures`.
pub fn of_photos(title: &str, figures: &PhotoFigures) -> Result<String> {
    let Point {
        threshold,
        found,
        false_boxes,
    } = figures.chosen;
    let classes = figures.classes.iter().map(|class| {
        let counts = [class.objects, class.found, class.false_boxes].map(|count| count.to_string());
        (
            class.name.clone(),
            cells(
                counts
                    .into_iter()
                    .chain([shown(class.average_precision, 3)]),
            ),
        )
    });
    let body = html! {
        p {
            "Task: " strong { "detection" } ". Label: " strong { (printable(&listed(figures.reviews.names.clone(), "and"))) }
            ". Model: " (format!("{:08x}", figures.reviews.model_id)) "."
        }
        p.headline {
            strong { (format!("{:.1}% found", figures.found_pct)) } ": " (found) " of " (figures.objects) " objects, with "
            (false_boxes) " false boxes in " (figures.photos) " photos"
        }
        p {
            "That is at the threshold " (format!("{threshold:.3}")) ". The average precision is "
            strong { (shown(figures.average_precision, 3)) }
            @if let [class] = &figures.classes[..] { " for " (printable(&class.name)) }
            ": the share of boxes that are right, averaged over all recalls, where a box must overlap its object by "
            (TIGHT) ". It is 1 for a perfect detector, whatever the threshold."
            @if figures.ignored > 0 { " Objects that are marked as difficult or as crowds do not count, and there are " (figures.ignored) "." }
        }
        @if figures.classes.len() > 1 { (table("", &["class", "objects", "found", "false", "average precision"], classes)) }
        (thresholds(figures))
        (mistakes(&figures.reviews)?)
    };
    Ok(document(title, body))
}

fn thresholds(figures: &PhotoFigures) -> Markup {
    let recall = |point: &Point| point.found_pct(figures.objects);
    let plot = |title: &str, x_label: String, x: fn(&Point) -> f64| Plot {
        title: title.into(),
        x_label,
        y_label: "objects found, %".into(),
        series: vec![Series {
            points: figures
                .recalls
                .iter()
                .map(|point| (x(point), recall(point)))
                .collect(),
            ..Series::default()
        }],
        ..Plot::default()
    };
    let rows = figures.recalls.iter().rev().map(|point| {
        // Four decimals read back as the same score.
        let values = [
            format!("{:.4}", point.threshold),
            point.found.to_string(),
            point.false_boxes.to_string(),
        ];
        (format!("{:.1}%", recall(point)), cells(values))
    });
    html! {
        h2 { "The threshold for each recall" }
        p {
            "Find the share of objects that you need, and give its threshold to " code { "tinyvote threshold" }
            ". No threshold finds more than the first line."
        }
        (plot("Found against threshold", "threshold".into(), |point| point.threshold))
        (plot("Found against false", format!("false boxes in {} photos", figures.photos), |point| point.false_boxes as f64))
        (table("", &["recall", "threshold", "found", "false boxes"], rows))
    }
}

fn false_boxes(review: &Review) -> impl Iterator<Item = tinyvote_firmware::Score> {
    let wrong = review
        .boxes
        .iter()
        .filter(|(_, verdict)| *verdict == Verdict::False);
    wrong.map(|(found, _)| found.score)
}

fn mistakes(all: &Reviews) -> Result<Markup> {
    let mut missed = Vec::from_iter(all.photos.iter().filter(|photo| !photo.missed.is_empty()));
    missed.sort_by_key(|photo| Reverse(photo.missed.len()));
    let mut wrong = Vec::from_iter(
        all.photos
            .iter()
            .filter(|photo| false_boxes(photo).next().is_some()),
    );
    wrong.sort_by_key(|photo| Reverse(false_boxes(photo).max()));
    Ok(html! {
        h2 { "Photos with misses" }
        (gallery(all, &missed, "those with most misses first")?)
        h2 { "Photos with false boxes" }
        (gallery(all, &wrong, "the highest scores first, which are often objects that nobody marked")?)
    })
}

fn gallery(all: &Reviews, photos: &[&Review], order: &str) -> Result<Markup> {
    let shown = &photos[..photos.len().min(PHOTOS)];
    Ok(html! {
        @if photos.is_empty() { p { "None." } } @else {
            p { (shown.len()) " of " (photos.len()) ", " (order) ". " (LEGEND) }
            div.photos { @for photo in shown { figure {
                img alt="" src={ "data:image/jpeg;base64," (BASE64_STANDARD.encode(reviewed(all, photo, SIDE)?.file(ImageFormat::Jpeg))) };
                figcaption {
                    (printable(&photo.path.file_name().unwrap_or_default().to_string_lossy())) ": "
                    (photo.missed.len()) " missed, " (false_boxes(photo).count()) " false"
                }
            } } }
        }
    })
}
