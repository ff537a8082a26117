//! Y4M video, a frame at a time.

use super::decode::check_range;
use super::options::Options;
use super::picture::Picture;
use crate::base::error::{Error, OptionFault, PictureFault, ReadFault, Result, VideoFault};
use crate::base::file::has_ending;
use crate::base::file::start_of;
use crate::data::note::{FileNote, Note};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::{cell::Cell, fs::File, ops::RangeInclusive, rc::Rc};
use tinyvote_firmware::scan::{Layout, PixelFormat};
use tinyvote_firmware::trainer::rgb;
use tinyvote_format::limits::FRAME_SIDE;

const MAGIC: &str = "YUV4MPEG2";
const HEADER_BYTES: u64 = 1024;
/// The levels of limited range, with room for the ringing that compression adds.
const LIMITED: RangeInclusive<u16> = 12..=240;
/// One sample in this many beyond those shows that the range is full.
const BEYOND_LIMITED: usize = 100;

/// Whether `path` is a Y4M video, by its ending or its start. `-` is standard input, whose start
/// is waited for and left unread.
pub fn is_video(path: &Path) -> bool {
    let magic = MAGIC.as_bytes();
    if path == "-" {
        let agrees =
            |start: &[u8]| !start.is_empty() && start.iter().zip(magic).all(|(a, b)| a == b);
        return io::stdin().lock().fill_buf().is_ok_and(agrees);
    }
    let starts_so = || start_of(path, magic.len() as u64).is_ok_and(|start| start == magic);
    (has_ending(path, &["y4m"]) && !path.is_dir()) || (path.is_file() && starts_so())
}

/// Notes that bytes came, since the decoder gives one error for an end between frames and within one.
struct Watched {
    source: Box<dyn Read>,
    moved: Rc<Cell<bool>>,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.moved.set(self.moved.get() || count > 0);
        Ok(count)
    }
}

/// The frames of a file or a stream, in order. Only one is in memory at a time.
pub(crate) struct Video {
    /// The frames a second, if the header says.
    pub fps: Option<f64>,
    /// What the user should know, once the frames have ended.
    pub notes: Vec<Note>,
    path: PathBuf,
    options: Options,
    decoder: y4m::Decoder<Watched>,
    moved: Rc<Cell<bool>>,
    /// The grey level of each value that a sample can hold.
    greys: Vec<u8>,
    bits: u32,
    /// Whether the range is taken for limited, which the header does not say and no frame has refuted.
    is_range_assumed: bool,
    is_limited: bool,
    frames: usize,
}

impl Video {
    /// Reads the header at `path`, or on standard input for `-`.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        OptionFault::refuse(
            [("raw", options.raw.is_some())],
            "files of one frame, not a video",
        )?;
        Self::start(path, options).map_err(|fault| Error::read(path, fault))
    }

    fn start(path: &Path, options: &Options) -> Result<Self, ReadFault> {
        let mut source: Box<dyn BufRead> = match path == "-" {
            true => Box::new(io::stdin().lock()),
            false => Box::new(BufReader::new(File::open(path)?)),
        };
        let mut line = Vec::new();
        (&mut source)
            .take(HEADER_BYTES)
            .read_until(b'\n', &mut line)?;
        let line = String::from_utf8_lossy(&line);
        let header = Header::parse(&line)?;
        let moved = Rc::new(Cell::new(false));
        let source = Box::new(Cursor::new(header.plain()?).chain(source));
        let decoder = y4m::Decoder::new(Watched {
            source,
            moved: moved.clone(),
        })
        .map_err(|error| match error {
            y4m::Error::UnknownColorspace => VideoFault::Pixels(header.pixels().into()),
            _ => VideoFault::Header,
        })?;
        let (rate, (planes, bits)) = (decoder.get_framerate(), header.planes_and_bits());
        let range = header.field("XCOLORRANGE=");
        // As ffmpeg has it: colour is in limited range unless it says otherwise, and grey in full.
        let is_range_assumed = range.is_none() && planes != "mono";
        let is_limited = is_range_assumed || range == Some("LIMITED");
        Ok(Self {
            fps: (rate.num > 0 && rate.den > 0).then(|| rate.num as f64 / rate.den as f64),
            notes: Vec::new(),
            path: path.into(),
            options: options.clone(),
            greys: greys(bits, is_limited),
            is_limited,
            bits,
            is_range_assumed,
            decoder,
            moved,
            frames: 0,
        })
    }

    fn read(&mut self) -> Result<Option<Picture>, ReadFault> {
        let (width, height) = (self.decoder.get_width(), self.decoder.get_height());
        let deep = self.decoder.get_bytes_per_sample() > 1;
        self.moved.set(false);
        let frame = match self.decoder.read_frame() {
            Ok(frame) => frame,
            Err(y4m::Error::EOF) if self.frames == 0 => return Err(VideoFault::NoFrames.into()),
            Err(y4m::Error::EOF) => {
                self.notes
                    .extend(self.moved.get().then(|| FileNote::CutFrame.on(&self.path)));
                return Ok(None);
            }
            Err(y4m::Error::IoError(cause)) => return Err(cause.into()),
            Err(_) => return Err(VideoFault::Frame(self.frames).into()),
        };
        self.frames += 1;
        let values = |plane: &[u8]| match deep {
            true => Vec::from_iter(plane.as_chunks().0.iter().copied().map(u16::from_le_bytes)),
            false => Vec::from_iter(plane.iter().copied().map(u16::from)),
        };
        let samples = values(frame.get_y_plane());
        let tints = (self.options.colour && !frame.get_u_plane().is_empty())
            .then(|| [frame.get_u_plane(), frame.get_v_plane()].map(values));
        // A later frame may be a dark one of a video that is sound.
        if self.bits == 16 && self.frames == 1 {
            check_range(samples.iter().copied())?;
        }
        let is_beyond = |sample: &&u16| !LIMITED.contains(&(**sample >> (self.bits - 8)));
        if self.is_range_assumed
            && BEYOND_LIMITED * samples.iter().filter(is_beyond).count() > samples.len()
        {
            (self.greys, self.is_range_assumed) = (greys(self.bits, false), false);
            self.is_limited = false;
        }
        let greys = Vec::from_iter(
            samples
                .iter()
                .map(|&sample| self.greys[usize::from(sample)]),
        );
        let (pixels, format) = match tints {
            Some(tints) => (self.coloured(&greys, width, &tints), PixelFormat::Rgb888),
            None => (greys, PixelFormat::Grey),
        };
        let layout = Layout::new(width as u16, height as u16, format);
        let picture = Picture::checked(pixels, layout).map_err(PictureFault::Frame)?;
        Ok(Some(picture.turned(self.options.turn, self.options.mirror)))
    }

    /// The red, green and blue of each of `greys`, by BT.601. Each of the two planes of `tints` has a
    /// sample for one pixel, for two across, or for a square of four.
    fn coloured(&self, greys: &[u8], width: usize, tints: &[Vec<u16>; 2]) -> Vec<u8> {
        let across = usize::from(tints[0].len() < greys.len());
        let row = (width + across) >> across;
        let down = usize::from(tints[0].len() < row * (greys.len() / width));
        let range = if self.is_limited { 224 } else { 255 };
        let pixel = |(at, &grey): (usize, &u8)| {
            let place = ((at / width) >> down) * row + ((at % width) >> across);
            let [u, v] = tints.each_ref().map(|plane| {
                let tint = i32::from(plane[place] >> (self.bits - 8)) - 128;
                (128 + tint * 255 / range).clamp(0, 255) as u8
            });
            rgb(grey, u, v)
        };
        greys.iter().enumerate().flat_map(pixel).collect()
    }
}

