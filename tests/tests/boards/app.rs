//! The application loop, on simulated parts.

use super::models;
use super::rig::{Report, Rig, SIZE};
use super::scenes::{self, face, person, room};
use crate::vision::regions::with_regions;
use tinyvote::Trained;
use tinyvote_firmware::app::Options;
use tinyvote_firmware::scan::{Detector, Frame, Layout, PixelFormat, PresenceState::*};
use tinyvote_firmware::{ClassId, Classifier};
use tinyvote_format::link::{self, MAX_PACKET, Request};

const RAM: usize = 64 << 10;

fn watching(options: Options) -> Rig {
    let rig = Rig::new(options, RAM);
    rig.connect()
        .flash(&face(), &Default::default(), &())
        .unwrap();
    rig
}

/// Past the settling frames, with the pin high.
fn awake() -> Rig {
    let rig = watching(Options::default());
    assert!(rig.show(&vec![person(SIZE); 6])[5].pin);
    rig
}

fn last(rig: &Rig, frame: Vec<u8>, count: usize) -> Report {
    rig.show(&vec![frame; count]).pop().unwrap()
}

fn info_request(sequence: u32) -> Vec<u8> {
    packet(sequence, Request::Info)
}

fn packet(sequence: u32, request: Request) -> Vec<u8> {
    let mut frame = [0; MAX_PACKET];
    let length = link::encode(sequence, &request, &mut frame).unwrap();
    frame[..length].to_vec()
}

#[test]
fn a_visit_raises_and_releases_the_pin_with_the_hosts_boxes() {
    let (frames, options) = (scenes::visit(SIZE), Options::default());
    let reports = watching(options).show(&frames);
    let expected = scenes::watch(&frames, SIZE, options.presence);
    for (report, (state, boxes)) in reports.iter().zip(expected) {
        assert_eq!((report.state, &report.boxes), (state, &boxes));
        assert_eq!(report.pin, state == Present);
    }
    for pair in reports.windows(2) {
        assert_eq!(pair[1].at_ms - pair[0].at_ms, options.pause_ms);
    }
}

#[test]
fn a_dead_or_covered_camera_drops_the_pin_is_told_from_an_empty_room_and_recovers() {
    let rig = awake();
    for (frame, state) in [
        (vec![], Dead),
        (vec![3; 160 * 120], Covered),
        (room(SIZE), Absent),
    ] {
        let report = last(&rig, frame, 12);
        assert_eq!((report.state, report.pin), (state, false));
        assert!(last(&rig, person(SIZE), 2).pin);
    }
}

#[test]
fn a_snapshot_is_the_cameras_frame_even_for_a_slow_pc() {
    let rig = awake();
    let mut device = rig.connect();
    rig.world().think_ms = 150;
    // Were the camera to run during the download, it would overwrite the frame with the next.
    rig.world().frames = [person(SIZE), room(SIZE)].into();
    let snapshot = device.snapshot().unwrap();
    assert_eq!((snapshot.width, snapshot.height), SIZE);
    assert_eq!(snapshot.pixels, person(SIZE));

    rig.world().frames = [vec![]].into();
    let refusal = format!("{:#}", device.snapshot().unwrap_err());
    assert!(
        refusal.contains("gave no frame: the camera did not finish"),
        "{refusal}"
    );
}

#[test]
fn a_request_is_answered_after_one_slice_of_a_scan() {
    let rig = awake();
    rig.show(&[person(SIZE)]);
    assert!(rig.world().ticks > 10, "a scan has many slices");
    rig.world().chatter = [info_request(1)].into();
    rig.show(&[person(SIZE)]);
    assert!(!rig.world().outgoing.is_empty());
    assert_eq!(rig.world().replied_at_tick, 2);
}

