//! The wake signal.

use super::pictures::{astronaut, frame};
use image::{GrayImage, Luma};
use tinyvote::testing::Random;
use tinyvote_firmware::scan::{Presence, PresenceOptions, PresenceState};

/// Plays `script`, a letter a frame: `x` has a box and `.` has none, `m` has one and a change in
/// the scene, `b` is blank, `=` repeats the frame before, and `!` is a failed capture.
/// Returns the first letter of the state after each, and the number of scans.
fn play(script: &str, change: impl Fn(&mut PresenceOptions)) -> (String, usize) {
    let mut options = PresenceOptions::default();
    change(&mut options);
    let (mut presence, random) = (
        Presence::new(options).unwrap(),
        &mut Random::new(1, "sensor", 0),
    );
    let (scene, mut picture, mut scans) = (astronaut(160, (160, 120)), GrayImage::new(160, 120), 0);
    let step = |letter: char| {
        if letter != '=' {
            picture = GrayImage::from_fn(160, 120, |x, y| {
                let hidden = letter == 'b'
                    || letter == 'm' && (70..85).contains(&x) && (40..60).contains(&y);
                Luma([if hidden { 10 } else { scene[(x, y)][0] }
                    .saturating_add(random.below(8) as u8)])
            });
        }
        if letter == '!' {
            presence.capture_failed();
        } else if presence.look(&frame(&picture)) {
            scans += 1;
            presence.scanned("xm".contains(letter));
        }
        match presence.state() {
            PresenceState::Absent => '.',
            state => format!("{state:?}").remove(0),
        }
    };
    (script.chars().map(step).collect(), scans)
}

#[test]
fn it_wakes_on_k_of_n_frames() {
    assert_eq!(play("x..x..x.x", |_| {}).0, "........P");
    assert_eq!(
        play("xx...x.x.x", |options| (options.needed, options.window) =
            (3, 5))
        .0,
        ".........P"
    );
    assert_eq!(
        play("xxxx", |options| options.settle = 2),
        ("...P".into(), 2)
    );
}

#[test]
fn it_holds_and_then_releases() {
    let brief = |options: &mut PresenceOptions| (options.hold, options.release) = (5, 2);
    assert_eq!(play("xx......x.", brief).0, ".PPPPP....");
    assert_eq!(play("xxxxxx.x.x...", brief).0, ".PPPPPPPPPP..");
}

#[test]
fn a_covered_or_dead_camera_is_not_an_empty_room() {
    let quick =
        |options: &mut PresenceOptions| (options.fault_after, options.frozen_after) = (2, 3);
    assert_eq!(play("..b.bbb.", quick), (".....CC.".into(), 4));
    assert_eq!(play(".!.!!!.", quick).0, "....DD.");
    assert_eq!(play(".====.", quick).0, "...DD.");
}

#[test]
fn a_still_scene_is_skipped_until_it_changes() {
    let skipping = |options: &mut PresenceOptions| options.skip_still = 8;
    assert_eq!(play("..........", skipping).1, 2);
    assert_eq!(play("....mmmm", skipping), (".....PPP".into(), 3));
    assert_eq!(play("x.......", skipping), ("........".into(), 2));
}

#[test]
fn impossible_counts_are_refused() {
    for (needed, window) in [(0, 3), (4, 3), (1, 33)] {
        let mut options = PresenceOptions::default();
        (options.needed, options.window) = (needed, window);
        assert!(Presence::new(options).is_err());
    }
}
