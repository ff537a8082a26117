//! The scanner on the PC.

use super::pictures::{
    self, FACE_SCRATCH, all, astronaut, detect, face, face_fast, frame, judged, tilted,
};
use super::{odd_cascades, reference};
use image::{GrayImage, Luma};
use tinyvote::Trained;
use tinyvote::model::Found;
use tinyvote::testing::Random;
use tinyvote_firmware::scan::{Detector, Options, Rect};
use tinyvote_firmware::trainer::{first_window, observe};
use tinyvote_firmware::{Classifier, Error, Model, scratch_size, self_test};
use tinyvote_format::layout::cascade::{Settings, Source};
use tinyvote_format::layout::header::tag;
use tinyvote_format::write;

/// Compares with the reference, and returns the number of boxes.
#[track_caller]
fn compare(model: &Trained, picture: &GrayImage, options: &Options, case: usize) -> usize {
    let found = detect(model, picture, options);
    let numbers = found.boxes.iter().map(|found| {
        let Rect {
            x,
            y,
            width,
            height,
        } = found.rect;
        [
            x.into(),
            y.into(),
            width.into(),
            height.into(),
            found.score.to_bits().into(),
            found.class.0.into(),
        ]
    });
    assert_eq!(
        (numbers.collect(), found.dropped),
        reference::detect(model, picture, options),
        "case {case}"
    );
    found.boxes.len()
}

#[test]
fn odd_cascades_give_the_boxes_of_the_reference() {
    let [mut plain, mut judged] = [0, 0];
    for seed in 0..300 {
        let (model, picture, options) = odd_cascades::case(seed);
        let count = if model.model().judge().is_some() {
            &mut judged
        } else {
            &mut plain
        };
        *count += usize::from(compare(&model, &picture, &options, seed) > 0);
    }
    assert!(plain > 90 && judged > 25, "{plain} and {judged}");
}

#[test]
fn trained_cascades_give_the_boxes_of_the_reference() {
    let pictures = [
        astronaut(200, (160, 120)),
        astronaut(150, (96, 96)),
        pictures::crowd(),
    ];
    for (case, picture) in pictures.iter().enumerate() {
        assert!(compare(&judged(), picture, &all(), case) > 0);
        assert!(compare(&face_fast(), picture, &all(), case) > 0);
    }
    assert!(compare(&judged(), &pictures::rolled(35.0), &tilted(), 3) > 0);
}

#[test]
fn a_rolled_head_is_found_unasked_and_a_tilt_that_was_not_learnt_is_refused() {
    let mut options = Options::default();
    for degrees in [-40.0, -25.0, 0.0, 25.0, 35.0] {
        let found = detect(&face(), &pictures::rolled(degrees), &options);
        let [found] = found.boxes[..] else {
            panic!("{degrees}: {found:?}");
        };
        let Rect {
            x,
            y,
            width,
            height,
        } = found.rect;
        assert!(
            (x + width / 2).abs_diff(48) < 6 && (y + height / 2).abs_diff(48) < 6,
            "{degrees}"
        );
    }
    let size = |model: Trained, options| Detector::scratch_size(&model.model(), (96, 96), &options);
    options.tilt = 45;
    assert!(size(face(), options).is_ok());
    assert_eq!(size(judged(), options), Err(Error::Tilt { most: 30 }));
    assert_eq!(size(face_fast(), options), Err(Error::Tilt { most: 15 }));
    options.tilt = 46;
    assert_eq!(size(face(), options), Err(Error::Tilt { most: 45 }));
}

#[test]
fn the_face_is_found_at_every_size() {
    for side in (105..700).step_by(31) {
        let found = detect(
            &face(),
            &astronaut(side, (side * 3 / 4, side / 2)),
            &Options::default(),
        );
        let [found] = found.boxes[..] else {
            panic!("{side}: {found:?}");
        };
        let share =
            |start: u16, size: u16| (f32::from(start) + f32::from(size) / 2.0) / side as f32;
        let centre = (
            share(found.rect.x, found.rect.width),
            share(found.rect.y, found.rect.height),
        );
        assert!(
            (centre.0 - 0.44).abs() < 0.03 && (centre.1 - 0.23).abs() < 0.03,
            "{side}: {centre:?}"
        );
    }
}

#[test]
fn black_white_noise_and_gradients_give_no_box() {
    let plain =
        |grey: fn(u32, u32) -> u32| GrayImage::from_fn(160, 120, |x, y| Luma([grey(x, y) as u8]));
    let mut pictures = [
        |_, _| 0,
        |_, _| 255,
        |x, _| x,
        |_, y| 2 * y,
        |x, y| 255 - (x + y) * 9 / 10,
    ]
    .map(plain)
    .to_vec();
    pictures
        .extend((0..20).map(|seed| pictures::noise(160, 120, &mut Random::new(1, "noise", seed))));
    for (index, picture) in pictures.iter().enumerate() {
        for model in [face(), face_fast()] {
            assert_eq!(
                detect(&model, picture, &Options::default()),
                Found::default(),
                "picture {index}"
            );
        }
    }
}

