//! Pictures with their boxes drawn in.

use crate::base::error::{Error, Result, WriteFault};
use crate::base::file::{check_writable, make_folder};
use crate::data::pictures::Picture;
use image::{DynamicImage, ImageFormat, Rgb};
use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::Detection;

const GREEN: Rgb<u8> = Rgb([0, 230, 118]);

/// A PNG of the grey picture that the model saw, with `boxes` in green.
pub fn drawing(picture: &Picture, boxes: &[Detection]) -> Vec<u8> {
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
    canvas
        .write_to(&mut png, ImageFormat::Png)
        .expect("any picture with pixels is a PNG, and memory takes it");
    png.into_inner()
}

/// Makes `folder`, and names the drawing of each of `pictures` in it. None may replace a picture or
/// another drawing.
pub fn drawing_paths(folder: &Path, pictures: &[PathBuf]) -> Result<Vec<PathBuf>> {
    make_folder(folder)?;
    let mut taken = BTreeMap::new();
    let name = |picture: &PathBuf| {
        let path = folder
            .join(picture.file_name().unwrap_or_default())
            .with_extension("png");
        check_writable(&path, [picture])?;
        match taken.insert(path.clone(), picture.clone()) {
            Some(other) if other != *picture => Err(Error::Write {
                path,
                fault: WriteFault::DrawnTwice(other, picture.clone()),
            }),
            _ => Ok(path),
        }
    };
    pictures.iter().map(name).collect()
}
