//! What a simulated or emulated device sees: recorded frames or readings, round and round.

use crate::base::error::{OptionFault, Result};
use crate::base::file::has_ending;
use crate::data::pictures::{self, FOLDERS_DO_NOT_SAY, Footage, FrameClock, Picture};
use crate::data::{CAPTURED, Dataset, table};
use image::imageops::FilterType;
use std::path::Path;
use tinyvote_firmware::camera::{self, Camera};
use tinyvote_firmware::scan::{Layout, PixelFormat};

/// Larger frames are shrunk to fit this, which is the most that the boards' camera gives.
const LONGEST_SIDE: u32 = 320;
/// All are held in memory, which for the largest is 300 MB.
const MOST_FRAMES: usize = 1000;

pub(super) enum Replay {
    Frames(Film),
    Readings(Dataset),
}

impl Replay {
    /// The replay at `path`. If it is `timed`, that has its rate, unless it is a video's own.
    pub fn open(path: &Path, timed: Option<Option<f64>>) -> Result<Self> {
        if has_ending(path, &["csv", "tsv", "arff", "xlsx"]) {
            return table::readings(path, CAPTURED.1).map(Self::Readings);
        }
        let opening = pictures::Options {
            colour: true,
            ..Default::default()
        };
        let mut footage = Footage::open(path, &opening)?;
        Film::check_length(footage.length().max(1))?;
        let clock = |fps| footage.clock(fps, FOLDERS_DO_NOT_SAY);
        let mut film = Film {
            clock: timed.map(clock).transpose()?,
            ..Film::default()
        };
        footage.try_for_each(|taken| film.add(&taken?.picture))?;
        Film::check_length(film.frames.len())?;
        Ok(Self::Frames(film))
    }

    /// What a connection must know to play it once, if it is timed.
    pub fn reel(&self) -> Option<Reel> {
        match self {
            Self::Frames(film) => film.clock.map(|_| Reel {
                frames: film.frames.len(),
                is_resized: film.is_resized,
            }),
            Self::Readings(_) => None,
        }
    }
}

/// How many frames a replay has, and whether any had to be resized.
#[derive(Clone, Copy)]
pub(super) struct Reel {
    pub frames: usize,
    pub is_resized: bool,
}

/// Frames in colour, all of the first one's size.
#[derive(Default)]
pub(super) struct Film {
    frames: Vec<Picture>,
    shown: usize,
    is_resized: bool,
    /// The device's clock, if the replay is timed.
    pub clock: Option<FrameClock>,
}

impl Film {
    fn check_length(frames: usize) -> Result<()> {
        let expected = format!("from 1 to {MOST_FRAMES} frames");
        Ok(OptionFault::check(
            (1..=MOST_FRAMES).contains(&frames),
            "replay",
            &expected,
        )?)
    }

    /// A picture of another shape than the first is cropped about its middle.
    fn add(&mut self, picture: &Picture) -> Result<()> {
        Self::check_length(self.frames.len() + 1)?;
        let (mut image, smooth) = (picture.image(), FilterType::Triangle);
        if !self.frames.is_empty() {
            image = image.resize_to_fill(self.size().0.into(), self.size().1.into(), smooth);
        } else if image.width().max(image.height()) > LONGEST_SIDE {
            image = image.resize(LONGEST_SIDE, LONGEST_SIDE, smooth);
        }
        let layout = Layout::new(
            image.width() as u16,
            image.height() as u16,
            PixelFormat::Rgb888,
        );
        self.is_resized |= layout.size() != picture.layout().size();
        self.frames
            .push(Picture::new(image.into_rgb8().into_raw(), layout)?);
        Ok(())
    }

    /// Every frame in grey, end to end.
    pub fn grey(&self) -> Vec<u8> {
        self.frames
            .iter()
            .flat_map(|frame| frame.grey().into_raw())
            .collect()
    }

    fn next(&mut self) -> &Picture {
        self.shown += 1;
        &self.frames[(self.shown - 1) % self.frames.len()]
    }
}

impl Camera for Film {
    fn size(&self) -> (u16, u16) {
        self.frames[0].layout().size()
    }

    fn capture(&mut self, grey: &mut [u8]) -> Result<(), camera::Error> {
        grey.copy_from_slice(&self.next().grey());
        Ok(())
    }

    fn colour_layout(&self) -> Option<Layout> {
        Some(self.frames[0].layout())
    }

    fn capture_colour(&mut self, pixels: &mut [u8]) -> Result<(), camera::Error> {
        pixels.copy_from_slice(self.next().bytes());
        Ok(())
    }
}
