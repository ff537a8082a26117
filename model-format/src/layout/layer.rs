//! One layer of a trunk.
//!
//! ```text
//! layer:  | op | input | other | output | window | zero_points | range | data's start: u32 | length: u32 |
//! view:   | offset: u32 | width | height | channels | rows |
//! window: | size | stride | dilation | padding |, each across and then down
//! ```
//!
//! A field is a `u16` unless it is marked. `zero_points` and `range` are two `i8` each.

use crate::proved::Proved;

/// The `u16` words of a layer.
pub const WORDS: usize = 33;
/// The longest side of a tensor or a window. With [`MAX_STEP`], a coordinate fits an `i32`.
pub const MAX_SIDE: usize = 32_767;
/// The largest stride or dilation.
pub const MAX_STEP: usize = 255;
/// The most values in one sum.
pub const MAX_TERMS: usize = 1 << 16;

/// What a layer does, and what its data is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Op {
    /// Takes the caller's input. If it takes frames, it has a [`Brightness`] for each channel, and then
    /// one more byte if a tensor comes a channel at a time.
    #[default]
    Input,
    /// A convolution: a [`Channel`] for each output, and then the weights of each, padded to words.
    Conv,
    /// As `Conv`, but it rounds once and not twice.
    Dense,
    /// A convolution within each channel: as `Conv`, but for each four channels, a word for each tap.
    Depthwise,
    /// The largest value in the window.
    Max,
    /// The rounded mean of the window's values that lie within the input.
    Average,
    /// The window's sum, through one [`Rescale`].
    Mean,
    /// A sum of two tensors: an [`Operands`], and the values of a constant one.
    Add,
    /// Their product, with the same data.
    Multiply,
    /// Looks each value up in 256 bytes, from -128.
    Table,
    /// A softmax over the channels: an `i32` power for each distance below the largest, 0 to 255.
    Softmax,
    /// The channels of one tensor, and then those of another.
    Join,
    /// Nearest-neighbour resizing: each pixel is repeated as many times as the window's strides say.
    Enlarge,
    /// The input's values in another order: a `u32` step in it for each of the output's rows, pixels
    /// and channels.
    Transpose,
}

impl Op {
    const ALL: [Self; 14] = [
        Self::Input,
        Self::Conv,
        Self::Dense,
        Self::Depthwise,
        Self::Max,
        Self::Average,
        Self::Mean,
        Self::Add,
        Self::Multiply,
        Self::Table,
        Self::Softmax,
        Self::Join,
        Self::Enlarge,
        Self::Transpose,
    ];
}

/// The size of a tensor. Its values lie row by row, pixel by pixel, and channel by channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// Pixels a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// Values a pixel.
    pub channels: usize,
}

impl Size {
    /// The values in a row.
    #[inline]
    pub fn row(&self) -> usize {
        self.width * self.channels
    }

    /// All its values.
    pub fn values(&self) -> usize {
        self.row() * self.height
    }
}

/// Where a tensor lies in the trunk's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// The tensor's size.
    pub size: Size,
    /// Its first byte.
    pub offset: usize,
    /// The rows that are kept at once, as a ring. None is for a constant, which is in the data.
    pub rows: usize,
}

impl View {
    /// Where row `y` starts.
    #[inline]
    pub fn row(&self, y: usize) -> usize {
        let place = match y < self.rows {
            true => y,
            false => y.checked_rem(self.rows).unwrap_or(y),
        };
        self.offset + place * self.size.row()
    }

    /// Where a pixel starts.
    #[inline]
    pub fn pixel(&self, x: usize, y: usize) -> usize {
        self.row(y) + x * self.size.channels
    }

    fn read([low, high, width, height, channels, rows]: [usize; 6]) -> Self {
        Self {
            size: Size {
                width,
                height,
                channels,
            },
            offset: low | high << 16,
            rows,
        }
    }

    /// Whether it is not empty, and `rows` of it fit in `bytes`.
    fn fits(&self, rows: usize, bytes: usize) -> bool {
        let sides = [self.size.width, self.size.height, rows];
        sides.iter().all(|side| (1..=MAX_SIDE).contains(side))
            && self.size.channels > 0
            && self.offset as u64 + rows as u64 * self.size.row() as u64 <= bytes as u64
    }
}

/// How a window moves along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// Its taps.
    pub size: usize,
    /// The pixels from one output to the next.
    pub stride: usize,
    /// The pixels from one tap to the next.
    pub dilation: usize,
    /// The pixels that the first window starts before the input.
    pub padding: usize,
}

impl Default for Axis {
    /// Each output reads its own pixel.
    fn default() -> Self {
        Self {
            size: 1,
            stride: 1,
            dilation: 1,
            padding: 0,
        }
    }
}

