//! The sizes, shapes and colours that suit some marked photos.

use crate::data::pictures::Picture;
use crate::data::pictures::boxes::{Area, Marked};
use crate::task::detection::likeness::quantile;
use crate::task::detection::options::Options;
use tinyvote_firmware::scan;
use tinyvote_firmware::trainer::Levels;
use tinyvote_format::layout::judge::WHOLE_SIDE;
use tinyvote_format::layout::single_shot::Settings;
use tinyvote_format::layout::vote::UNIT_GAIN;

/// The size, as the root of the area, up to which the network finds objects in its own pixels.
pub const REACH: f32 = 64.0;
/// Each level is a third of the last, so that all the others add only an eighth to the first.
pub const SHRINK: u8 = 3;
/// The least and greatest size of the smallest box. Crops, which say nothing of sizes, get the greatest.
const WINDOW: (f32, f32) = (6.0, 14.0);
/// The share of the objects that may be smaller than it.
const TOO_SMALL: f32 = 0.02;
/// A scan provides for sizes this many times past those of the examples, either way.
const LEEWAY: f32 = 2.0;
/// Boxes of one class are one object from this IoU, in 256ths. Less joins people who walk side by side.
const OVERLAP: u8 = 135;
/// So is a box with this many 256ths of it in another, unless over this share of the objects lie so.
const WITHIN: (u8, f32) = (192, 0.01);

/// The root of a box's area.
pub fn size(area: &Area) -> f32 {
    (area.width * area.height).sqrt()
}

/// A marked photo that was looked at.
pub struct Measured<'a> {
    pub photo: &'a Marked,
    pub size: (u16, u16),
    pub is_scene: bool,
}

impl<'a> Measured<'a> {
    fn areas(&self) -> impl Iterator<Item = Area> + use<'a> {
        let marks = self.photo.objects.iter();
        marks.filter(|mark| !mark.ignored).map(|mark| mark.area)
    }
}

/// The size of each object in `photos` that are scenes, over its photo's longer side, if most are.
fn shares(photos: &[Measured<'_>]) -> Option<Vec<f32>> {
    let scenes = photos.iter().filter(|photo| photo.is_scene);
    let shares = Vec::from_iter(scenes.flat_map(|photo| {
        let side = f32::from(photo.size.0.max(photo.size.1));
        photo.areas().map(move |area| size(&area) / side)
    }));
    let all = photos.iter().flat_map(Measured::areas).count();
    (!shares.is_empty() && 4 * shares.len() >= 3 * all).then_some(shares)
}

/// The width, in shares of a frame, of a box of the usual shape whose size is this `share` of it.
fn width(settings: &Settings, share: f32) -> u16 {
    let [width, height] = settings.window.map(f32::from);
    (share * (width / height).sqrt() * f32::from(WHOLE_SIDE)).min(WHOLE_SIDE.into()) as u16
}

/// The settings that decide a photo's first level, from a sample of the `photos`.
pub fn pick(photos: &[Measured<'_>], options: &Options) -> Settings {
    let stretched = photos.iter().flat_map(|photo| {
        let (width, height) = options
            .resize
            .filter(|_| photo.is_scene)
            .unwrap_or(photo.size);
        let across = f32::from(width) / f32::from(photo.size.0);
        let down = f32::from(height) / f32::from(photo.size.1);
        photo.areas().map(move |area| area.stretched(across, down))
    });
    let (areas, shares) = (Vec::from_iter(stretched), shares(photos));
    let window = options.window.map_or_else(
        || {
            let aspects = areas.iter().map(|area| area.width / area.height);
            let aspect = quantile(aspects.chain([1.0]), 0.5).clamp(0.2, 5.0).sqrt();
            let least = match shares {
                Some(_) => quantile(areas.iter().map(size), TOO_SMALL).clamp(WINDOW.0, WINDOW.1),
                None => WINDOW.1,
            };
            [least * aspect, least / aspect].map(|side| side.round() as u8)
        },
        <[u8; 2]>::from,
    );
    let mut settings = Settings {
        window,
        size: options.resize.map_or([0; 2], <[u16; 2]>::from),
        shrink: SHRINK,
        reach: REACH as u8,
        tilt: options.tilt,
        overlap: OVERLAP,
        gain: UNIT_GAIN,
        ..Settings::default()
    };
    if let Some(shares) = shares.filter(|_| options.window.is_none()) {
        settings.widths[0] = width(&settings, quantile(shares.into_iter(), TOO_SMALL) / LEEWAY);
    }
    settings
}

/// Fills in the rest of `settings`, from all the `photos`.
pub fn complete(settings: &mut Settings, photos: &[Measured<'_>]) {
    if let Some(shares) = shares(photos).filter(|_| settings.widths[0] > 0) {
        settings.widths[1] = width(settings, shares.into_iter().fold(0.0, f32::max) * LEEWAY);
    }
    let (mut within, mut all) = (0, 0);
    for marks in photos.iter().map(|photo| &photo.photo.objects) {
        for (index, mark) in marks.iter().enumerate() {
            let least = mark.area.width * mark.area.height * f32::from(WITHIN.0) / 256.0;
            let mut others = marks[..index].iter().chain(&marks[index + 1..]);
            within +=
                usize::from(others.any(|other| {
                    other.class == mark.class && other.area.shared(&mark.area) > least
                }));
            all += 1;
        }
    }
    if within as f32 <= WITHIN.1 * all as f32 {
        settings.within = WITHIN.0;
    }
}

/// The size of the first level of `picture`.
pub fn first_level(settings: &Settings, picture: &Picture) -> (usize, usize) {
    let levels = Levels::new(settings, picture.layout().size(), &scan::Options::default());
    let first = levels.ok().and_then(|levels| levels.get(0));
    first.expect("the default options suit any picture").size
}
