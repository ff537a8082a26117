//! A frame as a trunk's input.

use crate::input::{frame::Frame, resize};
use tinyvote_format::layout::layer::{Brightness, Layer};
use tinyvote_format::proved::paired;

/// Fills `row` with row `y` of `frame`, resized and scaled as the input `layer` says.
pub fn row(layer: &Layer<'_>, y: usize, frame: &Frame<'_>, row: &mut [u8]) {
    let size = layer.output.size;
    resize::row(frame, (size.width, size.height), y, row);
    let scales: &[Brightness] = layer.data.as_chunks().0.as_chunks().0;
    let is_plain = |&[gain, offset]: &Brightness| {
        (i32::from_le_bytes(gain), i32::from_le_bytes(offset) >> 16) == (1 << 16, -128)
    };
    if scales.iter().all(is_plain) {
        // Every trained network only takes 128 off, which is done a word at a time.
        let (words, rest) = row.as_chunks_mut();
        for word in words {
            *word = (u32::from_ne_bytes(*word) ^ 0x8080_8080).to_ne_bytes();
        }
        return rest.iter_mut().for_each(|value| *value ^= 0x80);
    }
    for pixel in row.chunks_exact_mut(size.channels.max(1)) {
        for (value, &[gain, offset]) in paired(pixel, scales) {
            let scaled = i32::from(*value).wrapping_mul(i32::from_le_bytes(gain));
            *value = (scaled.wrapping_add(i32::from_le_bytes(offset)) >> 16).clamp(-128, 127) as u8;
        }
    }
}
