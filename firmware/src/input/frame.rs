//! A camera's buffer, read as upright pixels.

use crate::error::Error;
use serde::{Deserialize, Serialize};
use tinyvote_format::Region;
use tinyvote_format::limits::FRAME_SIDE;
use tinyvote_format::proved::{Proved, broken};

/// A rectangle in the pixels of an upright frame, whose origin is its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    /// The left edge.
    pub x: u16,
    /// The top edge.
    pub y: u16,
    /// The width.
    pub width: u16,
    /// The height.
    pub height: u16,
}

impl From<&Region<'_>> for Rect {
    fn from(region: &Region<'_>) -> Self {
        Self {
            x: region.x,
            y: region.y,
            width: region.width,
            height: region.height,
        }
    }
}

/// Fails unless `region` can be cut from a frame of `size`.
pub fn check_region(region: &Region<'_>, size: (u16, u16)) -> Result<(), Error> {
    match region.frame() {
        Some((width, height)) if (width, height) != size => {
            Err(Error::RegionFrame { width, height })
        }
        _ if region.lies_in(size) => Ok(()),
        _ => Err(Error::RegionOutside),
    }
}

/// How a pixel is stored. There is no default: a wrong byte order looks like noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte of brightness.
    Grey,
    /// RGB565 with the low byte, `gggbbbbb`, first.
    Rgb565Le,
    /// RGB565 with the high byte, `rrrrrggg`, first.
    Rgb565Be,
    /// YUV 4:2:2 with brightness in the even bytes.
    Yuyv,
    /// YUV 4:2:2 with brightness in the odd bytes.
    Uyvy,
    /// A byte each of red, green and blue.
    Rgb888,
}

impl PixelFormat {
    /// The bytes of one pixel.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb888 => 3,
            _ => 2,
        }
    }

    /// The brightness of the pixel that `bytes` starts with, by the weights of BT.601.
    #[inline(always)]
    pub(super) fn grey(self, bytes: &[u8]) -> u8 {
        let weigh = |rgb: u16| {
            let [red, green, blue] = [rgb >> 11, rgb >> 5 & 63, rgb & 31].map(u32::from);
            ((630 * red + 608 * green + 240 * blue + 128) >> 8) as u8
        };
        match (self, bytes) {
            (Self::Grey | Self::Yuyv, &[grey, ..]) | (Self::Uyvy, &[_, grey, ..]) => grey,
            (Self::Rgb565Le, &[low, high, ..]) | (Self::Rgb565Be, &[high, low, ..]) => {
                weigh(u16::from_le_bytes([low, high]))
            }
            (Self::Rgb888, &[red, green, blue, ..]) => {
                ((77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue) + 128) >> 8)
                    as u8
            }
            _ => broken(),
        }
    }
}

/// The clockwise turn that makes a stored picture upright.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Turn {
    /// It is upright already.
    #[default]
    None,
    /// 90 degrees.
    Quarter,
    /// 180 degrees.
    Half,
    /// 270 degrees.
    ThreeQuarters,
}

/// How a frame lies in its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The pixels in a stored row.
    pub width: u16,
    /// The stored rows.
    pub height: u16,
    /// The bytes from the start of one row to the start of the next.
    pub stride: u32,
    /// How a pixel is stored.
    pub format: PixelFormat,
    /// The turn that makes the picture upright.
    pub turn: Turn,
    /// Whether to swap left and right, after the turn.
    pub mirror: bool,
}

impl Layout {
    /// An upright picture with no gap between its rows.
    pub const fn new(width: u16, height: u16, format: PixelFormat) -> Self {
        Self {
            width,
            height,
            stride: width as u32 * format.bytes() as u32,
            format,
            turn: Turn::None,
            mirror: false,
        }
    }

    /// The width and height of the upright picture.
    pub const fn size(&self) -> (u16, u16) {
        match self.turn {
            Turn::None | Turn::Half => (self.width, self.height),
            Turn::Quarter | Turn::ThreeQuarters => (self.height, self.width),
        }
    }
}

/// A buffer that agrees with its [`Layout`].
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) format: PixelFormat,
    /// Whether it is a model's region of a larger one.
    pub(super) is_region: bool,
    /// The bytes from one stored row to the next, and those of its pixels.
    pub(super) stored_row: (u32, u16),
    size: (u16, u16),
    /// Where the upright picture's first pixel lies, and the way to the next across and down.
    pub(super) origin: isize,
    pub(super) across: isize,
    pub(super) down: isize,
}