impl Axis {
    /// The pixel under `tap` for `output`. One before the input wraps, and so lies past it.
    #[inline]
    pub fn tap(&self, output: usize, tap: usize) -> usize {
        (output * self.stride + tap * self.dilation).wrapping_sub(self.padding)
    }

    fn is_valid(&self) -> bool {
        let steps = [self.stride, self.dilation];
        (1..=MAX_SIDE).contains(&self.size) && steps.iter().all(|s| (1..=MAX_STEP).contains(s))
    }
}

/// A factor of `multiplier / 2^(31 + shift)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rescale {
    /// From 2^30, except in a `Mean`.
    pub multiplier: i32,
    /// From -30 to 31.
    pub shift: i8,
}

impl Rescale {
    /// Its bytes.
    pub const SIZE: usize = 5;

    /// Reads one.
    #[inline(always)]
    pub fn read([multiplier @ .., shift]: &[u8; Self::SIZE]) -> Self {
        Self {
            multiplier: i32::from_le_bytes(*multiplier),
            shift: *shift as i8,
        }
    }

    fn is_valid(self, least: i32) -> bool {
        self.multiplier >= least && (-30..=31).contains(&self.shift)
    }
}

/// An output's bias, as an `i32` from which the input's zero has been taken, and its [`Rescale`].
pub type Channel = [u8; 4 + Rescale::SIZE];

/// Reads a [`Channel`].
#[inline(always)]
pub fn channel(channel: &Channel) -> (i32, Rescale) {
    // Taken as arrays and not byte by byte, so that a core that can loads them as words.
    let ([bias @ .., _, _, _, _, _], [_, _, _, _, rescale @ ..]) = (channel, channel);
    (i32::from_le_bytes(*bias), Rescale::read(rescale))
}

/// A gain and an offset, each an `i32`: a pixel `p` becomes `(p gain + offset) >> 16`.
pub type Brightness = [[u8; 4]; 2];

/// The settings of `Add` and `Multiply`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Operands {
    /// The [`Rescale`]s of the input, the other and the result. A product uses only the last.
    pub rescales: [Rescale; 3],
    /// The other's zero.
    pub zero: i8,
    /// Whether the other is subtracted.
    pub subtracts: bool,
}

impl Operands {
    /// Its bytes: those of each field in turn.
    pub const SIZE: usize = 3 * Rescale::SIZE + 2;
}

/// A layer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layer<'a> {
    /// What it does.
    pub op: Op,
    /// What it reads.
    pub input: View,
    /// What else `Add`, `Multiply` and `Join` read. A side of 1 in a sum or product is repeated.
    pub other: View,
    /// What it writes.
    pub output: View,
    /// Its window, across and down.
    pub window: [Axis; 2],
    /// The zero points, which are the values that stand for zero, of the input and of the output.
    pub zero_points: [i8; 2],
    /// The least and greatest output.
    pub range: [i8; 2],
    /// See [`Op`].
    pub data: &'a [u8],
}

impl<'a> Layer<'a> {
    /// Reads a layer, whose data lies in `data`.
    #[inline(never)]
    pub(crate) fn read(record: &[[u8; 2]; WORDS], data: &'a [u8]) -> Option<Self> {
        let word = |at: usize| usize::from(u16::from_le_bytes(record[at % WORDS]));
        let long = |at: usize| word(at) | word(at + 1) << 16;
        let view = |at: usize| View::read(core::array::from_fn(|next| word(at + next)));
        let axis = |at: usize| Axis {
            size: word(at),
            stride: word(at + 2),
            dilation: word(at + 4),
            padding: word(at + 6),
        };
        Some(Self {
            op: *Op::ALL.get(word(0))?,
            input: view(1),
            other: view(7),
            output: view(13),
            window: [axis(19), axis(20)],
            zero_points: record[27].map(u8::cast_signed),
            range: record[28].map(u8::cast_signed),
            data: data.get(long(29)..)?.get(..long(31))?,
        })
    }

    /// The pixels in its window.
    #[inline]
    pub fn taps(&self) -> usize {
        self.window[0].size * self.window[1].size
    }

    /// The values that are read for each output.
    #[inline]
    pub fn terms(&self) -> usize {
        match self.op {
            Op::Conv | Op::Dense => self.taps().saturating_mul(self.input.size.channels),
            _ => self.taps(),
        }
    }

    /// The values that are read for all its outputs.
    pub fn multiplications(&self) -> u64 {
        (self.output.size.values() as u64).saturating_mul(self.terms() as u64)
    }

    /// Whether each output reads one pixel, which lies within the input.
    #[inline]
    pub fn is_pointwise(&self) -> bool {
        let ([across, down], input, output) = (self.window, self.input.size, self.output.size);
        let within = |axis: Axis, outputs: usize, inputs| {
            axis.size == 1 && axis.padding == 0 && axis.tap(outputs - 1, 0) < inputs
        };
        within(across, output.width, input.width) && within(down, output.height, input.height)
    }