#[test]
fn neither_noise_nor_a_pc_that_keeps_asking_blinds_the_camera() {
    let noise = (0..99).map(|_| b"boot\0\xff\xfe\0".to_vec()).collect();
    for (chatter, captures) in [(noise, 6), ((0..99).map(info_request).collect(), 9)] {
        let rig = watching(Options::default());
        rig.world().chatter = chatter;
        assert!(last(&rig, person(SIZE), 6).pin);
        assert_eq!(rig.world().captures, captures);
    }

    let rig = awake();
    rig.world().think_ms = 20;
    let before = rig.world().captures;
    let mut device = rig.connect();
    (0..100).for_each(|_| drop(device.info().unwrap()));
    assert!(rig.world().captures - before >= 8);
}

#[test]
fn a_scan_that_gave_way_is_not_taken_for_a_still_scene() {
    let mut options = Options::default();
    options.presence.skip_still = 100;
    let rig = watching(options);
    assert_eq!(last(&rig, room(SIZE), 6).event, "Skipped");
    rig.world().chatter = [info_request(1)].into();
    assert!(last(&rig, person(SIZE), 2).pin);
}

#[test]
fn a_model_that_cannot_watch_drops_the_pin_and_a_rollback_resumes() {
    assert_eq!(
        last(&Rig::new(Options::default(), RAM), vec![], 1).event,
        "NoModel"
    );
    let rig = awake();
    rig.connect()
        .flash(&models::small(1), &Default::default(), &())
        .unwrap();
    let report = last(&rig, person(SIZE), 1);
    assert_eq!((&*report.event, report.pin), ("Refused(WrongModel)", false));
    rig.connect().rollback().unwrap();
    assert!(last(&rig, person(SIZE), 5).pin);
}

#[test]
fn a_detector_is_taken_only_if_it_fits_beside_a_frame() {
    let (face, options) = (face(), Options::default());
    let need = 160 * 120 + Detector::scratch_size(&face.model(), SIZE, &options.scan).unwrap();
    let mut device = Rig::new(options, need - 1).connect();
    let refusal = format!(
        "{:#}",
        device.flash(&face, &Default::default(), &()).unwrap_err()
    );
    assert!(
        refusal.contains(&format!("needs {need} bytes")),
        "{refusal}"
    );
    assert_eq!(device.info().unwrap().status.active, None);

    let rig = Rig::new(options, need);
    rig.connect()
        .flash(&face, &Default::default(), &())
        .unwrap();
    assert!(last(&rig, person(SIZE), 6).pin);
}

#[test]
fn a_model_of_whole_frames_wakes_on_the_chosen_class() {
    let (trained, frame) = (scenes::image_model(), person(SIZE));
    let class = scenes::decide(&trained, &frame, SIZE).class;
    for wake_class in [ClassId(0), ClassId(1)] {
        let mut options = Options::default();
        options.wake_class = wake_class;
        let rig = Rig::new(options, RAM);
        rig.connect()
            .flash(&trained, &Default::default(), &())
            .unwrap();
        assert_eq!(last(&rig, frame.clone(), 6).pin, class == wake_class);
    }
}

#[test]
fn a_colour_trunk_gets_colour_frames_in_slices_and_a_grey_camera_refuses_it() {
    let (trained, mut options) = (crate::trunks::imported("mobile"), Options::default());
    (options.slice, options.presence.settle) = (2000, 0);
    let rig = watching(options);
    assert!(
        rig.connect()
            .flash(&trained, &Default::default(), &())
            .is_err()
    );
    rig.world().has_colour = true;
    rig.connect()
        .flash(&trained, &Default::default(), &())
        .unwrap();

    let pixels = Vec::from_iter(person(SIZE).into_iter().flat_map(|grey| [grey, !grey]));
    let frame = Frame::new(&pixels, Layout::new(SIZE.0, SIZE.1, PixelFormat::Rgb565Be)).unwrap();
    let scratch = &mut [0; RAM];
    let decision = Classifier::new(&trained.model(), scratch)
        .unwrap()
        .classify_frame(&frame)
        .unwrap();
    assert_eq!(
        last(&rig, pixels, 2).event,
        format!("Classified({decision:?})")
    );
    assert!(rig.world().ticks > 20);
}

