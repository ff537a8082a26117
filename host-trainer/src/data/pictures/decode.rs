//! The bytes of a picture file to upright pixels, with what was lost on the way.

use crate::base::error::{PictureFault, ReadFault};
use crate::data::note::FileNote;
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::metadata::Orientation;
use image::{
    AnimationDecoder, DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader,
    Limits, Rgba,
};
use std::io::{BufRead, BufReader, Cursor, ErrorKind};
use std::{fs::File, path::Path};
use tinyvote_firmware::scan::{Layout, PixelFormat};
use tinyvote_format::limits::FRAME_SIDE;

const START_OF_SCAN: u8 = 0xDA;
/// A 14-bit sensor's range, stored in 16 bits, leaves this many steps of grey.
const FEW_STEPS: u8 = 64;

/// Reads `file`, whose format is told by its content. It is made grey unless `in_colour`.
pub(super) fn upright(
    file: &[u8],
    in_colour: bool,
) -> Result<(Vec<u8>, Layout, Vec<FileNote>), PictureFault> {
    let format = format_of(file)?;
    let (mut image, orientation) = match format {
        ImageFormat::Jpeg => whole_jpeg(file)?,
        _ => pixels(file, format)?,
    };
    image.apply_orientation(orientation);
    let colour = image.color();
    let image = image.into_rgba8();
    let grey = GrayImage::from_vec(
        image.width(),
        image.height(),
        image.pixels().map(luma).collect(),
    );
    let grey = grey.expect("each pixel gave one byte");

    let deep = colour.bytes_per_pixel() > colour.channel_count();
    let steps = || {
        grey.iter()
            .max()
            .zip(grey.iter().min())
            .map_or(0, |(high, low)| high - low)
    };
    let varies = || image.pixels().any(|pixel| pixel.0 != image[(0, 0)].0);
    let blank = colour.has_alpha() && grey.iter().all(|&level| level == u8::MAX) && varies();
    let notes = [
        has_more_frames(file, format).then_some(FileNote::FirstFrame),
        (deep && steps() <= FEW_STEPS).then_some(FileNote::Narrow),
        blank.then_some(FileNote::Blank),
    ];
    let (pixels, format) = match in_colour && colour.has_color() {
        true => (image.pixels().flat_map(rgb).collect(), PixelFormat::Rgb888),
        false => (grey.into_raw(), PixelFormat::Grey),
    };
    let layout = Layout::new(image.width() as u16, image.height() as u16, format);
    Ok((pixels, layout, notes.into_iter().flatten().collect()))
}

/// Cameras weigh colours by BT.601, which `into_luma8` does not. What is transparent is white.
fn luma(pixel: &Rgba<u8>) -> u8 {
    let [red, green, blue, alpha] = pixel.0.map(u32::from);
    let grey = (77 * red + 150 * green + 29 * blue + 128) >> 8;
    on_white(grey, alpha)
}

fn rgb(pixel: &Rgba<u8>) -> [u8; 3] {
    let [red, green, blue, alpha] = pixel.0.map(u32::from);
    [red, green, blue].map(|level| on_white(level, alpha))
}

fn on_white(level: u32, alpha: u32) -> u8 {
    ((level * alpha + 255 * (255 - alpha) + 127) / 255) as u8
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
    Ok((
        DynamicImage::from_decoder(decoder).map_err(damaged)?,
        orientation,
    ))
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

/// Decodes a JPEG file, unless it is cut short. The decoder would fill what is missing with grey.
fn whole_jpeg(file: &[u8]) -> Result<(DynamicImage, Orientation), PictureFault> {
    const FILLER: u8 = 128;
    let end = jpeg_end(file).ok_or(PictureFault::CutShort)?;
    let (image, orientation) = pixels(file, ImageFormat::Jpeg)?;
    // A camera whose buffer overflows still writes the end marker. More bytes before that marker
    // change the picture only if the decoder was wanting more.
    if image.as_bytes().last() == Some(&FILLER) {
        let longer = [&file[..end], &[0x5A; 256], &file[end..]].concat();
        if pixels(&longer, ImageFormat::Jpeg).is_ok_and(|(other, _)| other != image) {
            return Err(PictureFault::CutShort);
        }
    }
    Ok((image, orientation))
}

/// Where the end marker of the picture's data is, unless it or a progressive file's last scan is missing.
fn jpeg_end(file: &[u8]) -> Option<usize> {
    const PROGRESSIVE_FRAME: u8 = 0xC2;
    const FILL: u8 = 0xFF;
    // Segments are skipped by their lengths, since a thumbnail in one has an end marker of its own.
    let (mut rest, mut progressive) = (file.get(2..)?, false);
    while let [0xFF, marker, high, low, ..] = *rest
        && ![START_OF_SCAN, FILL].contains(&marker)
    {
        progressive |= marker == PROGRESSIVE_FRAME;
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..)?;
    }
    let end = memchr::memmem::find(rest, &[0xFF, 0xD9])?;
    (!progressive || has_last_scan(&rest[..end])).then_some(file.len() - rest.len() + end)
}

/// Whether one of these progressive `scans` brings the last bit of the brightness's finest detail.
fn has_last_scan(scans: &[u8]) -> bool {
    const LAST_COEFFICIENT: u8 = 63;
    let starts = memchr::memmem::find_iter(scans, &[0xFF, START_OF_SCAN]);
    let mut headers = starts
        .filter_map(|at| scans.get(at + 4..at + 10))
        .peekable();
    let brightness = headers.peek().map(|first| first[1]);
    headers.any(|header| {
        matches!(*header, [1, component, _, _, LAST_COEFFICIENT, bits]
            if Some(component) == brightness && bits.is_multiple_of(16))
    })
}
