//! Picture files, and the folders that hold them.

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, GrayImage, ImageDecoder, ImageReader, Limits};
use std::ffi::OsStr;
use std::io::{BufRead, Seek};
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat};
use tinyvote_format::limits::FRAME_SIDE;
use walkdir::WalkDir;

const EXTENSIONS: [&str; 9] = [
    "png", "jpg", "jpeg", "gif", "bmp", "pgm", "ppm", "pbm", "pnm",
];

/// The bytes of a frame, with their layout.
#[derive(Clone, Debug)]
pub struct Picture {
    bytes: Vec<u8>,
    layout: Layout,
}

impl Picture {
    /// Checks `bytes` against `layout`.
    pub fn new(bytes: Vec<u8>, layout: Layout) -> Result<Self> {
        Frame::new(&bytes, layout)?;
        Ok(Self { bytes, layout })
    }

    /// Reads a PNG, JPEG, GIF, BMP or PNM file as grey, turned as its EXIF data says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || Self::read(ImageReader::open(path)?);
        read().with_context(|| format!("cannot read the picture {}", path.display()))
    }

    /// As [`open`](Self::open), for a file in memory.
    pub fn decode(file: &[u8]) -> Result<Self> {
        Self::read(ImageReader::new(std::io::Cursor::new(file)))
    }

    fn read(reader: ImageReader<impl BufRead + Seek>) -> Result<Self> {
        let mut reader = reader.with_guessed_format()?;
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
        Self::new(image.pixels().map(grey).collect(), layout)
    }

    /// The stored bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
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

/// `image` as a frame. Its sides must be from 1 to [`FRAME_SIDE`].
pub(crate) fn frame(image: &GrayImage) -> Frame<'_> {
    let layout = Layout::new(
        image.width() as u16,
        image.height() as u16,
        PixelFormat::Grey,
    );
    Frame::new(image, layout).expect("the picture's size was checked")
}

/// `path` if it is a file, or else the pictures in and below that folder, by name.
pub(crate) fn list(path: &Path) -> Result<Vec<PathBuf>> {
    let is_picture = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        EXTENSIONS
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    };
    list_where(path, "PNG, JPEG, GIF, BMP or PGM file", is_picture)
}

/// As [`list`], for the files that are `wanted`, each of which is a `what`.
///
/// Hidden files, such as the `._` twins that macOS leaves on other disks, are passed over.
pub(crate) fn list_where(
    path: &Path,
    what: &str,
    wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(path)
        .follow_links(true)
        .sort_by_key(|entry| counting_order(entry.file_name()))
        .into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
        if !entry.file_type().is_dir() && (entry.depth() == 0 || wanted(entry.path())) {
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "{} holds no {what}", path.display());
    Ok(files)
}

/// A key by which `frame2` comes before `frame10`.
fn counting_order(name: &OsStr) -> Vec<(usize, Vec<u8>)> {
    let runs = name
        .as_encoded_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| (run.len(), run.to_vec())).collect()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
