//! What the page of any task is made from, and the parts that they all have.

use super::html::{figures, table, words};
use crate::data::pictures::{self, folders::fitting_size};
use crate::data::{Examples, Raw};
use crate::measure::{Importance, Moments};
use crate::model::Trained;
use crate::report::maps::Mapped;
use base64::{Engine, prelude::BASE64_STANDARD};
use image::{ExtendedColorType, ImageEncoder, ImageFormat, codecs::png::PngEncoder};
use maud::{Markup, html};
use tinyvote_format::layout::layer::Size;

/// The most inputs of a signal that are listed, since it has up to a hundred features.
const FEATURES_LISTED: usize = 25;
/// The longer side of a picture in a table.
const THUMBNAIL: u16 = 96;
/// The same under its map, where a small defect must still show.
const MAPPED: u32 = 256;

/// What a task's sections are made from, beside its metrics.
pub struct Subject<'a> {
    pub examples: &'a Examples,
    pub importance: Vec<Importance>,
    /// The one model that gave all the answers, if there is one.
    pub model: Option<&'a Trained>,
}

impl Subject<'_> {
    /// What its examples are called, in the plural.
    pub fn nouns(&self) -> &'static str {
        match (self.examples.files(), self.examples.front_end.signal()) {
            (Some(_), _) => "pictures",
            (_, Some(_)) => "recordings",
            _ => "rows",
        }
    }

    /// The heading of the examples that are worth a second look.
    pub fn to_check(&self) -> Markup {
        let nouns = self.nouns();
        html! { h2 { (nouns[..1].to_uppercase()) (nouns[1..]) " to check" } }
    }

    /// The heading of the cell that [`closer_look`](Self::closer_look) gives, where recordings are `when`.
    pub fn closer_heading(&self, when: &'static str) -> &'static str {
        self.examples.front_end.signal().map_or("", |_| when)
    }

    /// A cell with an example's picture, or with some `moments` of its recording.
    pub fn closer_look(&self, example: usize, moments: &Moments) -> Markup {
        match self.thumbnail(example) {
            Some(png) => html! { td { img alt="" src={ "data:image/png;base64," (png) }; } },
            None => words(&moments.to_string()),
        }
    }

    /// An example's picture, if it has one that can still be read.
    fn thumbnail(&self, example: usize) -> Option<String> {
        let Raw::Frames(paths, options) = self.examples.raw() else {
            return None;
        };
        if let Some(Ok(Some(mapped))) = self.model.map(|it| Mapped::new(it, self.examples, example))
        {
            let png = mapped.canvas(MAPPED).file(ImageFormat::Png);
            return Some(BASE64_STANDARD.encode(png));
        }
        let in_colour = pictures::Options {
            colour: true,
            ..options.clone()
        };
        let picture = in_colour.open(&paths[example]).ok()?;
        let (width, height) = fitting_size(&picture, THUMBNAIL);
        let pixels = picture.resized(Size {
            width: width.into(),
            height: height.into(),
            channels: 3,
        });
        let mut png = Vec::new();
        (PngEncoder::new(&mut png).write_image(
            &pixels,
            width.into(),
            height.into(),
            ExtendedColorType::Rgb8,
        ))
        .ok()?;
        Some(BASE64_STANDARD.encode(png))
    }

    /// The section on what each input is worth: what is lost `when`, under these `headings`.
    pub fn importance(&self, when: &str, headings: [&str; 2]) -> Markup {
        let (input, listed) = match self.examples.front_end.signal() {
            Some(_) => ("channel and band", FEATURES_LISTED),
            None => ("column", usize::MAX),
        };
        // Where no answer changes, the second figure still tells the inputs apart.
        let by = usize::from(self.importance.iter().all(|it| it.rises[0] <= 0.0));
        let most = self
            .importance
            .iter()
            .map(|it| it.rises[by])
            .fold(1e-9, f64::max);
        let rows = self.importance.iter().take(listed).map(|it| {
            // Adding zero keeps a tiny gain from showing as -0.00.
            let shown = it
                .rises
                .map(|rise| format!("{:.2}", (rise * 100.0).round() / 100.0 + 0.0));
            let width = format!("width:{:.2}rem", 8.0 * it.rises[by].max(0.0) / most);
            (
                it.input.clone(),
                html! { (figures(shown)) td { div.bar style=(width) {} } },
            )
        });
        html! {
            @if !self.importance.is_empty() {
                h2 { "What each " (input) " is worth" }
                p {
                    "What is lost " (when) ", the most valuable first. "
                    "Inputs that repeat each other can each look worthless, so before you drop a sensor, validate again without it."
                    @if listed != usize::MAX { " This counts each window of a recording." }
                }
                (table("", &["input", headings[0], headings[1], ""], rows))
            }
        }
    }
}
