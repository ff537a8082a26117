//! Single-shot detectors of random weights: at any size, in slices, and against plain references.

use super::pictures::{all, detect, frame, noise};
use image::{GrayImage, imageops};
use tinyvote::Trained;
use tinyvote::testing::graph::{Graph, Tensor, Wanted, rescale};
use tinyvote::testing::{Random, Sections};
use tinyvote_firmware::scan::{Detection, Detector, Options, Rect};
use tinyvote_firmware::{Error, Input, Model, Score, trainer::run_trunk};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::layer::{Axis, Op, Size};
use tinyvote_format::layout::single_shot::{Decoder, Output, Settings, Stored};
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::write::{self, trunk::Filter};
use tinyvote_tests::shell;

/// The last two layers: cells of 4 pixels and of 8, each with a box and two classes.
const OUTPUTS: [(u8, usize); 2] = [(8, 4), (9, 8)];
const FLOOR: i8 = 0;
const SCALE: Scale = Scale {
    step: 1.0,
    zero: -9,
};

/// One level, on which no boxes are merged.
fn plain() -> Settings {
    Settings {
        window: [8, 8],
        overlap: 255,
        gain: 256,
        ..Settings::default()
    }
}

fn usual() -> Settings {
    Settings {
        shrink: 3,
        reach: 24,
        overlap: 100,
        within: 200,
        gain: 300,
        offset: -5000,
        ..plain()
    }
}

/// A branch that is halved, enlarged and added back, for an input of `size`.
fn graph(seed: usize, size: Size) -> (Graph, Tensor) {
    let random = &mut Random::new(1, "single shot", seed);
    let pixels = vec![(-119.0, 136.0); size.channels];
    let mut graph = Graph::new(size, SCALE, &pixels);
    let mut layer = |graph: &mut Graph, op, input: Tensor, stride: usize, channels: usize| {
        let size = 1 + random.below(3);
        let axis = Axis {
            size,
            stride,
            dilation: 1,
            padding: random.below(size),
        };
        let terms = size
            * size
            * if op == Op::Conv {
                input.size.channels
            } else {
                1
            };
        let filters = Vec::from_iter((0..channels).map(|_| {
            Filter {
                weights: (0..terms)
                    .map(|_| (random.below(255) as i32 - 127) as i8)
                    .collect(),
                bias: 0,
                rescale: rescale(0.01 / (terms as f64).sqrt()),
            }
        }));
        let [width, height] =
            [input.size.width, input.size.height].map(|side| side.div_ceil(stride));
        let wanted = Wanted {
            window: [axis; 2],
            ..Wanted::new(
                Size {
                    width,
                    height,
                    channels,
                },
                SCALE,
            )
        };
        graph.convolve(op, input, wanted, &filters)
    };
    let input = graph.input;
    let half = layer(&mut graph, Op::Conv, input, 2, 5);
    let fine = layer(&mut graph, Op::Conv, half, 2, 8);
    let coarse = layer(&mut graph, Op::Depthwise, fine, 2, 8);
    let coarse = layer(&mut graph, Op::Conv, coarse, 1, 8);
    let enlarged = graph.enlarge(coarse, fine.size, [2; 2]);
    let both = graph.sum([fine, enlarged], Wanted::new(fine.size, SCALE));
    let both = layer(&mut graph, Op::Depthwise, both, 1, 8);
    let first = layer(&mut graph, Op::Conv, both, 1, 6);
    let second = layer(&mut graph, Op::Conv, first, 2, 7);
    (graph, second)
}

fn sections(trunk: Vec<u8>, paces: &[u8], settings: Settings) -> Sections {
    let decoder = Decoder::Centres { floor: FLOOR };
    let outputs = OUTPUTS.map(|(layer, _)| write::record(&Output { layer, decoder }));
    let head = Stored {
        settings,
        outputs: &outputs.concat(),
        paces,
        look_alikes: &[],
    };
    Sections::default()
        .with(
            tag::NAMES,
            write::names("object", ["background", "a", "b"], []),
        )
        .with(tag::TRUNK, trunk)
        .with(tag::SINGLE_SHOT, write::record(&head))
}

