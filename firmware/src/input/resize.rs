//! A frame resized, in grey or in colour.
//!
//! Each pixel is the rounded mean of a block of whole pixels. The blocks tile the picture, or repeat
//! if it is smaller. The parts of a colour are added up as they are stored, and become red, green
//! and blue once for each block.

use super::frame::{Frame, PixelFormat};
use core::ops::Range;
use tinyvote_format::proved::{Proved, broken};

/// The most pixels that are read along a side of a block, so that its sums fit.
const MOST: u16 = 512;

/// `frame` in grey at `width` by `height`, row after row, from every pixel of each block.
pub fn grey(frame: &Frame<'_>, width: u8, height: u8) -> impl Iterator<Item = u8> {
    let (width, height, (across, down)) = (u32::from(width), u32::from(height), frame.size());
    (0..width * height).map(move |index| {
        let (columns, rows) = (
            span(index % width.max(1), width, across),
            span(index / width.max(1), height, down),
        );
        let count = (columns.len() * rows.len()) as u64;
        let (first, pixels) = (
            place(frame, columns.start, rows.start),
            columns.len() as u16,
        );
        let line = |y: usize| {
            let first = first + y as isize * frame.down;
            let [sum, ..] = match frame.format {
                PixelFormat::Grey | PixelFormat::Yuyv => {
                    add_up([0; 3], first, pixels, frame.across, |at| {
                        [frame.bytes.get(at).copied().proved().into(), 0, 0]
                    })
                }
                format => add_up([0; 3], first, pixels, frame.across, |at| {
                    [format.grey(frame.bytes.get(at..).proved()).into(), 0, 0]
                }),
            };
            u64::from(sum)
        };
        (((0..rows.len()).map(line).sum::<u64>() + count / 2) / count.max(1)) as u8
    })
}

/// Which of `side` pixels make the one at `index` among `count`.
fn span(index: u32, count: u32, side: u16) -> Range<u16> {
    let edge = |index| (index * u32::from(side) / count.max(1)) as u16;
    edge(index)..edge(index + 1).max(edge(index) + 1)
}

/// Where a pixel lies among the bytes of `frame`.
#[inline(always)]
fn place(frame: &Frame<'_>, x: u16, y: u16) -> isize {
    frame.origin + x as isize * frame.across + y as isize * frame.down
}

/// Adds to `sums` the `parts` of `count` pixels, from the one `at` this place, a `step` apart.
#[inline(always)]
fn add_up(
    mut sums: [u32; 3],
    mut at: isize,
    count: u16,
    step: isize,
    parts: impl Fn(usize) -> [u32; 3],
) -> [u32; 3] {
    for _ in 0..count {
        let [a, b, c] = parts(at as usize);
        (sums, at) = ([sums[0] + a, sums[1] + b, sums[2] + c], at + step);
    }
    sums
}