#[test]
fn it_answers_for_each_region_wakes_if_any_does_and_refuses_those_of_another_camera() {
    let (whole, pixels) = (scenes::image_model(), person(SIZE));
    let frame = Frame::new(&pixels, Layout::new(SIZE.0, SIZE.1, PixelFormat::Grey)).unwrap();
    // The most regions, which is more answers than one reply holds.
    let tile = |at: u16| (format!("bay {at}"), [at % 8 * 20, at / 8 * 15, 20, 15]);
    let tiles = Vec::from_iter((0..64).map(tile));
    let answers = |trained: &Trained| {
        let (model, scratch) = (trained.model(), &mut [0; RAM]);
        let mut classifier = Classifier::new(&model, scratch).unwrap();
        let each = model
            .regions()
            .map(|it| classifier.classify_region(&frame, &it));
        each.collect::<Result<Vec<_>, _>>().unwrap()
    };
    let trained = with_regions(&whole, Some(SIZE), &tiles);
    let decisions = answers(&trained);
    let rig = watching(Options::default());
    let flash = |trained: &Trained| rig.connect().flash(trained, &Default::default(), &());
    flash(&trained).unwrap();
    assert_eq!(
        last(&rig, pixels.clone(), 6).event,
        format!("Regions({decisions:?})")
    );
    assert_eq!(rig.connect().look(false).unwrap().regions, decisions);

    let of_class = |class| {
        let at = decisions.iter().position(|it| it.class == ClassId(class));
        tiles[at.unwrap()].1
    };
    for (classes, wakes) in [([0, 0, 0], false), ([0, 1, 0], true)] {
        let some = [0, 1, 2].map(|at| (at.to_string(), of_class(classes[at])));
        flash(&with_regions(&whole, None, &some)).unwrap();
        assert_eq!(last(&rig, pixels.clone(), 6).pin, wakes);
    }

    for (frame, x, cause) in [(Some((320, 240)), 0, "for 320x240"), (None, 141, "leaves")] {
        let other = with_regions(&whole, frame, &[("a".into(), [x, 0, 20, 15])]);
        let refusal = flash(&other).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn it_dozes_only_while_it_sees_nothing_and_nothing_stirs() {
    let mut options = Options::default();
    options.doze_ms = 5000;
    let rig = watching(options);
    // The pauses after each of `frames` but the last.
    let pauses = |frames: &[Vec<u8>]| {
        Vec::from_iter(
            rig.show(frames)
                .windows(2)
                .map(|pair| pair[1].at_ms - pair[0].at_ms),
        )
    };
    let round = [100, 100, 100, 100, 100, 5000];
    assert_eq!(pauses(&vec![room(SIZE); 12]), [round, round].concat()[..11]);
    assert!(rig.world().powered_down);

    let start = rig.world().now_ms + 1000;
    rig.world().motion = start..start + 2000;
    assert_eq!(last(&rig, room(SIZE), 1).at_ms, start);
    assert_eq!(pauses(&vec![room(SIZE); 19]), [100; 18]);
    assert_eq!(pauses(&vec![person(SIZE); 20]), [100; 19]);
    assert!(last(&rig, person(SIZE), 1).pin && !rig.world().powered_down);
}

#[test]
fn a_repeated_look_is_answered_again_and_its_frame_stays() {
    let (rig, look) = (awake(), packet(1, Request::Look { colour: false }));
    let before = rig.world().captures;
    let replies = [(); 2].map(|()| {
        let (mut line, mut reply) = (rig.clone(), [0; MAX_PACKET]);
        std::io::Write::write_all(&mut line, &look).unwrap();
        assert!(std::io::Read::read(&mut line, &mut reply).unwrap() > 20);
        reply
    });
    assert_eq!((replies[0], rig.world().captures), (replies[1], before + 1));
}
