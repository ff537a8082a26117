//! Seeded detectors that no trainer would make, with frames and options to match.

use super::pictures;
use image::GrayImage;
use tinyvote::Trained;
use tinyvote::testing::{Random, Sections};
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Options, Rect};
use tinyvote_format::layout::cascade::{Settings, Shortcuts, Source, Stage};
use tinyvote_format::layout::judge::Judge;
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::layout::{header::tag, rules::Test, vote::Shape};
use tinyvote_format::write::{self, Layer, Neuron, Rule, Vote};

fn one_of<T: Copy, const N: usize>(random: &mut Random, choices: [T; N]) -> T {
    choices[random.below(N)]
}

fn layer(inputs: usize, count: usize, random: &mut Random) -> Layer {
    let neuron = |_| Neuron {
        weights: (0..inputs)
            .map(|_| random.between(-64.5, 63.9) as i8)
            .collect(),
        scale: 100 + random.below(156) as u8,
        bias: random.below(4000) as i32 - 2000,
    };
    Layer {
        neurons: (0..count).map(neuron).collect(),
        activation: Activation::Output,
        shift: 7 + inputs.ilog2() as u8 / 2,
    }
}

/// The section of a judge for so many kinds of object, with up to three small layers.
pub fn judge(kinds: usize, random: &mut Random) -> Vec<u8> {
    let pools = one_of(random, [7, 3, 5]);
    let (mut layers, mut side, mut channels) = (Vec::new(), 16, 4);
    for index in 0..random.below(4) {
        let count = one_of(random, [4, 4, 8, 12]);
        layers.push(Layer {
            activation: Activation::Relu,
            ..layer(9 * channels, count, random)
        });
        (side, channels) = (side >> (pools >> index & 1), count);
    }
    let mut outputs = layer(side * side * channels, 5 + kinds, random);
    outputs.shift += one_of(random, [0, 0, 2]);
    layers.push(outputs);
    write::record(&Judge {
        span: one_of(random, [100, 340, 340, 1000, 8192]),
        gain: one_of(random, [256, 900]),
        offset: 2000,
        widths: one_of(random, [[0, 0], [0, 0], [900, 0], [0, 1500], [300, 9000]]),
        pools,
        layers: &write::layers(&layers),
    })
}

/// Networks of up to two hidden layers, one or two of them, and sometimes rules.
fn vote(shape: Shape, random: &mut Random) -> Vec<u8> {
    let mut vote = Vote::default();
    for _ in 0..one_of(random, [1, 1, 1, 1, 2, 0]) {
        let mut inputs = shape.features;
        for left in (0..=one_of(random, [0, 0, 1, 1, 2])).rev() {
            let count = if left == 0 { 1 } else { 1 + random.below(14) };
            let mut layer = layer(inputs, count, random);
            if left > 0 {
                layer.activation = one_of(random, [Activation::Relu, Activation::Sigmoid]);
            }
            vote.layers.push(layer);
            inputs = count;
        }
    }
    if vote.layers.is_empty() || random.below(6) == 0 {
        for class in [0, 1, 0, 1, 1] {
            let tests = vec![Test {
                operand: random.below(shape.operands),
                bound: 110 + random.below(30) as u8,
            }];
            vote.rules.push(Rule {
                class,
                weight: 1 + random.below(9) as u8,
                tests,
            });
        }
    }
    vote.to_bytes(shape)
}

/// A file of these parts, which need not be valid.
pub fn sections(settings: Settings, steps: &[u8], stages: &[(Source, i32, Vec<u8>)]) -> Sections {
    let stages = stages.iter().map(|&(source, threshold, ref vote)| Stage {
        source,
        threshold,
        vote,
    });
    let names = write::names("object", ["background", "thing"], []);
    Sections::default()
        .with(tag::NAMES, names)
        .with(tag::CASCADE, write::cascade(settings, steps, stages))
}

/// A detector, a frame and options, all from `seed`.
pub fn case(seed: usize) -> (Trained, GrayImage, Options) {
    let random = &mut Random::new(1, "odd cascade", seed);
    let (width, height) = one_of(
        random,
        [
            (6, 6),
            (7, 9),
            (15, 20),
            (16, 8),
            (19, 7),
            (9, 12),
            (32, 32),
            (41, 6),
        ],
    );
    let count = 1 + random.below(3);
    let settings = Settings {
        width,
        height,
        flat: one_of(random, [1, 3, 20]),
        revisit: random.below(count + 1) as u8,
        box_gain: one_of(random, [256, 700]),
        box_offset: -9000,
        threshold: 0,
    };
    let stage = |index: usize| {
        let source = [Source::Half, Source::Half, Source::Window, Source::Scores]
            [random.below(3 + index.min(1))];
        (
            source,
            random.below(6000) as i32 - 4000,
            vote(settings.shape(source, index), random),
        )
    };
    let stages: Vec<_> = (0..count).map(stage).collect();
    let steps = one_of(random, [&[0][..], &[0, 106], &[1, 255], &[67]]);
    let mut model = sections(settings, steps, &stages);
    if seed % 3 == 2 {
        let random = &mut Random::new(1, "shortcuts", seed);
        let shortcuts = Shortcuts {
            follow: random.below(count + 2) as u8,
            enough: one_of(random, [0, 1, 40, 512]),
        };
        model = model.with(tag::SHORTCUTS, write::shortcuts(shortcuts));
    }
    let mut tilt = 0;
    if seed % 4 == 1 {
        let random = &mut Random::new(1, "judge", seed);
        let names = &["background", "a", "b", "c", "d"][..one_of(random, [2, 3, 5])];
        model = model.with(
            tag::NAMES,
            write::names("object", names.iter().copied(), []),
        );
        model = model.with(tag::JUDGE, judge(names.len() - 1, random));
        tilt = one_of(random, [0, 15, 16, 40]);
        if tilt > 0 {
            let (source, threshold) = (Source::Half, -500);
            let vote = &vote(settings.shape(source, 0), random);
            let other = write::cascade(
                settings,
                &[30],
                [Stage {
                    source,
                    threshold,
                    vote,
                }],
            );
            model = model.with(tag::TILTED, [vec![40], other].concat());
        }
    }
    let model = model.finish().unwrap();

    let size = match random.below(5) {
        0 => (128 + random.below(9) as u32, 20 + random.below(25) as u32),
        _ => (4 + random.below(75) as u32, 4 + random.below(60) as u32),
    };
    let picture = if random.below(3) == 0 {
        pictures::noise(size.0, size.1, random)
    } else {
        pictures::astronaut(140, size)
    };
    let mut options = Options::default();
    options.tilt = tilt;
    options.max_boxes = one_of(random, [1, 12, 200]);
    options.threshold = one_of(random, [None, Some(Score::MIN)]);
    (options.min_width, options.max_width) =
        one_of(random, [(0, u16::MAX), (0, u16::MAX), (15, 60), (0, 25)]);
    if random.below(4) == 0 {
        let (width, height) = (size.0 as u16 - 3, size.1 as u16 - 2);
        options.region = Some(Rect {
            x: 2,
            y: 1,
            width,
            height,
        });
    }
    (model, picture, options)
}