/// Fills `row` with row `y` of `frame` at `size`. It has one byte a pixel for grey, or three.
pub fn row(frame: &Frame<'_>, size: (usize, usize), y: usize, row: &mut [u8]) {
    let (bytes, format) = (frame.bytes, frame.format);
    let from = |at: usize| bytes.get(at..).proved();
    let byte = |at: usize| u32::from(bytes.get(at).copied().proved());
    let (across, down) = frame.size();
    if format == PixelFormat::Grey && (row.len(), size) == (size.0, (across.into(), down.into())) {
        return frame.read_row(0, y as u16, row);
    }
    if row.len() == size.0 || format == PixelFormat::Grey {
        let spread = |[grey, ..]: [u32; 3], count| [mean(grey, count); 3];
        return match format {
            PixelFormat::Grey | PixelFormat::Yuyv => {
                blocks(frame, size, y, row, |at| [byte(at), 0, 0], spread)
            }
            _ => blocks(
                frame,
                size,
                y,
                row,
                |at| [format.grey(from(at)).into(), 0, 0],
                spread,
            ),
        };
    }
    match format {
        PixelFormat::Rgb565Le | PixelFormat::Rgb565Be => {
            let high = usize::from(format == PixelFormat::Rgb565Le);
            let parts = |at: usize| {
                let rgb = byte(at + high) << 8 | byte(at + 1 - high);
                [rgb >> 11, rgb >> 5 & 63, rgb & 31]
            };
            let widen = |[red, green, blue]: [u32; 3], count: u32| {
                [
                    mean(255 * red, 31 * count),
                    mean(255 * green, 63 * count),
                    mean(255 * blue, 31 * count),
                ]
            };
            blocks(frame, size, y, row, parts, widen);
        }
        PixelFormat::Yuyv | PixelFormat::Uyvy => {
            let (luma, (stride, length)) =
                (usize::from(format == PixelFormat::Uyvy), frame.stored_row);
            // Where every row is whole pairs, a pixel's place tells its pair without a division.
            let is_even = (stride | u32::from(length)).is_multiple_of(4);
            let parts = |at: usize| {
                let within = if is_even {
                    at & 2
                } else {
                    at.checked_rem(stride as usize).proved()
                };
                let pair = at - (within & 2);
                // The last pixel of an odd row has no second colour byte.
                let lone = !is_even && (within & !2) + 4 > usize::from(length);
                [
                    byte(at + luma),
                    byte(pair + 1 - luma),
                    if lone { 128 } else { byte(pair + 3 - luma) },
                ]
            };
            blocks(frame, size, y, row, parts, |[y, u, v], count| {
                rgb(mean(y, count), mean(u, count), mean(v, count))
            });
        }
        PixelFormat::Rgb888 => {
            let each = |[red, green, blue]: [u32; 3], count| {
                [mean(red, count), mean(green, count), mean(blue, count)]
            };
            blocks(
                frame,
                size,
                y,
                row,
                |at| [byte(at), byte(at + 1), byte(at + 2)],
                each,
            );
        }
        PixelFormat::Grey => broken(),
    }
}

#[inline(always)]
fn mean(sum: u32, count: u32) -> u8 {
    match count {
        0 | 1 => sum as u8,
        _ => ((sum + count / 2) / count) as u8,
    }
}

/// By BT.601 over the whole range, as in JPEG.
#[inline(always)]
pub fn rgb(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (u, v) = (i32::from(u) - 128, i32::from(v) - 128);
    let level = |more: i32| (i32::from(y) + ((more + 128) >> 8)).clamp(0, 255) as u8;
    [level(359 * v), level(-88 * u - 183 * v), level(454 * u)]
}

/// Adds up the `parts` of each block's pixels, and writes what `finish` makes of the sums and their count.
#[inline(never)]
fn blocks(
    frame: &Frame<'_>,
    (width, height): (usize, usize),
    y: usize,
    row: &mut [u8],
    parts: impl Fn(usize) -> [u32; 3],
    finish: impl Fn([u32; 3], u32) -> [u8; 3],
) {
    let (across, down) = frame.size();
    let (rows, channels) = (
        span(y as u32, height as u32, down),
        if row.len() == width { 1 } else { 3 },
    );
    if (width, height) == (across.into(), down.into()) {
        let mut at = place(frame, 0, y as u16);
        let mut next = || {
            let pixel = finish(parts(at as usize), 1);
            at += frame.across;
            pixel
        };
        return match channels {
            1 => row.fill_with(|| next()[0]),
            _ => row.as_chunks_mut().0.fill_with(next),
        };
    }
    // A block that is longer is read at every second pixel, every third, and so on.
    let thinned = |length: usize| match length as u16 {
        length @ ..=MOST => (length, 1),
        length => (
            length.div_ceil(length.div_ceil(MOST).max(1)),
            length.div_ceil(MOST) as isize,
        ),
    };
    let (lines, line_step) = thinned(rows.len());
    for (x, pixel) in (0..).zip(row.chunks_exact_mut(channels)) {
        let columns = span(x, width as u32, across);
        let ((count, step), mut sums) = (thinned(columns.len()), [0; 3]);
        let mut line = place(frame, columns.start, rows.start);
        for _ in 0..lines {
            sums = add_up(sums, line, count, step * frame.across, &parts);
            line += line_step * frame.down;
        }
        match (pixel, finish(sums, u32::from(count) * u32::from(lines))) {
            ([red, green, blue], colour) => [*red, *green, *blue] = colour,
            (grey, [level, ..]) => grey.first_mut().map(|grey| *grey = level).proved(),
        }
    }
}
