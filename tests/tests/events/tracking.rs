//! The tracker, on made-up boxes.

use super::person;
use std::collections::BTreeSet;
use tinyvote::testing::Random;
use tinyvote_firmware::events::{MAX_TRACKS, Tracker};
use tinyvote_firmware::scan::Detection;
use tinyvote_firmware::{ClassId, Score};
use tinyvote_tests::shell;

/// The ids in the last frame, from left to right.
fn ids(tracker: &Tracker) -> Vec<u32> {
    let mut tracks = Vec::from_iter(tracker.tracks());
    tracks.sort_by_key(|track| track.rect.x);
    tracks.iter().map(|track| track.id).collect()
}

#[test]
fn two_who_pass_each_other_keep_their_ids_at_every_rate() {
    for fps in [3, 7, 15, 30] {
        let mut tracker = Tracker::new(Score::ZERO);
        for frame in 0..=6 * fps {
            let walked = 35.0 * frame as f32 / fps as f32;
            let (left, right) = (50.0 + walked, 260.0 - walked);
            // The nearer hides the other as they pass.
            let seen = if (left - right).abs() < 15.0 { 1 } else { 2 };
            tracker.update(
                &[person(left, 100.0), person(right, 98.0)][..seen],
                1000 / fps,
            );
        }
        assert_eq!(ids(&tracker), [2, 1], "{fps} frames a second");
    }
}

#[test]
fn somebody_fast_who_turns_on_the_spot_keeps_their_id() {
    let mut tracker = Tracker::new(Score::ZERO);
    for frame in 0..20_i32 {
        tracker.update(
            &[person(250.0 - 20.0 * (frame - 10).abs() as f32, 100.0)],
            200,
        );
        assert_eq!(ids(&tracker), [1], "frame {frame}");
    }
}

#[test]
fn a_faint_box_of_a_half_hidden_object_does_not_turn_its_track() {
    let mut tracker = Tracker::new(Score::ZERO);
    for frame in 0..30 {
        let mut found = person(20.0 + 5.0 * frame as f32, 100.0);
        if frame == 14 {
            (found.rect.x, found.score) = (found.rect.x - 13, Score::from_num(0.2));
        }
        tracker.update(&[found][..(!(15..17).contains(&frame)).into()], 100);
    }
    assert_eq!(ids(&tracker), [1]);
}

#[test]
fn a_track_outlasts_a_second_of_misses_but_not_three() {
    for (missed, id) in [(10, 1), (30, 2)] {
        let mut tracker = Tracker::new(Score::ZERO);
        for frame in 0..=30 + missed {
            let is_seen = !(30..30 + missed).contains(&frame);
            let boxes = [person(50.0 + 3.0 * frame as f32, 100.0)];
            tracker.update(&boxes[..is_seen.into()], 100);
        }
        assert_eq!(ids(&tracker), [id]);
    }
}

#[test]
fn a_faint_box_needs_several_frames_and_one_under_the_threshold_only_continues_a_track() {
    let scored = |score: f32| {
        let mut found = person(50.0, 50.0);
        found.score = Score::from_num(score);
        [found]
    };
    let mut tracker = Tracker::new(Score::ZERO);
    let mut after = |frames, score| {
        (0..frames).for_each(|_| tracker.update(&scored(score), 100));
        ids(&tracker)
    };
    assert!(after(20, -1.0).is_empty() && after(2, 0.1).is_empty());
    assert_eq!([after(5, 0.1), after(50, -1.0)], [[1], [1]]);
}

#[test]
fn a_box_of_another_class_starts_another_track() {
    let (mut tracker, mut found) = (Tracker::new(Score::ZERO), person(50.0, 50.0));
    tracker.update(&[found], 100);
    found.class = ClassId(2);
    tracker.update(&[found], 100);
    assert_eq!(ids(&tracker), [2]);
}

#[test]
fn thirty_two_are_followed_in_under_two_kib() {
    let (mut tracker, mut seen) = (Tracker::new(Score::ZERO), BTreeSet::new());
    for frame in 0..50 {
        let at = |index: usize| [30 + 40 * (index % 8) + 2 * frame, 40 + 60 * (index / 8)];
        let boxes = (0..40).map(at).map(|[x, y]| person(x as f32, y as f32));
        tracker.update(&Vec::from_iter(boxes), 100);
        seen.extend(ids(&tracker));
    }
    assert_eq!((seen.len(), ids(&tracker).len()), (MAX_TRACKS, MAX_TRACKS));
    assert!(size_of::<Tracker>() <= 2048);
}

/// Overflows are checked in this build.
#[test]
fn no_boxes_or_times_overflow_or_give_an_id_twice() {
    let mut random = Random::new(7, "events", 0);
    for _ in 0..300 {
        let (mut tracker, most) = (Tracker::new(Score::ZERO), 1 << (1 + random.below(16)));
        for _ in 0..30 {
            let boxes = Vec::from_iter((0..random.below(36)).map(|_| {
                let mut found: Detection = person(10.0, 25.0);
                let rect = &mut found.rect;
                [rect.x, rect.y, rect.width, rect.height] =
                    [(); 4].map(|()| random.below(most) as u16);
                found.score = [Score::MIN, Score::ZERO, Score::MAX][random.below(3)];
                found
            }));
            tracker.update(&boxes, [0, 1, 100, 1999, u32::MAX][random.below(5)]);
            let ids = ids(&tracker);
            assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len());
        }
    }
}

#[test]
fn another_detectors_boxes_are_followed_whatever_the_order_of_their_lines() {
    let shell = shell!();
    let line = |frame: i32, y| format!("{frame},-1,{},{y},20,50,0.999,-1,-1,-1\n", 4 * frame - 12);
    let mut lines = Vec::from_iter(
        [1, 2, 3, 5]
            .iter()
            .flat_map(|&it| [line(it, 0), line(it, 90)]),
    );
    shell.write("det.txt", lines.concat());
    let tracks = shell.ok("track --detections det.txt --fps 5");
    assert!(
        tracks.starts_with("1,1,-8,0,20,50,0.999,-1,-1,-1\n1,2,-8,90,"),
        "{tracks}"
    );
    let last = tracks.lines().last().unwrap();
    assert!(last.starts_with("5,2,"), "{tracks}");
    lines.reverse();
    shell.write("det.txt", format!("\u{feff}{}", lines.concat()));
    assert_eq!(shell.ok("track --detections det.txt --fps 5"), tracks);
    shell.fails("track --detections det.txt", "--fps");
    shell.fails(
        "track --detections det.txt --fps 5 --threshold 3",
        "from 0 to 1",
    );
}
