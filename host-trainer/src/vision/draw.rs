//! Pictures with their boxes drawn in.

use super::Picture;
use anyhow::Result;
use image::{DynamicImage, ImageFormat, Rgb};
use std::io::Cursor;
use tinyvote_firmware::scan::Detection;

const GREEN: Rgb<u8> = Rgb([0, 230, 118]);

/// A PNG of the grey picture that the model saw, with `boxes` in green.
pub(crate) fn with_boxes(picture: &Picture, boxes: &[Detection]) -> Result<Vec<u8>> {
    let mut canvas = DynamicImage::from(picture.grey()).into_rgb8();
    let thickness = 1 + canvas.width().max(canvas.height()) / 250;
    for Detection { rect, .. } in boxes {
        let [left, top, width, height] = [rect.x, rect.y, rect.width, rect.height].map(u32::from);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let depth = x.min(y).min(width - 1 - x).min(height - 1 - y);
            if let (true, Some(pixel)) = (
                depth < thickness,
                canvas.get_pixel_mut_checked(left + x, top + y),
            ) {
                *pixel = GREEN;
            }
        }
    }
    let mut png = Cursor::new(Vec::new());
    canvas.write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}
