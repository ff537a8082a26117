//! Real frames, and what the PC makes of them.

use image::imageops::FilterType;
use tinyvote::{Trained, testing::Sections};
use tinyvote_firmware::scan::{Detection, Detector, Frame, Layout, Options, PixelFormat};
use tinyvote_firmware::scan::{Presence, PresenceOptions, PresenceState};
use tinyvote_firmware::{Classifier, Decision};
use tinyvote_format::layout::columns::FEATURE;
use tinyvote_format::layout::{header::tag, networks::Activation, vote::Shape};
use tinyvote_format::write::{self, Layer, Neuron, Vote};
use tinyvote_tests::sample;

pub type Size = (u16, u16);

pub fn face() -> Trained {
    Trained::load("face").unwrap()
}

pub fn view(name: &str, crop: [f32; 4], (width, height): Size) -> Vec<u8> {
    let photo = image::open(sample(name)).unwrap();
    let side = photo.width().min(photo.height()) as f32;
    let [x, y, w, h] = crop.map(|share| (share * side) as u32);
    let part = photo.crop_imm(x, y, w, h);
    let small = part.resize_to_fill(width.into(), height.into(), FilterType::Triangle);
    small.into_luma8().into_raw()
}

pub fn person(size: Size) -> Vec<u8> {
    view("astronaut.jpg", [0.15, 0.0, 0.6, 0.5], size)
}

/// The first of the sample backgrounds that has some contrast and no false box.
pub fn room(size: Size) -> Vec<u8> {
    let photo = |number| {
        view(
            &format!("backgrounds/0{number}.jpg"),
            [0., 0., 1., 1.],
            size,
        )
    };
    let looks_empty = |pixels: &Vec<u8>| {
        let mut presence = Presence::new(PresenceOptions::default()).unwrap();
        presence.look(&frame(pixels, size)) && boxes(pixels, size).is_empty()
    };
    (1..=9).map(photo).find(looks_empty).unwrap()
}

/// Somebody comes and goes.
pub fn visit(size: Size) -> Vec<Vec<u8>> {
    let (room, person) = (room(size), person(size));
    [vec![room.clone(); 4], vec![person; 4], vec![room; 10]].concat()
}

pub fn frame(pixels: &[u8], (width, height): Size) -> Frame<'_> {
    Frame::new(pixels, Layout::new(width, height, PixelFormat::Grey)).unwrap()
}

/// Each pixel is the mean of four.
pub fn halved(pixels: &[u8], (width, _): Size) -> Vec<u8> {
    let width = usize::from(width);
    let mean = |rows: &[u8], x: usize| {
        let sum: u32 = [x, x + 1, x + width, x + width + 1]
            .map(|at| u32::from(rows[at]))
            .iter()
            .sum();
        ((sum + 2) / 4) as u8
    };
    let rows = pixels.chunks(2 * width);
    rows.flat_map(|rows| (0..width).step_by(2).map(move |x| mean(rows, x)))
        .collect()
}

pub fn boxes(pixels: &[u8], size: Size) -> Vec<Detection> {
    boxes_of(&face(), pixels, size)
}

pub fn boxes_of(face: &Trained, pixels: &[u8], size: Size) -> Vec<Detection> {
    let mut scratch = vec![0; 1 << 16];
    let mut detector =
        Detector::new(&face.model(), size, &Options::default(), &mut scratch).unwrap();
    detector
        .detect(&frame(pixels, size))
        .unwrap()
        .iter()
        .collect()
}

/// Boxes as the emulated programs print them.
pub fn words(boxes: &[Detection]) -> String {
    let word = |Detection { rect: r, score, .. }: &Detection| {
        format!(
            " {},{},{},{},{}",
            r.x,
            r.y,
            r.width,
            r.height,
            score.to_bits()
        )
    };
    boxes.iter().map(word).collect()
}

/// For each frame, the state after it and its boxes, if it was scanned.
pub fn watch(
    frames: &[Vec<u8>],
    size: Size,
    options: PresenceOptions,
) -> Vec<(PresenceState, Option<Vec<Detection>>)> {
    let mut presence = Presence::new(options).unwrap();
    let step = |pixels: &Vec<u8>| {
        let found = presence
            .look(&frame(pixels, size))
            .then(|| boxes(pixels, size));
        if let Some(found) = &found {
            presence.scanned(!found.is_empty());
        }
        (presence.state(), found)
    };
    let outcomes: Vec<_> = frames.iter().map(step).collect();
    let mut states: Vec<_> = outcomes.iter().map(|outcome| outcome.0).collect();
    states.dedup();
    use PresenceState::{Absent, Present};
    assert_eq!(
        states,
        [Absent, Present, Absent],
        "the visit must wake and release"
    );
    outcomes
}

/// A model of whole frames: whether the left half is brighter than the right.
pub fn image_model() -> Trained {
    image_model_of(["right", "left"])
}

pub fn image_model_of(classes: [&str; 2]) -> Trained {
    let mut columns = Vec::new();
    (0..2).for_each(|_| write::numeric_column(&mut columns, FEATURE, &[(0.0, 0), (255.0, 254)]));
    let layer = |activation, weights: &[i8]| Layer {
        activation,
        shift: 1,
        neurons: vec![Neuron {
            weights: weights.into(),
            scale: 9,
            bias: 0,
        }],
    };
    let layers = vec![
        layer(Activation::Sigmoid, &[60, -60]),
        layer(Activation::Output, &[50]),
    ];
    let shape = Shape {
        features: 2,
        operands: 4,
        classes: 2,
    };
    let sections = Sections::default()
        .with(tag::NAMES, write::names("side", classes, ["0", "1"]))
        .with(tag::COLUMNS, columns)
        .with(tag::IMAGE, vec![2, 1])
        .with(
            tag::VOTE,
            Vote {
                layers,
                ..Vote::default()
            }
            .to_bytes(shape),
        );
    sections.finish().unwrap()
}

pub fn decide(trained: &Trained, pixels: &[u8], size: Size) -> Decision {
    let mut scratch = [0; 1024];
    let mut classifier = Classifier::new(&trained.model(), &mut scratch).unwrap();
    classifier.classify_frame(&frame(pixels, size)).unwrap()
}