/// The detector of this `seed`, for frames of any size.
fn paced(seed: usize, channels: usize, settings: Settings) -> Trained {
    let (graph, last) = graph(
        seed,
        Size {
            width: 8,
            height: 1,
            channels,
        },
    );
    let trunk = graph.paced(last);
    sections(trunk.section, &trunk.paces, settings)
        .finish()
        .unwrap()
}

/// The same layers with the turns of a classifier's trunk, for the size of `picture`.
fn fixed(seed: usize, picture: &GrayImage) -> Trained {
    let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
    let (graph, last) = graph(
        seed,
        Size {
            width,
            height,
            channels: 1,
        },
    );
    let settings = Settings {
        size: [width as u16, height as u16],
        ..plain()
    };
    sections(graph.section(last, Ending::Features), &[], settings)
        .finish()
        .unwrap()
}

fn roomy() -> Options {
    let mut options = all();
    options.max_boxes = 2000;
    options
}

fn picture(random: &mut Random) -> GrayImage {
    noise(
        1 + random.below(70) as u32,
        1 + random.below(70) as u32,
        random,
    )
}

/// Each row of each layer of `model`, which has a fixed size, for `picture`.
fn tensors(model: &Trained, picture: &GrayImage) -> Vec<Vec<Vec<i8>>> {
    let (trunk, mut layers) = (
        model.model().single_shot().unwrap().trunk,
        vec![Vec::new(); 10],
    );
    let keep = &mut |layer: usize, _, row: &[i8]| layers[layer].push(row.to_vec());
    run_trunk(
        trunk,
        Input::Frame(&frame(picture)),
        &mut vec![0; 1 << 16],
        keep,
    )
    .unwrap();
    layers
}

#[test]
fn a_paced_trunk_gives_at_any_size_what_one_that_was_planned_for_it_gives() {
    let (random, mut boxes) = (&mut Random::new(1, "sizes", 0), 0);
    for seed in 0..60 {
        // A fixed trunk's cells are a whole share of its width. The next test has other widths.
        let picture = noise(
            8 * (1 + random.below(8) as u32),
            1 + random.below(70) as u32,
            random,
        );
        let found = detect(&paced(seed, 1, plain()), &picture, &roomy()).boxes;
        assert_eq!(
            found,
            detect(&fixed(seed, &picture), &picture, &roomy()).boxes,
            "{seed}"
        );
        boxes += found.len();
    }
    assert!(boxes > 1000, "{boxes}");
}

#[test]
fn enlarging_repeats_pixels_and_each_box_is_that_of_a_cell() {
    let (random, mut boxes) = (&mut Random::new(1, "cells", 0), 0);
    for seed in 0..20 {
        let picture = picture(random);
        let layers = tensors(&fixed(seed, &picture), &picture);
        for (y, row) in layers[5].iter().enumerate() {
            for (x, pixel) in row.chunks(8).enumerate() {
                assert_eq!(pixel, &layers[4][y / 2][x / 2 * 8..][..8]);
            }
        }
        let mut cells = Vec::new();
        for ((layer, stride), channels) in OUTPUTS.into_iter().zip([6, 7]) {
            for (y, row) in layers[usize::from(layer)].iter().enumerate() {
                cells.extend(
                    row.chunks(channels)
                        .enumerate()
                        .map(|(x, cell)| ([x, y], stride as f32, cell)),
                );
            }
        }
        for Detection {
            rect, score, class, ..
        } in detect(&paced(seed, 1, plain()), &picture, &roomy()).boxes
        {
            let edges = [
                [rect.x, rect.x + rect.width],
                [rect.y, rect.y + rect.height],
            ];
            let is_source = |&(place, stride, cell): &([usize; 2], f32, &[i8])| {
                let (value, sides) = (
                    cell[3 + usize::from(class.0)],
                    [picture.width(), picture.height()],
                );
                let fits = |axis: usize, end: usize| {
                    let centre = (place[axis] as f32 + 0.5 + f32::from(cell[axis]) / 32.0) * stride;
                    let half = 2.0 * stride * (f32::from(cell[2 + axis]) / 32.0).exp2();
                    let edge = (centre + [-half, half][end]).clamp(0.0, sides[axis] as f32);
                    (edge - f32::from(edges[axis][end])).abs() < 0.8
                };
                // A second guess at a place has a whole number less.
                let less = (f32::from(value) - 32.0) / 16.0 - score.to_num::<f32>();
                value >= FLOOR
                    && less >= 0.0
                    && less.fract() == 0.0
                    && (0..4).all(|it| fits(it / 2, it % 2))
            };
            assert!(cells.iter().any(is_source), "{seed}: {rect:?}");
            boxes += 1;
        }
    }
    assert!(boxes > 300, "{boxes}");
}