    /// A convolution's channels, and its weights.
    #[inline]
    pub fn filters(&self) -> (&'a [Channel], &'a [[u8; 4]]) {
        let bytes = self.output.size.channels * size_of::<Channel>();
        let (channels, weights) = self.data.split_at_checked(bytes).proved();
        (channels.as_chunks().0, weights.as_chunks().0)
    }

    /// Whether an input's tensor comes a channel at a time, as PyTorch has it.
    pub fn takes_planes(&self) -> bool {
        self.data.len() % 2 == 1
    }

    /// The steps of a transposition.
    pub fn steps(&self) -> Option<[usize; 3]> {
        let (&[a, b, c], []) = self.data.as_chunks() else {
            return None;
        };
        Some([a, b, c].map(|step| u32::from_le_bytes(step) as usize))
    }

    /// The settings of a sum or product, and the values of a constant operand.
    pub fn operands(&self) -> Option<(Operands, &'a [u8])> {
        let (settings, constant) = self.data.split_first_chunk::<{ Operands::SIZE }>()?;
        let ([a, b, c], &[zero, subtracts]) = settings.as_chunks() else {
            return None;
        };
        let operands = Operands {
            rescales: [a, b, c].map(Rescale::read),
            zero: zero as i8,
            subtracts: subtracts != 0,
        };
        Some((operands, constant))
    }

    /// Whether it stays within its data and `memory` bytes, and no sum can overflow.
    pub(crate) fn is_valid(&self, memory: usize) -> bool {
        let fits = |view: &View| view.fits(view.rows, memory);
        let (input, output, length) = (self.input.size, self.output.size, self.data.len());
        let same_channels = input.channels == output.channels;
        let same_pixels = |size: Size| (size.width, size.height) == (output.width, output.height);
        let sound = fits(&self.output)
            && (self.op == Op::Input || fits(&self.input))
            && self.window.iter().all(Axis::is_valid)
            && self.terms() <= MAX_TERMS
            && self.range[0] <= self.range[1];
        sound
            && match self.op {
                Op::Input => {
                    let is_picture = matches!(output.channels, 1 | 3);
                    let scales = length - usize::from(self.takes_planes());
                    length == 0 || is_picture && scales == output.channels * size_of::<Brightness>()
                }
                Op::Conv | Op::Dense => self.has_filters(output.channels, self.terms().div_ceil(4)),
                Op::Depthwise => {
                    same_channels && self.has_filters(output.channels.div_ceil(4), self.taps())
                }
                Op::Max | Op::Average | Op::Enlarge => same_channels,
                Op::Mean => {
                    let rescale = self.data.try_into().map(Rescale::read);
                    same_channels && rescale.is_ok_and(|rescale| rescale.is_valid(0))
                }
                Op::Add | Op::Multiply => self.has_operands(memory),
                Op::Transpose => self.steps().is_some_and(|steps| {
                    let sides = [output.height, output.width, output.channels];
                    let reach = |(step, side): (usize, usize)| step as u64 * (side as u64 - 1);
                    let last: u64 = steps.into_iter().zip(sides).map(reach).sum();
                    last < self.input.rows as u64 * input.row() as u64
                }),
                Op::Table => input == output && length == 256,
                Op::Softmax => input == output && length == 4 * 256,
                Op::Join => {
                    fits(&self.other)
                        && same_pixels(input)
                        && same_pixels(self.other.size)
                        && input.channels + self.other.size.channels == output.channels
                }
            }
    }

    /// Kernels add two products in 16 bits, so no weight is -128.
    fn has_filters(&self, count: usize, words: usize) -> bool {
        let channels = self.output.size.channels * size_of::<Channel>();
        let room = (1 << 31) - 1024 - self.terms() as u32 * (127 * 128);
        let is_sound = |(bias, rescale): (i32, Rescale)| {
            bias.unsigned_abs() < room && rescale.is_valid(1 << 30)
        };
        self.data.len() as u64 == channels as u64 + 4 * count as u64 * words as u64
            && self.filters().0.iter().map(channel).all(is_sound)
            && !self.filters().1.as_flattened().contains(&0x80)
    }

    fn has_operands(&self, memory: usize) -> bool {
        let Some((operands, constant)) = self.operands() else {
            return false;
        };
        let sides = |size: Size| [size.width, size.height, size.channels];
        let spreads = |size: Size| {
            let mut both = sides(size).into_iter().zip(sides(self.output.size));
            both.all(|(side, whole)| side == whole || side == 1)
        };
        let [a, b, _] = operands.rescales;
        spreads(self.input.size)
            && spreads(self.other.size)
            && operands.rescales.iter().all(|one| one.is_valid(1 << 30))
            && a.shift >= 0
            && b.shift >= 0
            && match self.other.rows {
                0 => self.other.fits(self.other.size.height, constant.len()),
                rows => self.other.fits(rows, memory),
            }
    }
}
