//! The cycles of a trunk's layers. The costs were fitted to the layers of random networks under QEMU.

use super::cpu::Cycles;
use tinyvote_format::layout::layer::{Axis, Brightness, Layer, Op, channel};
use tinyvote_format::layout::trunk::Trunk;

/// Finding a turn's layer and rows.
const TURN: Cycles = Cycles(1110.0, 440.0);
/// Holding an output to a range that is not a byte's.
const HOLD: Cycles = Cycles(25.0, 16.0);
/// A Cortex-M4's instructions for each cycle of a trunk: from 0.7 in thin layers to 0.9 in wide ones.
const INSTRUCTIONS: f64 = 0.8;

/// All of `trunk`, from a tensor.
pub fn trunk(trunk: Trunk<'_>) -> Cycles {
    /// Laying out its memory, which reads every layer once more.
    const START: Cycles = Cycles(5500.0, 3000.0);
    const LAYER: Cycles = Cycles(900.0, 450.0);
    each_layer(trunk)
        .into_iter()
        .fold(START, |sum, own| sum + LAYER + own)
}

/// Moving up the rows of a streaming `trunk`, after a slice.
pub fn slide(trunk: Trunk<'_>) -> Cycles {
    const LAYER: Cycles = Cycles(2000.0, 1000.0);
    const BYTE: Cycles = Cycles(3.0, 2.0);
    trunk
        .layers()
        .map(|it| LAYER + BYTE * it.input.size.values())
        .sum()
}

/// Each layer of `trunk`.
pub fn each_layer(trunk: Trunk<'_>) -> Vec<Cycles> {
    let layers = Vec::from_iter(trunk.layers());
    let mut costs = vec![Cycles::default(); layers.len()];
    for (index, rows) in (0..).map_while(|turn| trunk.turn(turn)) {
        costs[index] += turn(&layers[index], rows.len());
    }
    costs
}

/// The instructions of a Cortex-M4 for so many `cycles` of layers.
pub fn instructions(cycles: Cycles) -> u64 {
    (cycles.1 * INSTRUCTIONS) as u64
}

/// One turn, in which `layer` makes so many `rows`.
pub fn turn(layer: &Layer<'_>, rows: usize) -> Cycles {
    let (size, taps) = (layer.output.size, layer.taps());
    let (pixels, values) = (rows * size.width, rows * size.row());
    let each =
        |row: Cycles, pixel: Cycles, value: Cycles| row * rows + pixel * pixels + value * values;
    let none = Cycles::default();
    let (pooled, is_plain) = (
        Cycles(55.0, 32.0) * taps,
        layer.other.rows > 0 && layer.other.size == layer.input.size,
    );
    let own = match layer.op {
        Op::Conv | Op::Dense => convolution(layer, rows),
        Op::Depthwise => depthwise(layer, rows),
        Op::Max => each(
            none,
            Cycles(335.0, 250.0) + pooled,
            Cycles(12.0, 2.4) * taps,
        ),
        Op::Average => each(
            none,
            Cycles(490.0, 360.0) + pooled,
            Cycles(155.0, 12.0) + Cycles(11.7, 9.2) * taps,
        ),
        Op::Mean => each(
            none,
            Cycles(490.0, 360.0) + pooled,
            Cycles(190.0, 110.0) + Cycles(11.7, 9.2) * taps,
        ),
        Op::Add if is_plain => each(Cycles(945.0, 600.0), none, Cycles(108.0, 18.0)),
        Op::Add => each(none, Cycles(370.0, 240.0), Cycles(170.0, 110.0)),
        Op::Multiply => each(none, Cycles(370.0, 240.0), Cycles(111.0, 76.0)),
        Op::Softmax => each(none, Cycles(820.0, 320.0), Cycles(216.0, 79.0)),
        Op::Table => each(Cycles(250.0, 130.0), none, Cycles(17.0, 13.0)),
        Op::Join => each(Cycles(500.0, 300.0), Cycles(90.0, 45.0), Cycles(8.0, 1.1)),
        Op::Enlarge => each(Cycles(400.0, 200.0), Cycles(150.0, 70.0), Cycles(8.0, 1.5)),
        Op::Transpose => each(
            Cycles(300.0, 150.0),
            Cycles(100.0, 60.0),
            Cycles(18.0, 14.0),
        ),
        Op::Input => each(Cycles(430.0, 240.0), none, Cycles(1.5, 1.3)),
    };
    let is_held = layer.range != [i8::MIN, i8::MAX] && layer.op != Op::Input;
    TURN + own + HOLD * (values * usize::from(is_held))
}

/// The channels that kernels leave to slower code.
fn unusual(layer: &Layer<'_>) -> usize {
    let shifts = layer
        .filters()
        .0
        .iter()
        .map(|record| channel(record).1.shift);
    shifts.filter(|shift| !(1..=16).contains(shift)).count()
}

/// The parts of a row that are made apart: each window that meets a side, and all the others.
fn pieces(layer: &Layer<'_>) -> usize {
    let (across, width) = (&layer.window[0], layer.output.size.width);
    let meets = |&x: &usize| {
        [0, across.size - 1]
            .iter()
            .any(|&tap| across.tap(x, tap) >= layer.input.size.width)
    };
    width.min(1 + (0..width).filter(meets).count())
}