#[test]
fn slices_of_any_size_give_the_same_boxes_from_any_scratch() {
    let cases = (0..30)
        .map(odd_cascades::case)
        .chain([face(), judged()].map(|model| (model, pictures::crowd(), all())));
    for (seed, (trained, picture, options)) in cases.enumerate() {
        let (model, frame, expected) = (
            trained.model(),
            frame(&picture),
            detect(&trained, &picture, &options),
        );
        let need = Detector::scratch_size(&model, frame.size(), &options).unwrap();
        let mut scratch =
            pictures::noise(need as u32 + 3, 1, &mut Random::new(1, "dirt", seed)).into_raw();
        let scratch = &mut scratch[seed % 4..][..need];
        let short = Detector::new(&model, frame.size(), &options, &mut scratch[1..]).err();
        assert_eq!(
            short,
            Some(Error::Scratch {
                have: need as u32 - 1,
                need: need as u32
            })
        );
        let mut detector = Detector::new(&model, frame.size(), &options, scratch).unwrap();
        for effort in [0, 5000, 300_000] {
            detector.advance(&frame, 20_000).unwrap();
            detector.restart();
            let found = loop {
                if let Some(found) = detector.advance(&frame, effort).unwrap() {
                    break Found::from(found);
                }
            };
            assert_eq!(found, expected, "case {seed}, slices of {effort}");
        }
    }
}

#[test]
fn a_slice_stays_near_its_share_of_the_effort() {
    let (trained, picture, scratch) = (face(), astronaut(200, (160, 120)), &mut [0; FACE_SCRATCH]);
    let mut detector =
        Detector::new(&trained.model(), (160, 120), &Options::default(), scratch).unwrap();
    let slices = (1..)
        .find(|_| {
            detector
                .advance(&frame(&picture), 50_000)
                .unwrap()
                .is_some()
        })
        .unwrap();
    assert!((50..200).contains(&slices), "{slices}");
}

#[test]
fn a_crowded_frame_keeps_the_best_and_says_so() {
    let mut options = Options::default();
    options.max_boxes = 40;
    let roomy = detect(&face_fast(), &pictures::crowd(), &options);
    assert_eq!((roomy.boxes.len(), roomy.dropped), (20, false));
    options.max_boxes = 16;
    let crowded = detect(&face_fast(), &pictures::crowd(), &options);
    assert_eq!(
        (&crowded.boxes[..], crowded.dropped),
        (&roomy.boxes[..16], true)
    );
}

#[test]
fn sizes_and_regions_limit_the_scan() {
    let picture = astronaut(200, (160, 120));
    let count = |change: &dyn Fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        detect(&face(), &picture, &options).boxes.len()
    };
    let region = |x| {
        Some(Rect {
            x,
            y: 10,
            width: 60,
            height: 80,
        })
    };
    assert_eq!(
        count(&|options| (options.min_width, options.max_width) = (25, 36)),
        1
    );
    assert_eq!(count(&|options| options.min_width = 60), 0);
    assert_eq!(count(&|options| options.max_width = 15), 0);
    assert_eq!(count(&|options| options.region = region(60)), 1);
    assert_eq!(count(&|options| options.region = region(0)), 0);
}

#[test]
fn calls_that_do_not_suit_the_detector_are_refused() {
    let (trained, scratch) = (face(), &mut [0; FACE_SCRATCH]);
    let model = trained.model();
    let changes: [fn(&mut Options); 4] = [
        |options| options.max_boxes = 0,
        |options| (options.min_width, options.max_width) = (31, 30),
        |options| options.region = Some(Rect::default()),
        |options| {
            options.region = Some(Rect {
                x: u16::MAX,
                y: 0,
                width: 20,
                height: 20,
            })
        },
    ];
    for change in changes {
        let mut options = Options::default();
        change(&mut options);
        assert_eq!(
            Detector::new(&model, (160, 120), &options, scratch).err(),
            Some(Error::Options)
        );
    }
    assert_eq!(
        Detector::scratch_size(&model, (8192, 9), &all()),
        Err(Error::Layout)
    );
    assert_eq!(
        Classifier::new(&model, scratch).err(),
        Some(Error::WrongModel)
    );
    let mut detector = Detector::new(&model, (160, 120), &all(), scratch).unwrap();
    let turned = detector.detect(&frame(&GrayImage::new(120, 160))).err();
    assert_eq!(
        turned,
        Some(Error::FrameSize {
            width: 160,
            height: 120
        })
    );
}

