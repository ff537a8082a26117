//! Picture files.

use super::decode;
use crate::base::error::{Error, PictureFault, ReadFault};
use crate::base::file::start_of;
use crate::data::note::Note;
use image::{DynamicImage, GrayImage, ImageFormat, RgbImage};
use std::path::Path;
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat, Turn};
use tinyvote_firmware::trainer::resize_row;
use tinyvote_format::layout::layer::Size;

/// More than the largest picture takes, uncompressed. It bounds what a video given by mistake costs.
const MOST_BYTES: u64 = 600 << 20;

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
        Ok(Self::checked(bytes, layout)?)
    }

    pub(super) fn checked(
        bytes: Vec<u8>,
        layout: Layout,
    ) -> Result<Self, tinyvote_firmware::Error> {
        Frame::new(&bytes, layout)?;
        Ok(Self {
            bytes,
            layout,
            notes: Vec::new(),
        })
    }

    /// Reads a PNG, JPEG, GIF, BMP, TIFF, WebP or PNM file as grey, turned as its EXIF data says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_in(path.as_ref(), false)
    }

    /// As [`open`](Self::open), and in `colour` if that is wanted and the file has it.
    pub(super) fn open_in(path: &Path, colour: bool) -> Result<Self, Error> {
        let read = || -> Result<_, ReadFault> {
            let file = start_of(path, MOST_BYTES)?;
            Ok(Self::read(&file, path, colour)?)
        };
        read().map_err(|fault| Error::read(path, fault))
    }

    /// As [`open`](Self::open), for a file in memory.
    pub fn decode(file: &[u8]) -> Result<Self, ReadFault> {
        Ok(Self::read(file, Path::new(""), false)?)
    }

    fn read(file: &[u8], path: &Path, colour: bool) -> Result<Self, PictureFault> {
        let (pixels, layout, notes) = decode::upright(file, colour)?;
        Ok(Self {
            notes: notes.into_iter().map(|note| note.on(path)).collect(),
            ..Self::checked(pixels, layout).map_err(PictureFault::Frame)?
        })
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

    /// The upright picture at `size`, with one channel or three, as a trunk is given it.
    pub(crate) fn resized(&self, size: Size) -> Vec<u8> {
        let (mut pixels, frame) = (vec![0; size.values()], self.frame());
        for (y, row) in pixels.chunks_mut(size.row()).enumerate() {
            resize_row(&frame, (size.width, size.height), y, row);
        }
        pixels
    }

    /// Whether it is more than grey.
    pub(crate) fn has_colour(&self) -> bool {
        /// The side that it is shrunk to, and how far apart compression leaves a grey picture's channels.
        const SIDE: usize = 16;
        const TINT: u8 = 4;
        let pixels = self.resized(Size {
            width: SIDE,
            height: SIDE,
            channels: 3,
        });
        let is_tinted =
            |&[red, green, blue]: &[u8; 3]| red.abs_diff(green).max(blue.abs_diff(green)) > TINT;
        pixels.as_chunks().0.iter().any(is_tinted)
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

    /// The upright picture in colour, or in grey if it has none.
    pub(crate) fn image(&self) -> DynamicImage {
        if self.layout.format == PixelFormat::Grey {
            return self.grey().into();
        }
        let (width, height) = self.layout.size();
        let pixels = self.resized(Size {
            width: width.into(),
            height: height.into(),
            channels: 3,
        });
        let image = RgbImage::from_raw(width.into(), height.into(), pixels);
        image.expect("it has three bytes a pixel").into()
    }

    /// The bytes of a PNG file of [`image`](Self::image).
    pub(crate) fn png(&self) -> Vec<u8> {
        let mut file = std::io::Cursor::new(Vec::new());
        let written = self.image().write_to(&mut file, ImageFormat::Png);
        written.expect("a frame has pixels, and memory takes any write");
        file.into_inner()
    }
}

fn grey_layout(image: &GrayImage) -> Layout {
    Layout::new(
        image.width() as u16,
        image.height() as u16,
        PixelFormat::Grey,
    )
}

/// `image` as a frame. Its sides must be from 1 to the format's `FRAME_SIDE`.
pub(crate) fn frame(image: &GrayImage) -> Frame<'_> {
    Frame::new(image, grey_layout(image)).expect("the picture's size was checked")
}
