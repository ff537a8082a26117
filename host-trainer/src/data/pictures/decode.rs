//! The bytes of a picture file to upright pixels, with what was lost on the way.

use crate::base::error::{PictureFault, ReadFault};
use crate::data::note::FileNote;
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::metadata::Orientation;
use image::{
    AnimationDecoder, DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader,
    Limits, RgbImage, Rgba,
};
use std::io::{BufRead, BufReader, Cursor, ErrorKind};
use std::{fs::File, path::Path};
use tinyvote_firmware::scan::{Layout, PixelFormat};
use tinyvote_format::limits::FRAME_SIDE;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

/// The range of a 14-bit sensor, of which the top 8 of 16 bits leave 64 levels.
const NARROW: u16 = 1 << 14;

/// Reads `file`, whose format is told by its content. It is made grey unless `in_colour`.
pub(super) fn upright(
    file: &[u8],
    in_colour: bool,
) -> Result<(Vec<u8>, Layout, Vec<FileNote>), PictureFault> {
    let format = format_of(file)?;
    let (mut image, orientation) = pixels(file, format)?;
    image.apply_orientation(orientation);
    let colour = image.color();
    if colour.bytes_per_pixel() > colour.channel_count() {
        check_range(image.to_rgb16().iter().copied())?;
    }
    let image = image.into_rgba8();
    // What is transparent is white, unless all that is drawn is white too.
    let is_blank =
        colour.has_alpha() && image.pixels().all(|pixel| luma(pixel, u8::MAX) == u8::MAX);
    let on_black = is_blank && image.pixels().any(|pixel| pixel.0[3] > 0);
    let ground = if on_black { 0 } else { u8::MAX };
    let notes = Vec::from_iter(has_more_frames(file, format).then_some(FileNote::FirstFrame));
    let (pixels, format) = match in_colour && colour.has_color() {
        true => (
            image
                .pixels()
                .flat_map(|pixel| rgb(pixel, ground))
                .collect(),
            PixelFormat::Rgb888,
        ),
        false => (
            image.pixels().map(|pixel| luma(pixel, ground)).collect(),
            PixelFormat::Grey,
        ),
    };
    let layout = Layout::new(image.width() as u16, image.height() as u16, format);
    Ok((pixels, layout, notes))
}

/// Cameras weigh colours by BT.601, which `into_luma8` does not.
fn luma(pixel: &Rgba<u8>, ground: u8) -> u8 {
    let [red, green, blue, alpha] = pixel.0.map(u32::from);
    let grey = (77 * red + 150 * green + 29 * blue + 128) >> 8;
    blended(grey, alpha, ground)
}

fn rgb(pixel: &Rgba<u8>, ground: u8) -> [u8; 3] {
    let [red, green, blue, alpha] = pixel.0.map(u32::from);
    [red, green, blue].map(|level| blended(level, alpha, ground))
}

fn blended(level: u32, alpha: u32, ground: u8) -> u8 {
    ((level * alpha + u32::from(ground) * (255 - alpha) + 127) / 255) as u8
}

fn damaged(error: ImageError) -> PictureFault {
    match error {
        ImageError::IoError(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
            PictureFault::CutShort
        }
        other => PictureFault::Damaged(other.to_string()),
    }
}

/// The width and height that the picture at `path` is stored with, and how it is turned upright.
pub(super) fn shape(path: &Path) -> Result<((u32, u32), Orientation), ReadFault> {
    let mut file = BufReader::new(File::open(path)?);
    let format = format_of(file.fill_buf()?)?;
    let mut decoder = ImageReader::with_format(file, format)
        .into_decoder()
        .map_err(damaged)?;
    Ok((
        decoder.dimensions(),
        decoder.orientation().map_err(damaged)?,
    ))
}

fn format_of(file: &[u8]) -> Result<ImageFormat, PictureFault> {
    let format = image::guess_format(file)
        .ok()
        .filter(ImageFormat::reading_enabled);
    format.ok_or_else(|| match file.get(4..12) {
        _ if file.is_empty() => PictureFault::CutShort,
        Some(b"ftypheic" | b"ftypheix" | b"ftypmif1" | b"ftypmsf1" | b"ftypavif") => {
            PictureFault::Heif
        }
        _ => PictureFault::UnknownFormat,
    })
}

fn pixels(file: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation), PictureFault> {
    let mut reader = ImageReader::with_format(Cursor::new(file), format);
    reader.limits(Limits::default());
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if width.max(height) as usize > FRAME_SIDE {
        return Err(PictureFault::TooLarge(width, height));
    }
    let orientation = decoder.orientation().map_err(damaged)?;
    let image = match format {
        ImageFormat::Jpeg => jpeg(file, (width, height), !decoder.color_type().has_color())?,
        _ => DynamicImage::from_decoder(decoder).map_err(damaged)?,
    };
    Ok((image, orientation))
}

fn has_more_frames(file: &[u8], format: ImageFormat) -> bool {
    let file = Cursor::new(file);
    match format {
        ImageFormat::Gif => {
            GifDecoder::new(file).is_ok_and(|gif| gif.into_frames().nth(1).is_some())
        }
        ImageFormat::Png => PngDecoder::new(file).is_ok_and(|png| png.is_apng().unwrap_or(false)),
        ImageFormat::WebP => WebPDecoder::new(file).is_ok_and(|webp| webp.has_animation()),
        ImageFormat::Tiff => tiff::decoder::Decoder::new(file).is_ok_and(|tiff| tiff.more_images()),
        _ => false,
    }
}

/// Decodes the scans strictly. `image` asks its decoder to fill what is missing with grey.
fn jpeg(
    file: &[u8],
    (width, height): (u32, u32),
    is_grey: bool,
) -> Result<DynamicImage, PictureFault> {
    let space = if is_grey {
        ColorSpace::Luma
    } else {
        ColorSpace::RGB
    };
    let options = (DecoderOptions::default().jpeg_set_out_colorspace(space))
        .set_max_width(FRAME_SIDE)
        .set_max_height(FRAME_SIDE);
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(file), options.set_strict_mode(false));
    // Cameras leave stray bytes between headers, which lose no pixel.
    let pixels = decoder.decode_headers().and_then(|()| {
        decoder.set_options(options.set_strict_mode(true));
        decoder.decode()
    });
    let pixels = pixels.map_err(|error| {
        PictureFault::Damaged(format!("the file is cut short or damaged: {error}"))
    })?;
    let image = match is_grey {
        true => GrayImage::from_vec(width, height, pixels).map(DynamicImage::from),
        false => RgbImage::from_vec(width, height, pixels).map(DynamicImage::from),
    };
    image.ok_or(PictureFault::CutShort)
}

/// Refuses 16-bit `samples` whose top 8 bits would leave few grey levels, unless that loses nothing.
pub(super) fn check_range(samples: impl Iterator<Item = u16> + Clone) -> Result<(), PictureFault> {
    let (low, high) = (
        samples.clone().min().unwrap_or(0),
        samples.clone().max().unwrap_or(0),
    );
    let is_widened = |sample: u16| sample.is_multiple_of(256) || sample.is_multiple_of(257);
    match (1..NARROW).contains(&(high - low)) && !samples.into_iter().all(is_widened) {
        true => Err(PictureFault::Narrow { low, high }),
        false => Ok(()),
    }
}
