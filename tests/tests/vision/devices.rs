//! Detectors on the simulator and the emulated cores.

use super::odd_cascades;
use super::pictures::{
    self, FACE_SCRATCH, all, astronaut, detect, face, face_fast, judged, layout, rolled, tilted,
};
use image::GrayImage;
use tinyvote::Trained;
use tinyvote::deliver::{self, Connection, Step};
use tinyvote_firmware::scan::{Detector, Options};

const DEVICES: [&str; 5] = ["sim", "qemu:m0", "qemu:m4", "qemu:rv32", "qemu:m55"];
/// The limits of skipping a still frame on each.
const STILL: [u32; 5] = [0, 145_000, 90_000, 80_000, 90_000];

fn open(name: &str, ram: Option<u32>) -> Connection {
    let mut options = deliver::Options::default();
    options.ram = ram;
    Connection::open(&tinyvote::deliver::Target::named(name).unwrap(), &options).unwrap()
}

/// Checks the device's boxes against the PC's, and returns their number and the instructions.
#[track_caller]
fn compare(
    device: &mut Connection,
    model: &Trained,
    picture: &GrayImage,
    options: &Options,
) -> (usize, u32) {
    let there = device
        .detect(&model.model(), picture, layout(picture), options)
        .unwrap();
    let here = detect(model, picture, options);
    assert_eq!((&there.boxes, there.dropped), (&here.boxes, here.dropped));
    (here.boxes.len(), there.instructions.unwrap_or(0))
}

#[test]
fn odd_cascades_give_the_same_boxes_on_every_core() {
    for (name, mut device) in crate::checked::devices() {
        let mut boxes = 0;
        for (model, picture, options) in (0..45).map(odd_cascades::case) {
            device.flash(&model, &Default::default(), &()).unwrap();
            boxes += compare(&mut device, &model, &picture, &options).0;
        }
        assert!(boxes > 30, "{name}: {boxes}");
    }
}

/// The limits guard against a slower scanner, in cycles on the M0+ and M4 and else in instructions.
/// `docs/face-model.md` has the benchmark's figures.
fn same_boxes_within(face: &Trained, in_crowd: usize, limits: [u32; 5]) {
    let backgrounds = pictures::backgrounds();
    let frames = [
        &astronaut(200, (160, 120)),
        &backgrounds[0],
        &backgrounds[20],
        &backgrounds[40],
    ];
    for ((name, limit), still_limit) in DEVICES.into_iter().zip(limits).zip(STILL) {
        let mut device = open(name, None);
        device.flash(face, &Default::default(), &()).unwrap();
        let mean = frames
            .map(|picture| compare(&mut device, face, picture, &all()).1)
            .iter()
            .sum::<u32>()
            / 4;
        let priced = device.price(&face.model()).unwrap();
        let mean = priced.map_or(mean, |it| it.scaled(Step::Answer, mean.into()) as u32);
        eprintln!("{name}: {mean} a frame");
        assert!(mean <= limit, "{name}: {mean}");
        assert_eq!(
            compare(&mut device, face, &pictures::crowd(), &all()).0,
            in_crowd
        );
        if name != "sim" {
            let still = device.bench_still(&face.model(), frames[0], layout(frames[0]));
            let still = still.unwrap();
            eprintln!("{name}: {still} instructions a still frame");
            assert!(still <= still_limit, "{name}: {still}");
        }
    }
}

#[test]
fn the_face_model_gives_the_same_boxes_on_every_core_within_its_budget() {
    same_boxes_within(
        &face(),
        12,
        [0, 53_500_000, 15_000_000, 31_500_000, 4_500_000],
    );
}

#[test]
fn a_cascade_with_a_judge_gives_the_same_boxes_on_every_core_within_its_budget() {
    same_boxes_within(
        &judged(),
        11,
        [0, 115_000_000, 49_000_000, 78_000_000, 20_600_000],
    );
}

#[test]
fn the_fast_face_model_gives_the_same_boxes_on_every_core_within_its_budget() {
    same_boxes_within(
        &face_fast(),
        12,
        [0, 8_800_000, 4_300_000, 7_650_000, 1_570_000],
    );
}

#[test]
fn a_cascade_is_written_with_its_weights_on_a_word() {
    let face = face_fast();
    let (model, cascade) = (face.model(), face.model().cascade().unwrap());
    for (index, stage) in cascade.stages().enumerate().skip(1) {
        let vote = stage.vote(cascade.settings.shape(stage.source, index));
        let weights = vote.unwrap().layers().next().unwrap().weights;
        assert_eq!(
            (weights.as_ptr().addr() - model.bytes().as_ptr().addr()) % 4,
            0
        );
    }
    let sections = tinyvote::testing::Sections::of(&face).unwrap();
    assert_eq!(sections.finish().unwrap(), face);
}

#[test]
fn the_face_model_and_a_judge_break_no_invariant_on_any_core() {
    for (_, mut device) in crate::checked::devices() {
        for (model, in_crowd) in &[(face(), 12), (judged(), 11)] {
            device.flash(model, &Default::default(), &()).unwrap();
            assert_eq!(
                compare(&mut device, model, &pictures::crowd(), &all()).0,
                *in_crowd
            );
            assert!(compare(&mut device, model, &rolled(30.0), &tilted()).0 > 0);
        }
    }
}

#[test]
fn a_96x96_frame_is_scanned_within_the_microbits_16_kib() {
    let (face, mut device) = (face_fast(), open("qemu:m0", Some(16 << 10)));
    device.flash(&face, &Default::default(), &()).unwrap();
    assert_eq!(
        compare(
            &mut device,
            &face,
            &astronaut(150, (96, 96)),
            &Options::default()
        )
        .0,
        1
    );
}

#[test]
fn the_face_models_fit_their_flash_and_scratch() {
    for (face, bytes, most) in [
        (face(), 52 << 10, FACE_SCRATCH),
        (face_fast(), 48_000, 12 << 10),
        (judged(), 48_000, 12 << 10),
    ] {
        assert!(face.bytes().len() <= bytes);
        let scratch = Detector::scratch_size(&face.model(), (160, 120), &Options::default());
        assert!(scratch.unwrap() <= most);
    }
}
