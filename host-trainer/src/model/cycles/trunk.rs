//! The cycles of a trunk's layers.

use super::cpu::Cycles;
use tinyvote_firmware::{scan::Options, trainer::Levels};
use tinyvote_format::layout::layer::{Layer, Op, Size};
use tinyvote_format::layout::single_shot::SingleShot;
use tinyvote_format::layout::trunk::Trunk;

/// Finding a turn's layer and rows.
const TURN: Cycles = Cycles(1100.0, 600.0);

/// All of `trunk`, from a tensor.
pub fn trunk(trunk: Trunk<'_>) -> Cycles {
    let turns = (0..).map_while(|turn| trunk.turn(turn)).count();
    TURN * turns + trunk.layers().map(|it| layer(&it)).sum()
}

/// The trunk of `shot` at each level of a `frame`, with a turn for each row.
pub fn single_shot(shot: &SingleShot<'_>, frame: (u16, u16)) -> Option<Cycles> {
    let levels = Levels::new(&shot.head.settings, frame, &Options::default()).ok()?;
    let layers = levels.iter().flat_map(|level| shot.layers(level.size));
    let each = |it: Layer<'_>| {
        let size = it.output.size;
        let shrinking = Cycles(60.0, 28.0) * (usize::from(it.op == Op::Input) * size.values());
        TURN * size.height + layer(&it) + shrinking
    };
    Some(layers.map(each).sum())
}

/// One layer, without its turns.
fn layer(layer: &Layer<'_>) -> Cycles {
    let size = layer.output.size;
    let (pixels, terms, taps) = (size.width * size.height, layer.terms(), layer.taps());
    let padded = terms.next_multiple_of(4);
    let gathering = match layer.is_pointwise() {
        true => Cycles::default(),
        false => Cycles(420.0, 160.0) * layer.window[1].size + Cycles(6.0, 3.0) * terms,
    };
    let (pixels, each_pixel, each_value) = match layer.op {
        Op::Conv | Op::Dense if pixels == 1 => (
            1,
            gathering,
            Cycles(260.0, 150.0) + Cycles(8.0, 3.2) * padded,
        ),
        Op::Conv | Op::Dense => (
            pixels.next_multiple_of(4),
            Cycles(500.0, 280.0) + gathering + Cycles(5.0, 1.5) * padded,
            Cycles(90.0, 30.0) + Cycles(3.3, 1.27) * padded,
        ),
        Op::Depthwise => (
            pixels,
            Cycles(300.0, 220.0) + Cycles(36.0, 24.0) * taps,
            Cycles(90.0, 29.0) + Cycles(9.0, 4.3) * taps,
        ),
        Op::Max | Op::Average | Op::Mean => (
            pixels,
            Cycles(170.0, 120.0) + Cycles(60.0, 42.0) * taps,
            Cycles(25.0, 15.0) + Cycles(13.0, 10.0) * taps,
        ),
        Op::Add => (pixels, Cycles(170.0, 120.0), Cycles(220.0, 80.0)),
        Op::Multiply => (pixels, Cycles(170.0, 120.0), Cycles(110.0, 55.0)),
        Op::Softmax => (pixels, Cycles(900.0, 300.0), Cycles(300.0, 110.0)),
        Op::Input => (pixels, Cycles::default(), Cycles(2.5, 1.5)),
        Op::Table | Op::Join | Op::Enlarge => (pixels, Cycles(25.0, 15.0), Cycles(14.0, 12.0)),
    };
    (each_pixel + each_value * size.channels) * pixels
}

/// What a grey `frame` adds, when it is resized to the `input` of a trunk.
pub fn resizing(frame: (u16, u16), input: Size) -> Cycles {
    const READ: Cycles = Cycles(23.0, 12.5);
    const LINE: Cycles = Cycles(25.0, 18.0);
    const PIXEL: Cycles = Cycles(440.0, 80.0);
    const VALUE: Cycles = Cycles(55.0, 22.0);
    let (across, down) = (
        input.width.max(frame.0.into()),
        input.height.max(frame.1.into()),
    );
    READ * (across * down)
        + LINE * (input.width * down)
        + PIXEL * (input.width * input.height)
        + VALUE * input.values()
}
