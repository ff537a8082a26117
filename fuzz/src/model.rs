//! The model file: whatever loads must run. The last bytes of the input also choose the frame.

use std::hint::black_box;
use tinyvote_firmware::events::{Event, Events};
use tinyvote_firmware::scan::{Detector, Frame, Layout, Options, PixelFormat};
use tinyvote_firmware::{
    Classifier, Error, Kind, Model, Reading, Score, probability, scratch_size, self_test,
};
use tinyvote_format::{Body, write};

/// Loads `input` and does everything that firmware can do with a model: at an odd address, and on a
/// word, where an index of the rules is used.
pub fn run(input: &[u8]) {
    let _ = Model::load(input);
    run_at(1, input);
    run_at(4, input);
}

fn run_at(offset: usize, input: &[u8]) {
    let mut shifted = [&[0; 4][..offset], input].concat();
    write::seal(&mut shifted[offset..]);
    let Ok(model) = Model::load(&shifted[offset..]) else {
        return;
    };
    black_box((model.fingerprint(), model.label(), model.provenance()));
    assert_eq!(model.columns().count(), model.column_count());

    // A trunk may be sound and still take minutes.
    if let Body::Classifier(front_end) = model.body()
        && let Some(trunk) = front_end.trunk()
        && (trunk.memory > 1 << 20
            || trunk
                .layers()
                .any(|layer| layer.multiplications() > 200_000))
    {
        return;
    }
    if matches!(model.kind(), Kind::Signal { window: 2000.., .. }) {
        return;
    }
    let scratch = &mut vec![0xA5; 1 + scratch_size(&model)][1..];
    let tested = self_test(&model, scratch);
    assert!(matches!(tested, Ok(()) | Err(Error::SelfTest { .. })));

    let noise = || input.iter().rev().copied().cycle();
    let [width, height] = [0, 1].map(|at| 1 + u16::from(noise().nth(at).unwrap() % 40));
    let pixels: Vec<u8> = noise().take((width * height).into()).collect();
    let frame = Frame::new(&pixels, Layout::new(width, height, PixelFormat::Grey)).unwrap();
    match model.body() {
        Body::Detector(_) => scan(&model, &frame),
        Body::Classifier(_) => classify(&model, scratch, &frame, noise()),
    }
}

fn classify(model: &Model, scratch: &mut [u8], frame: &Frame, mut noise: impl Iterator<Item = u8>) {
    let mut classifier = Classifier::new(model, scratch).unwrap();
    if let Kind::Signal {
        channels,
        window,
        hop,
    } = model.kind()
    {
        let mut sample = || {
            Vec::from_iter(
                (0..channels).map(|_| i32::from_le_bytes([(); 4].map(|()| noise.next().unwrap()))),
            )
        };
        let pushes = (0..u32::from(window) + u32::from(hop))
            .filter_map(|_| classifier.push(&sample()).unwrap());
        return assert_eq!(pushes.count(), 2);
    }
    if model.regions().next().is_some() {
        for region in model.regions() {
            let fits =
                region.lies_in(frame.size()) && region.frame().is_none_or(|it| it == frame.size());
            assert_eq!(classifier.classify_region(frame, &region).is_ok(), fits);
        }
        return assert!(classifier.classify_frame(frame).is_err());
    }
    if let Kind::Trunk { takes_frames, .. } = model.kind() {
        assert_eq!(classifier.classify_frame(frame).is_ok(), takes_frames);
        return assert_eq!(classifier.outputs().len(), model.output_count());
    }
    for _ in 0..4 {
        let row = model.columns().map(|column| {
            let word = [(); 4].map(|()| noise.next().unwrap());
            match column.categories {
                _ if word[0] % 8 == 0 => Reading::Missing,
                Some(_) => Reading::Category((word[1] % 8).into()),
                None => Reading::Number(f32::from_le_bytes(word)),
            }
        });
        let decision = classifier.classify(&row.collect::<Vec<_>>()).unwrap();
        assert!(model.class_name(decision.class).is_some());
        assert!((0.0..=1.0).contains(&probability(decision.score)));
        assert_eq!(classifier.decide_traced(|_| {}), decision);
        assert!([0, model.column_count()].contains(&classifier.outside().count()));
    }
    let takes_frames = model.kind() != Kind::Table;
    assert_eq!(classifier.classify_frame(frame).is_ok(), takes_frames);
}

/// Boxes lie in the frame, and a scan in slices finds those of a scan in one go.
fn scan(model: &Model, frame: &Frame) {
    let mut options = Options::default();
    options.threshold = Some(Score::MIN);
    options.tilt = model.tilted().map_or(0, |(degrees, _)| degrees);
    let size = frame.size();
    let mut scratch = vec![0xA5; 1 + Detector::scratch_size(model, size, &options).unwrap()];
    let mut detector = Detector::new(model, size, &options, &mut scratch[1..]).unwrap();
    let whole: Vec<_> = detector.detect(frame).unwrap().iter().collect();
    for rect in whole.iter().map(|found| found.rect) {
        assert!(rect.x + rect.width <= size.0 && rect.y + rect.height <= size.1);
    }
    let sliced: Vec<_> = loop {
        if let Some(boxes) = detector.advance(frame, 500).unwrap() {
            break boxes.iter().collect();
        }
    };
    assert_eq!(sliced, whole);

    // Its settings for events may be malformed, or for another frame.
    if let Ok(mut events) = Events::new(model)
        && let Ok(size) = Events::scratch_size(model, size, &options)
    {
        for elapsed_ms in [100, 0, u32::MAX] {
            let each = &mut |event: Event| event.record(model, None).write_line(&mut |_| {});
            (events.watch(
                model,
                frame,
                &options,
                &mut vec![0xA5; size],
                elapsed_ms,
                each,
            ))
            .unwrap();
        }
    }
}