#[test]
fn boxes_are_sorted_apart_and_within_the_region_and_a_threshold_only_cuts_them() {
    let (random, mut boxes) = (&mut Random::new(1, "regions", 0), 0);
    for seed in 0..30 {
        let (model, picture, mut options) =
            (paced(seed, 1, usual()), noise(150, 90, random), roomy());
        let [x, y, width, height] = [40, 30, 110, 60].map(|most| 1 + random.below(most) as u16);
        options.region = Some(Rect {
            x,
            y,
            width,
            height,
        });
        let found = detect(&model, &picture, &options).boxes;
        let part = imageops::crop_imm(&picture, x.into(), y.into(), width.into(), height.into());
        let mut alone = detect(&model, &part.to_image(), &roomy()).boxes;
        for Detection { rect, .. } in &mut alone {
            assert!(
                rect.width.min(rect.height) > 0
                    && rect.x + rect.width <= width
                    && rect.y + rect.height <= height
            );
            (rect.x, rect.y) = (rect.x + x, rect.y + y);
        }
        assert_eq!(found, alone);
        for (at, a) in found.iter().enumerate() {
            for b in &found[..at] {
                let side = |a: u16, c: u16, b: u16, d: u16| {
                    f32::from((a + c).min(b + d).saturating_sub(a.max(b) + 2))
                };
                let (p, q) = (a.rect, b.rect);
                let shared = side(p.x, p.width, q.x, q.width) * side(p.y, p.height, q.y, q.height);
                let covered =
                    f32::from((p.width + 1) * (p.height + 1) + (q.width + 1) * (q.height + 1))
                        - shared;
                assert!(a.score <= b.score && (a.class != b.class || shared <= 0.4 * covered));
            }
        }
        let least = found
            .get(found.len() / 2)
            .map_or(Score::ZERO, |middle| middle.score);
        options.threshold = Some(least);
        let kept = found.partition_point(|it| it.score >= least);
        assert_eq!(detect(&model, &picture, &options).boxes, found[..kept]);
        options.max_boxes = 1;
        let crowded = detect(&model, &picture, &options);
        assert!(crowded.boxes.len() <= 1 && (kept < 9 || crowded.dropped));
        boxes += found.len();
    }
    assert!(boxes > 300, "{boxes}");
}

#[test]
fn slices_give_the_same_boxes_in_exactly_the_scratch_that_is_asked_for() {
    let random = &mut Random::new(1, "slices", 0);
    for seed in 0..20 {
        let (trained, picture) = (paced(seed, [1, 3][seed % 2], usual()), picture(random));
        let (model, frame) = (trained.model(), &frame(&picture));
        let need = Detector::scratch_size(&model, frame.size(), &all()).unwrap();
        let mut scratch = vec![0xA5; need + 1];
        let short = Detector::new(&model, frame.size(), &all(), &mut scratch[2..]).err();
        assert!(matches!(short, Some(Error::Scratch { .. })));
        let mut detector = Detector::new(&model, frame.size(), &all(), &mut scratch[1..]).unwrap();
        assert!(detector.advance(frame, 1).unwrap().is_none());
        detector.restart();
        for effort in [1, 3000] {
            let found = loop {
                if let Some(found) = detector.advance(frame, effort).unwrap() {
                    break Vec::from_iter(found.iter());
                }
            };
            assert_eq!(found, detect(&trained, &picture, &all()).boxes);
        }
    }
}

#[test]
fn scratch_grows_with_the_width_alone() {
    let model = paced(0, 3, usual());
    let bytes = |size| Detector::scratch_size(&model.model(), size, &all()).unwrap();
    assert_eq!(bytes((160, 120)), bytes((160, 8191)));
    assert!((bytes((160, 120))..2 * bytes((160, 120))).contains(&bytes((320, 120))));
}