impl Iterator for Video {
    type Item = Result<Picture>;

    fn next(&mut self) -> Option<Self::Item> {
        let read = self.read();
        read.map_err(|fault| Error::read(&self.path, fault))
            .transpose()
    }
}

/// The first line of a video, after its magic word.
struct Header<'a>(&'a str);

impl<'a> Header<'a> {
    fn parse(line: &'a str) -> Result<Self, VideoFault> {
        match line.strip_prefix(MAGIC) {
            _ if line.is_empty() => Err(VideoFault::NoFrames),
            Some(fields) if fields.ends_with('\n') => Ok(Self(fields)),
            Some(_) => Err(VideoFault::Header),
            None => Err(VideoFault::NotY4m),
        }
    }

    fn field(&self, name: &str) -> Option<&'a str> {
        self.0
            .split_whitespace()
            .find_map(|field| field.strip_prefix(name))
    }

    fn pixels(&self) -> &'a str {
        self.field("C").unwrap_or("420")
    }

    /// `420p10` is `420p` and 10.
    fn planes_and_bits(&self) -> (&'a str, u32) {
        let planes = self.pixels().trim_end_matches(|c: char| c.is_ascii_digit());
        match self.pixels()[planes.len()..].parse() {
            Ok(bits @ 9..=16) if !planes.is_empty() => (planes, bits),
            _ => (self.pixels(), 8),
        }
    }

    /// A header for the decoder, which does not bound the sides, takes a missing rate for 25, and
    /// knows only 12 bits for every format of two bytes a sample.
    fn plain(&self) -> Result<String, ReadFault> {
        let side = |name| self.field(name).and_then(|side| side.parse::<u32>().ok());
        let (width, height) = side("W").zip(side("H")).ok_or(VideoFault::Header)?;
        if width.max(height) as usize > FRAME_SIDE {
            return Err(PictureFault::TooLarge(width, height).into());
        }
        let (rate, (planes, bits)) = (self.field("F").unwrap_or("0:0"), self.planes_and_bits());
        let depth = if bits > 8 { "12" } else { "" };
        Ok(format!(
            "{MAGIC} W{width} H{height} F{rate} C{planes}{depth}\n"
        ))
    }
}

/// Television's `limited` range has black at 16 and white at 235, in the top 8 of its `bits`.
fn greys(bits: u32, limited: bool) -> Vec<u8> {
    let step = 1 << (bits - 8);
    let grey = |sample: u32| match limited {
        true => (sample.saturating_sub(16 * step) * 510 + 219 * step) / (438 * step),
        false => sample / step,
    };
    (0..=u16::MAX)
        .map(|sample| grey(sample.into()).min(255) as u8)
        .collect()
}
