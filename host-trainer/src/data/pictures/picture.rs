//! Picture files.

use crate::base::error::{Error, ReadFault};
use crate::data::Note;
use anyhow::{Context, Result, ensure};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use std::io::{BufRead, Seek};
use std::path::Path;
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat, Turn};
use tinyvote_format::limits::FRAME_SIDE;

/// The bytes of a frame, with their layout.
#[derive(Clone, Debug)]
pub struct Picture {
    bytes: Vec<u8>,
    layout: Layout,
    notes: Vec<Note>,
}

impl Picture {
    /// Checks `bytes` against `layout`.
    pub fn new(bytes: Vec<u8>, layout: Layout) -> Result<Self, Error> {
        Frame::new(&bytes, layout)?;
        Ok(Self {
            bytes,
            layout,
            notes: Vec::new(),
        })
    }

    /// Reads a PNG, JPEG, GIF, BMP or PNM file as grey, turned as its EXIF data says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = || Self::read(ImageReader::open(path)?);
        read().map_err(|fault| Error::read(path, fault))
    }

    /// As [`open`](Self::open), for a file in memory.
    pub fn decode(file: &[u8]) -> Result<Self, ReadFault> {
        Ok(Self::read(ImageReader::new(std::io::Cursor::new(file)))?)
    }

    fn read(reader: ImageReader<impl BufRead + Seek>) -> Result<Self> {
        let reader = reader.with_guessed_format()?;
        let format = reader.format().filter(ImageFormat::reading_enabled).context(
            "it is not a PNG, JPEG, GIF, BMP or PNM file; convert it, or for a camera's frame see --raw",
        )?;
        let mut file = reader.into_inner();
        if format == ImageFormat::Jpeg {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            ensure!(jpeg_is_whole(&bytes), "the file is cut short");
            file.rewind()?;
        }
        let mut reader = ImageReader::with_format(file, format);
        reader.limits(Limits::default());
        let mut decoder = reader.into_decoder()?;
        let (width, height) = decoder.dimensions();
        ensure!(
            width.max(height) as usize <= FRAME_SIDE,
            "it is {width}x{height}, and a side may have at most {FRAME_SIDE} pixels"
        );
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        // Cameras weigh colours by BT.601, which `into_luma8` does not. What is transparent is white.
        let grey = |pixel: &image::Rgba<u8>| {
            let [red, green, blue, alpha] = pixel.0.map(u32::from);
            let grey = (77 * red + 150 * green + 29 * blue + 128) >> 8;
            ((grey * alpha + 255 * (255 - alpha) + 127) / 255) as u8
        };
        let image = image.into_rgba8();
        let layout = Layout::new(
            image.width() as u16,
            image.height() as u16,
            PixelFormat::Grey,
        );
        Ok(Self::new(image.pixels().map(grey).collect(), layout)?)
    }

    /// The stored bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What the user should know about the reading.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The same pixels, turned clockwise and then perhaps mirrored.
    pub(super) fn turned(mut self, turn: Turn, mirror: bool) -> Self {
        (self.layout.turn, self.layout.mirror) = (turn, mirror);
        self
    }

    /// How they are laid out.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The frame, as the firmware takes it.
    pub fn frame(&self) -> Frame<'_> {
        Frame::new(&self.bytes, self.layout).expect("the layout was checked")
    }

    /// The upright grey picture that a model sees.
    pub(crate) fn grey(&self) -> GrayImage {
        let (frame, (width, height)) = (self.frame(), self.layout.size());
        let mut grey = GrayImage::new(width.into(), height.into());
        for (y, row) in (0..).zip(grey.chunks_mut(width.into())) {
            frame.read_row(0, y, row);
        }
        grey
    }
}

/// Whether the picture's data has its end marker. The decoder would fill what is missing with grey.
fn jpeg_is_whole(file: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const FILL: u8 = 0xFF;
    // Segments are skipped by their lengths, since a thumbnail in one has an end marker of its own.
    let mut rest = file.get(2..).unwrap_or_default();
    while let [0xFF, marker, high, low, ..] = *rest
        && ![START_OF_SCAN, FILL].contains(&marker)
    {
        let length = 2 + usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(length..).unwrap_or_default();
    }
    memchr::memmem::find(rest, &[0xFF, 0xD9]).is_some()
}

/// `image` as a frame. Its sides must be from 1 to [`FRAME_SIDE`].
pub(crate) fn frame(image: &GrayImage) -> Frame<'_> {
    let layout = Layout::new(
        image.width() as u16,
        image.height() as u16,
        PixelFormat::Grey,
    );
    Frame::new(image, layout).expect("the picture's size was checked")
}