#[test]
fn a_training_window_is_the_scanners_window() {
    let (settings, picture) = (
        face_fast().model().cascade().unwrap().settings,
        astronaut(150, (150, 150)),
    );
    for (step, octave) in [(0, 0), (0, 1), (67, 0), (150, 1)] {
        let mut trained = Vec::new();
        first_window(
            &settings,
            &frame(&picture),
            (step, octave),
            &mut [0; 45_000],
            |pixels| trained.push(pixels.to_vec()),
        );

        let abstain = write::Vote::default().to_bytes(settings.shape(Source::Window, 0));
        let lenient = Settings {
            flat: 1,
            revisit: 1,
            ..settings
        };
        let model = odd_cascades::sections(lenient, &[step], &[(Source::Window, 0, abstain)])
            .finish()
            .unwrap();
        let mut options = Options::default();
        options.min_width = (15 * (256 + u16::from(step))) << octave >> 8;
        let (scratch, mut scanned) = (&mut [0; 20_000], None);
        let mut detector = Detector::new(&model.model(), (150, 150), &options, scratch).unwrap();
        observe(&mut detector, &frame(&picture), &mut |visit| {
            scanned.get_or_insert_with(|| {
                visit
                    .pixels
                    .map(|(window, half)| vec![window.to_vec(), half.to_vec()])
            });
        })
        .unwrap();
        assert_eq!((trained[0].len(), scanned.flatten()), (300, Some(trained)));
    }
}

#[test]
fn a_cascade_past_a_limit_is_refused() {
    let good = Settings {
        width: 32,
        height: 32,
        flat: 1,
        ..Settings::default()
    };
    let loads = |settings: Settings, steps: usize, sources: &[Source]| {
        let stage = |&source: &Source| {
            (
                source,
                0,
                write::Vote::default().to_bytes(good.shape(source, 1)),
            )
        };
        odd_cascades::sections(
            settings,
            &vec![0; steps],
            &Vec::from_iter(sources.iter().map(stage)),
        )
        .finish()
        .is_ok()
    };
    let one = &[Source::Half];
    assert!(loads(good, 8, &[Source::Half; 8]));
    assert!(
        !loads(good, 8, &[Source::Half; 9])
            && !loads(good, 8, &[])
            && !loads(good, 8, &[Source::Scores])
    );
    assert!(!loads(good, 9, one) && !loads(good, 0, one));
    for (width, height, flat) in [(33, 32, 1), (5, 32, 1), (6, 65, 1), (32, 32, 0)] {
        assert!(!loads(
            Settings {
                width,
                height,
                flat,
                ..good
            },
            1,
            one
        ));
    }
    let with_image = odd_cascades::sections(
        good,
        &[0],
        &[(
            Source::Half,
            0,
            write::Vote::default().to_bytes(good.shape(Source::Half, 0)),
        )],
    );
    assert!(with_image.with(tag::IMAGE, vec![1, 1]).finish().is_err());
}

#[test]
fn a_changed_cascade_is_refused_or_runs_without_a_panic() {
    let (mut ran, mut caught) = (0, 0);
    for seed in 0..40 {
        let (trained, picture, options) = odd_cascades::case(seed);
        let random = &mut Random::new(1, "change", seed);
        for _ in 0..25 {
            let mut bytes = trained.bytes().to_vec();
            let judge = trained.model().judge().filter(|_| random.below(2) == 0);
            let start = judge.map_or(16, |judge| {
                judge.layers.as_ptr().addr() - trained.bytes().as_ptr().addr() - 12
            });
            let at = start + random.below(80.min(bytes.len() - start));
            bytes[at] = random.bits() as u8;
            write::seal(&mut bytes);
            if let Ok(changed) = Trained::from_bytes(bytes) {
                let model: Model = changed.model();
                caught +=
                    usize::from(self_test(&model, &mut vec![0; scratch_size(&model)]).is_err());
                detect(&changed, &picture, &options);
                ran += 1;
            }
        }
    }
    assert!(
        ran > 200 && caught > 50,
        "{ran} ran, {caught} failed their self-test"
    );
}

#[test]
fn no_real_empty_scene_gives_a_box() {
    let backgrounds = pictures::backgrounds();
    assert!(backgrounds.len() >= 40);
    for model in [face(), face_fast()] {
        for (index, picture) in backgrounds.iter().enumerate() {
            assert_eq!(
                detect(&model, picture, &Options::default()),
                Found::default(),
                "picture {index}"
            );
        }
    }
}
