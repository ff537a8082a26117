//! About how many instructions a trunk takes on a Cortex-M4, without running it.

use tinyvote_format::layout::layer::{Layer, Op};

/// The instructions of one layer. The factors were fitted to counts under QEMU.
pub fn instructions(layer: &Layer<'_>) -> u64 {
    let size = layer.output.size;
    let (pixels, terms, taps) = (size.width * size.height, layer.terms(), layer.taps());
    let padded = terms.next_multiple_of(4) as f64;
    let gathering = match layer.is_pointwise() {
        true => 0.0,
        false => (75 * layer.window[1].size + 2 * terms) as f64,
    };
    let (pixels, each_pixel, each_value) = match layer.op {
        Op::Conv | Op::Dense if pixels == 1 => (1, gathering, 2.2 * padded + 100.0),
        Op::Conv => (pixels, 60.0 + gathering / 3.0 + 2.0 * padded, padded + 11.0),
        Op::Dense => (
            pixels.next_multiple_of(4),
            110.0 + padded,
            0.85 * padded + 90.0,
        ),
        Op::Depthwise if taps == 9 => (pixels, 20.0, 28.0),
        Op::Depthwise => (pixels, (150 + 16 * taps) as f64, 3.0 * taps as f64 + 24.0),
        Op::Max | Op::Average | Op::Mean => {
            (pixels, (80 + 30 * taps) as f64, 6.0 * taps as f64 + 10.0)
        }
        Op::Add => (pixels, 20.0, 18.0),
        Op::Multiply => (pixels, 80.0, 40.0),
        Op::Softmax => (pixels, 200.0, 80.0),
        Op::Input => (pixels, 0.0, 1.0),
        Op::Table | Op::Join => (pixels, 10.0, 8.0),
    };
    (pixels as f64 * (each_pixel + each_value * size.channels as f64)) as u64
        + 600 * size.height as u64
}