impl<'a> Frame<'a> {
    /// Checks that `bytes` is as long as `layout` says. The last row's padding may be absent.
    pub fn new(bytes: &'a [u8], layout: Layout) -> Result<Self, Error> {
        let (width, height) = (usize::from(layout.width), usize::from(layout.height));
        let (pixel, stride) = (layout.format.bytes(), layout.stride as usize);
        let sides = 1..=FRAME_SIDE;
        let strides = width * pixel..=1 << 17;
        if !(sides.contains(&width) && sides.contains(&height) && strides.contains(&stride)) {
            return Err(Error::Layout);
        }
        let (right, bottom) = ((width - 1) * pixel, (height - 1) * stride);
        if ![height * stride, bottom + right + pixel].contains(&bytes.len()) {
            return Err(Error::FrameLength {
                have: bytes.len() as u32,
                need: (height * stride) as u32,
            });
        }
        let (pixel, stride) = (pixel as isize, stride as isize);
        let (origin, mut across, down) = match layout.turn {
            Turn::None => (0, pixel, stride),
            Turn::Quarter => (bottom, -stride, pixel),
            Turn::Half => (bottom + right, -pixel, -stride),
            Turn::ThreeQuarters => (right, stride, -pixel),
        };
        let (mut origin, size) = (origin as isize, layout.size());
        if layout.mirror {
            origin += across * (size.0 as isize - 1);
            across = -across;
        }
        Ok(Self {
            bytes,
            format: layout.format,
            is_region: false,
            stored_row: (layout.stride, (right as isize + pixel) as u16),
            size,
            origin,
            across,
            down,
        })
    }

    /// The width and height of the upright picture.
    pub fn size(&self) -> (u16, u16) {
        self.size
    }

    /// The part of it that is one of a model's [regions](tinyvote_format::Model::regions). Nothing
    /// is copied. Fails if the region leaves it, or was drawn on a frame of another size.
    #[inline(never)]
    pub fn region(&self, region: &Region<'_>) -> Result<Self, Error> {
        check_region(region, self.size)?;
        Ok(Self {
            is_region: true,
            ..self.part(region.into(), 1)
        })
    }

    /// One in every `step` pixels, each way, of a `region` that lies within it and is not empty.
    pub(crate) fn part(&self, region: Rect, step: u16) -> Self {
        let step = step.min(region.width).min(region.height).max(1);
        // Each stands for a square of pixels, and so is taken from its middle.
        let [x, y] = [region.x, region.y].map(|edge| (edge + step / 2) as isize);
        Self {
            size: (region.width / step, region.height / step),
            origin: self.origin + x * self.across + y * self.down,
            across: self.across * step as isize,
            down: self.down * step as isize,
            ..*self
        }
    }

    /// Fills `grey` with the upright picture's pixels from `x`, `y` rightwards, exactly as a
    /// model sees them. What would lie outside the picture is left as it was.
    pub fn read_row(&self, x: u16, y: u16, grey: &mut [u8]) {
        if x >= self.size.0 || y >= self.size.1 {
            return;
        }
        let count = grey.len().min((self.size.0 - x).into());
        let grey = grey.get_mut(..count).proved();
        let mut at = self.origin + x as isize * self.across + y as isize * self.down;
        let from = |at: isize| self.bytes.get(at as usize..).proved();
        if let (PixelFormat::Grey, 1, Some(row)) = (self.format, self.across, from(at).get(..count))
        {
            return grey.copy_from_slice(row);
        }
        for grey in grey {
            *grey = self.format.grey(from(at));
            at += self.across;
        }
    }

    /// The grey of the upright picture's pixel at `x`, `y`, or of the nearest.
    #[inline(always)]
    pub(crate) fn pixel(&self, x: u16, y: u16) -> u8 {
        let (x, y) = (x.min(self.size.0 - 1), y.min(self.size.1 - 1));
        let at = self.origin + x as isize * self.across + y as isize * self.down;
        self.format.grey(self.bytes.get(at as usize..).proved())
    }

    /// As [`read_row`](Self::read_row), but grey pixels are borrowed where they lie. What is
    /// past the picture's right edge may then be anything.
    #[inline(always)]
    pub(crate) fn row<'r>(&'r self, x: u16, y: u16, grey: &'r mut [u8]) -> &'r [u8] {
        let at = (self.origin + x as isize + y as isize * self.down) as usize;
        match (self.across, self.bytes.get(at..at + grey.len())) {
            (1, Some(row)) if self.format == PixelFormat::Grey => row,
            _ => {
                self.read_row(x, y, grey);
                grey
            }
        }
    }

    /// If grey rows run rightwards and down the buffer: the buffer, the place in it of the pixel
    /// at `x`, `y`, and the way to the pixel below.
    pub(crate) fn in_place(&self, x: u16, y: u16) -> Option<(&'a [u8], usize, usize)> {
        let at = self.origin + x as isize + y as isize * self.down;
        (self.format == PixelFormat::Grey && self.across == 1 && self.down > 0).then_some((
            self.bytes,
            at as usize,
            self.down as usize,
        ))
    }
}