#[test]
fn a_damaged_detector_is_refused_or_runs_within_its_scratch() {
    let (random, mut loaded) = (&mut Random::new(1, "damage", 0), 0);
    let (sound, picture) = (paced(3, 1, usual()), noise(37, 21, random));
    for _ in 0..1500 {
        let mut bytes = sound.bytes().to_vec();
        // The layers' records are at the start, and the detector's own section is at the end.
        let at = [16 + random.below(760), bytes.len() - 1 - random.below(50)][random.below(2)];
        bytes[at] = [0, 1, 2, 4, 8, 12, random.bits() as u8][random.below(7)];
        write::seal(&mut bytes);
        let Ok(model) = Model::load(&bytes) else {
            continue;
        };
        let scratch = &mut vec![0; Detector::scratch_size(&model, (37, 21), &all()).unwrap()];
        Detector::new(&model, (37, 21), &all(), scratch)
            .unwrap()
            .detect(&frame(&picture))
            .unwrap();
        loaded += 1;
    }
    assert!((300..1200).contains(&loaded), "{loaded}");
}

#[test]
fn a_colour_detector_sees_the_same_colours_in_a_file_a_video_and_a_device() {
    let (shell, random) = (shell!(), &mut Random::new(1, "colours", 0));
    let model = paced(
        2,
        3,
        Settings {
            size: [40, 32],
            ..usual()
        },
    );
    shell.write("m.tvm", model.bytes());
    // Two tints of the full range, each over squares of four pixels, and their colours by BT.601.
    let tints = [([128, 178], [70, -36, 0]), ([88, 128], [0, 14, -71])];
    let squares = Vec::from_iter((0..24 * 15).map(|_| tints[random.below(2)]));
    let greys = Vec::from_iter((0..48 * 30).map(|_| 80 + random.below(90) as u8));
    let photo = image::RgbImage::from_fn(48, 30, |x, y| {
        let (grey, (_, more)) = (
            greys[(y * 48 + x) as usize],
            squares[(y / 2 * 24 + x / 2) as usize],
        );
        more.map(|more| grey.wrapping_add_signed(more)).into()
    });
    photo.save(shell.path("colour.png")).unwrap();
    imageops::grayscale(&photo)
        .save(shell.path("grey.png"))
        .unwrap();
    let [u, v] = [0, 1].map(|plane| Vec::from_iter(squares.iter().map(|it| it.0[plane])));
    let header = b"YUV4MPEG2 W48 H30 F5:1 C420jpeg XCOLORRANGE=FULL\nFRAME\n".to_vec();
    shell.write("colour.y4m", [header, greys, u, v].concat());
    let boxes = |input: &str| {
        let printed = shell.ok(&format!("detect m.tvm --all {input}"));
        Vec::from_iter(
            printed
                .lines()
                .skip(1)
                .map(|line| Vec::from_iter(line.split(',').skip(1).take(5)).join(",")),
        )
    };
    let expected = boxes("colour.png");
    assert!(!expected.is_empty() && expected != boxes("grey.png"));
    for input in ["colour.y4m", "colour.png --device qemu:m4"] {
        assert_eq!(boxes(input), expected, "{input}");
    }
    let cost = shell
        .json("bench m.tvm colour.png --device qemu:m4")
        .to_string();
    assert!(
        cost.contains("layer 5, enlarge") && cost.contains("merging"),
        "{cost}"
    );
    assert!(
        shell
            .ok("inspect m.tvm")
            .contains("a colour frame, stretched to 40x32")
    );
}

#[test]
fn a_frame_is_called_crowded_only_if_boxes_of_the_threshold_may_be_lost() {
    let (shell, frozen) = (shell!(), tinyvote_tests::root().join("tests/frozen"));
    for (from, to) in [
        ("v1-added/single-shot.tvm", "m.tvm"),
        ("v1/scene.png", "scene.png"),
    ] {
        std::fs::copy(frozen.join(from), shell.path(to)).unwrap();
    }
    // Three boxes reach the model's threshold, and many more do not.
    for (options, is_crowded) in [
        ("--max-boxes 2", true),
        ("--max-boxes 2 --all", true),
        ("--max-boxes 5 --all", false),
        ("--max-boxes 5 --threshold -20", true),
    ] {
        let notes = shell.notes(&format!("detect m.tvm scene.png {options}"));
        assert_eq!(notes.contains("is crowded"), is_crowded, "{options}");
    }
}
