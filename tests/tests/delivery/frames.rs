//! Frames over the link, and the stack that each kind of work takes.

use super::{emulators::open, models};
use image::{GrayImage, imageops};
use tinyvote::deliver::{Connection, Core};
use tinyvote::{Trained, samples};
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Detector, Frame, Layout, Options, PixelFormat, Rect, Turn};
use tinyvote_tests::root;

/// The astronaut's head and shoulders.
fn portrait() -> GrayImage {
    let photo = image::load_from_memory(samples::PHOTO)
        .unwrap()
        .into_luma8();
    let small = imageops::resize(&photo, 192, 192, imageops::Triangle);
    imageops::crop_imm(&small, 36, 0, 96, 96).to_image()
}

#[test]
fn every_part_of_a_layout_and_of_the_options_reaches_the_device() {
    let (face, mut pixels) = (Trained::load("face").unwrap(), Vec::new());
    for row in imageops::rotate270(&portrait()).rows() {
        pixels.extend(row.flat_map(|grey| [128, grey[0]]).chain([0; 6]));
    }
    let mut layout = Layout::new(96, 96, PixelFormat::Uyvy);
    (layout.stride, layout.turn, layout.mirror) = (198, Turn::Quarter, true);
    let mut options = Options::default();
    (options.min_width, options.max_width, options.max_boxes) = (20, 60, 3);
    options.threshold = Some(Score::MIN);
    options.region = Some(Rect {
        x: 3,
        y: 1,
        width: 90,
        height: 88,
    });

    let (model, mut scratch) = (face.model(), vec![0; 1 << 16]);
    let mut detector = Detector::new(&model, (96, 96), &options, &mut scratch).unwrap();
    let expected = detector
        .detect(&Frame::new(&pixels, layout).unwrap())
        .unwrap();
    assert!(!expected.is_empty());

    let sim = Connection::open(
        &tinyvote::deliver::Target::named("sim").unwrap(),
        &Default::default(),
    )
    .unwrap();
    for (mut device, counts) in [(sim, false), (open(Core::M4, None), true)] {
        device.flash(&face, &Default::default(), &()).unwrap();
        let detected = device.detect(&model, &pixels, layout, &options).unwrap();
        assert_eq!(detected.boxes, Vec::from_iter(expected.iter()));
        assert_eq!(detected.dropped, expected.dropped());
        assert_eq!(detected.instructions.is_some(), counts);
        let still = device.bench_still(&model, &pixels, layout).ok();
        assert_eq!(still.is_some(), counts);
        assert!(still.map(|count| 2 * count) <= detected.instructions);
        let rows = device.classify_rows(&model, [[]]).unwrap_err();
        assert!(format!("{rows:#}").contains("not of the kind"), "{rows:#}");
    }
}

/// `docs/updates.md` has the figures that this prints, and the bound.
#[test]
fn peak_stack_stays_within_the_documented_bound() {
    let (table, face) = (models::network(0, 300, 8), Trained::load("face").unwrap());
    let layout = Layout::new(96, 96, PixelFormat::Grey);
    for &core in Core::ALL {
        let mut device = open(core, None);
        let peak =
            |device: &mut Connection| device.info().unwrap().status.peak_stack_bytes.unwrap();
        let idle = peak(&mut device);
        device.flash(&table, &Default::default(), &()).unwrap();
        device
            .classify_rows(&table.model(), models::rows(&table, 3))
            .unwrap();
        let with_table = peak(&mut device);
        device.flash(&face, &Default::default(), &()).unwrap();
        let options = Options::default();
        device
            .detect(&face.model(), &portrait(), layout, &options)
            .unwrap();
        let with_face = peak(&mut device);
        eprintln!("{core:?}: idle {idle}, table {with_table}, detector {with_face}");
        assert!(idle < with_table && with_table <= with_face && with_face <= 3100);
        let mut device = open(core, None);
        let sound = Trained::load(root().join("tests/frozen/v1-added/signal-cnn.tvm")).unwrap();
        device.flash(&sound, &Default::default(), &()).unwrap();
        let with_sound = peak(&mut device);
        eprintln!("{core:?}: convolutions on a signal {with_sound}");
        assert!(with_sound <= 3100);
        for name in ["single-shot", "judged"] {
            let mut device = open(core, None);
            let model =
                Trained::load(root().join(format!("tests/frozen/v1-added/{name}.tvm"))).unwrap();
            device.flash(&model, &Default::default(), &()).unwrap();
            let flashed = peak(&mut device);
            device
                .detect(&model.model(), &portrait(), layout, &options)
                .unwrap();
            let scanned = peak(&mut device);
            eprintln!("{core:?}: {name}.tvm {flashed}, and its scan {scanned}");
            assert!(scanned <= 3100);
        }
    }
}