fn convolution(layer: &Layer<'_>, rows: usize) -> Cycles {
    let (size, words) = (layer.output.size, layer.terms().div_ceil(4));
    let (pixels, filters, [across, down]) = (rows * size.width, size.channels, layer.window);
    let alone = |filters: usize| {
        let rounding = if layer.op == Op::Dense {
            Cycles(285.0, 105.0)
        } else {
            Cycles(135.0, 30.0)
        };
        Cycles(1130.0, 710.0) + (rounding + Cycles(50.0, 10.0) * words) * filters
    };
    let is_batched = layer.op == Op::Conv && pixels > 1 && filters > 1;
    let mut cost = alone(filters) * pixels;
    if is_batched {
        let pixel = Cycles(220.0, 70.0)
            + Cycles(33.0, 18.0) * words
            + (Cycles(75.0, 3.1) + Cycles(13.15, 4.5) * words) * filters;
        // The M0 takes four pixels at a time, but for a last single one. The M4 takes three, or at some loss two.
        let (single, odd) = (usize::from(pixels % 4 == 1), unusual(layer));
        cost = Cycles(
            pixel.0 * (pixels - single).next_multiple_of(4) as f64
                + alone(filters).0 * single as f64,
            pixel.1 * (pixels as f64 + [0.0, 0.6, 0.3][pixels % 3]),
        ) + Cycles(585.0, 460.0) * rows
            + Cycles(46.0, 120.0) * (filters * pixels.div_ceil(12))
            + (alone(odd) + Cycles(25.0, 15.0) * filters) * (pixels * usize::from(odd > 0));
    }
    if !layer.is_pointwise() {
        let pieces = if is_batched {
            rows * pieces(layer)
        } else {
            pixels
        };
        // A window with gaps is copied a tap at a time.
        let gaps = if across.dilation > 1 {
            layer.taps() - down.size
        } else {
            0
        };
        let copy =
            Cycles(128.0, 34.0) * down.size + Cycles(75.0, 12.0) * gaps + Cycles(26.6, 1.1) * words;
        // The M4 reads the usual windows where they lie.
        let is_in_place = is_batched
            && down.size <= 3
            && (across.size * layer.input.size.channels).is_multiple_of(4);
        let copied = if is_in_place { pieces - rows } else { pixels };
        // So does every core along a signal, but where a ring of rows wraps.
        let is_along = across.size == layer.input.size.width && across.padding == 0;
        let gathering = Cycles(225.0, 225.0) * (pieces * down.size)
            + Cycles(copy.0 * pixels as f64, copy.1 * copied as f64);
        cost += gathering * if is_along { 0.6 } else { 1.0 };
    }
    cost
}

fn depthwise(layer: &Layer<'_>, rows: usize) -> Cycles {
    let (size, taps, [across, down]) = (layer.output.size, layer.taps(), layer.window);
    let (
        pixels,
        Axis {
            stride,
            padding,
            dilation,
            ..
        },
    ) = (rows * size.width, across);
    let slides = (across.size, down.size, dilation) == (3, 3, 1)
        && stride <= 2
        && padding <= 1
        && across.tap(size.width - 1, 1) < layer.input.size.width;
    if slides {
        let strips = rows.div_ceil((64 / size.width).clamp(1, 8)) * size.width.div_ceil(64);
        let channel = (Cycles(122.0, 23.4) + Cycles(18.5, 6.4) * (stride - 1)) * pixels
            + Cycles(0.0, 23.0) * rows
            + Cycles(350.0, 104.0) * strips;
        return Cycles(510.0, 330.0) * rows
            + channel * size.channels
            + Cycles(70.0, 80.0) * (pixels * unusual(layer));
    }
    let pixel = Cycles(455.0, 310.0)
        + Cycles(115.0, 43.5) * size.channels
        + Cycles(68.0, 21.0) * unusual(layer)
        + (Cycles(13.0, 14.0) + Cycles(33.0, 12.1) * size.channels.div_ceil(4)) * taps;
    pixel * pixels + Cycles(63.0, 38.0) * (rows * pieces(layer) * taps)
}

/// What a grey `frame` adds, when it becomes the output of this `input` layer.
pub fn resizing(frame: (u16, u16), input: &Layer<'_>) -> Cycles {
    const READ: Cycles = Cycles(23.0, 12.5);
    const LINE: Cycles = Cycles(25.0, 18.0);
    const PIXEL: Cycles = Cycles(440.0, 80.0);
    let (size, values) = (input.output.size, input.output.size.values());
    let is_plain =
        |it: &[u8]| it[..4] == (1i32 << 16).to_le_bytes() && it[6..] == (-128i16).to_le_bytes();
    let scaling = match input
        .data
        .chunks_exact(size_of::<Brightness>())
        .all(is_plain)
    {
        true => Cycles(5.0, 2.0) * values,
        false => Cycles(48.0, 20.0) * values,
    };
    let (pixels, is_same) = (
        size.width * size.height,
        (size.width, size.height) == (frame.0.into(), frame.1.into()),
    );
    let (across, down) = (
        size.width.max(frame.0.into()),
        size.height.max(frame.1.into()),
    );
    scaling
        + match (is_same, size.channels) {
            (true, 1) => Cycles::default(),
            (true, _) => Cycles(24.0, 16.0) * pixels,
            _ => READ * (across * down) + LINE * (size.width * down) + PIXEL * pixels,
        }
}

/// What a `frame` adds to [`resizing`] by being in RGB888.
pub fn colouring((width, height): (u16, u16)) -> Cycles {
    Cycles(39.0, 16.0) * (usize::from(width) * usize::from(height))
}
