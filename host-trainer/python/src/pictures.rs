//! Pictures from Python, and the options of a scan.

use crate::errors::{invalid, raised};
use crate::options::Keywords;
use pyo3::prelude::*;
use tinyvote::data::pictures::Picture;
use tinyvote::model::ScanOptions;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Layout, PixelFormat, Rect};

/// A width, a height, and whether a pixel is red, green and blue.
pub type Shape = (u16, u16, bool);

pub fn picture(pixels: &[u8], (width, height, colour): Shape) -> PyResult<Picture> {
    let format = [PixelFormat::Grey, PixelFormat::Rgb888][usize::from(colour)];
    Picture::new(pixels.into(), Layout::new(width, height, format)).map_err(raised)
}

pub fn score(value: f64) -> PyResult<Score> {
    match value.is_nan() {
        true => Err(invalid("`threshold` cannot be NaN")),
        false => Ok(Score::saturating_from_num(value.clamp(-1e9, 1e9))),
    }
}

pub fn rect([x, y, width, height]: [u16; 4]) -> Rect {
    Rect {
        x,
        y,
        width,
        height,
    }
}

pub fn scanning(given: &Keywords<'_>) -> PyResult<ScanOptions> {
    let mut options = ScanOptions::default();
    options.threshold = given.get("threshold")?.map(score).transpose()?;
    options.min_width = given.get("min_width")?;
    options.max_width = given.get("max_width")?;
    options.region = given.get("region")?.map(rect);
    options.max_boxes = given.get("max_boxes")?;
    options.tilt = given.get("tilt")?.unwrap_or_default();
    Ok(options)
}
