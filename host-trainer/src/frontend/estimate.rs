//! About how many instructions a trunk takes on a Cortex-M4, without running it.

use tinyvote_firmware::{Model, scan::Options, trainer::Levels};
use tinyvote_format::layout::layer::{Layer, Op};
use tinyvote_format::layout::single_shot::Settings;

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
        Op::Enlarge => (pixels, 40.0, 1.0),
    };
    (pixels as f64 * (each_pixel + each_value * size.channels as f64)) as u64
        + 600 * size.height as u64
}

/// The frame that a single-shot detector's cycles are stated for.
pub fn stated_frame(settings: &Settings) -> (u16, u16) {
    match settings.size {
        [0, _] => (160, 120),
        fixed => fixed.into(),
    }
}

/// About the cycles of a Cortex-M4 for a scan of a frame of `size`, if `model` is single-shot.
pub fn scan_cycles(model: &Model<'_>, size: (u16, u16)) -> Option<u64> {
    let shot = model.single_shot()?;
    let levels = Levels::new(&shot.head.settings, size, &Options::default()).ok()?;
    let layers = levels.iter().flat_map(|level| shot.layers(level.size));
    let cycles = |layer: Layer<'_>| {
        let (each_pixel, each_value) = match layer.op {
            Op::Conv if layer.is_pointwise() => (0.0, 1.3 * layer.terms() as f64 + 10.0),
            Op::Conv => (50.0, 1.3 * layer.terms().next_multiple_of(4) as f64 + 10.0),
            Op::Depthwise => (0.0, 35.0),
            Op::Input => (0.0, 28.0),
            _ => (0.0, 15.0),
        };
        let size = layer.output.size;
        let pixel = each_pixel + each_value * size.channels as f64;
        (pixel * size.width as f64 + 600.0) * size.height as f64
    };
    Some(layers.map(cycles).sum::<f64>() as u64)
}
