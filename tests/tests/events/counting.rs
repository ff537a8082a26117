//! Lines, zones and triggers, on made-up boxes and answers.

use super::person;
use tinyvote::model::{Outline, Place, Places, Settings};
use tinyvote::{Trained, testing::Random};
use tinyvote_firmware::events::{EventKind, EventKind::*, Events};
use tinyvote_firmware::{ClassId, Decision, Score};

fn with(outline: Outline, numbers: [u16; 4]) -> Events {
    let (mut settings, each) = (
        Settings::default(),
        vec![Place::new("it".into(), outline, numbers)],
    );
    settings.places = Some(Places { each, frame: None });
    let trained = Trained::load("face-fast").unwrap().configured(&settings);
    Events::new(&trained.unwrap().model()).unwrap()
}

/// What happens at the place, as somebody walks through these points at 40 pixels a second, and is
/// then gone.
fn walk(events: &mut Events, points: &[[f32; 2]]) -> Vec<(EventKind, u32)> {
    let steps = points.windows(2).flat_map(|pair| {
        let [across, down] = [0, 1].map(|axis| pair[1][axis] - pair[0][axis]);
        let count = (across.hypot(down) / 4.0).ceil().max(1.0);
        (0..count as u32).map(move |step| {
            let share = step as f32 / count;
            Some(person(
                pair[0][0] + across * share,
                pair[0][1] + down * share,
            ))
        })
    });
    let mut all = Vec::new();
    for found in steps.chain([None; 30]) {
        events.detected(found, 100, &mut |it| {
            all.extend(it.place.map(|_| (it.kind, it.count)))
        });
    }
    all
}

#[test]
fn left_to_right_over_a_downward_line_is_forward_and_the_line_has_ends() {
    let across = |y| [[50.0, y], [150.0, y], [50.0, y], [150.0, y]];
    let down = &mut with(Outline::Line, [100, 50, 100, 150]);
    assert_eq!(
        walk(down, &across(100.0)),
        [(Forward, 1), (Back, 1), (Forward, 2)]
    );
    assert_eq!(walk(down, &across(200.0)), []);
    let up = &mut with(Outline::Line, [100, 150, 100, 50]);
    assert_eq!(walk(up, &across(100.0)[..2]), [(Back, 1)]);
    let level = &mut with(Outline::Line, [0, 100, 200, 100]);
    assert_eq!(walk(level, &[[90.0, 170.0], [90.0, 30.0]]), [(Forward, 1)]);
}

#[test]
fn somebody_who_lingers_on_a_line_counts_once_or_if_they_turn_back_not_at_all() {
    let mut random = Random::new(3, "events", 0);
    for round in 0..40 {
        let swaying = (0..60).map(|_| [98.0 + random.below(5) as f32, 100.0]);
        let end = [[150.0, 100.0], [50.0, 100.0]][round % 2];
        let points = Vec::from_iter([[50.0, 100.0]].into_iter().chain(swaying).chain([end]));
        let crossings = walk(&mut with(Outline::Line, [100, 0, 100, 240]), &points);
        assert_eq!(crossings, [(Forward, 1)][..1 - round % 2]);
    }
}

#[test]
fn somebody_who_sways_widely_over_a_line_counts_once() {
    let swaying = [[92.0, 100.0], [108.0, 100.0]].repeat(20);
    let points = [&[[50.0, 100.0]], &swaying[..], &[[150.0, 100.0]]].concat();
    let line = &mut with(Outline::Line, [100, 0, 100, 240]);
    assert_eq!(walk(line, &points), [(Forward, 1)]);
}

#[test]
fn a_zone_counts_who_is_inside_and_one_who_vanishes_there_has_left() {
    let zone = &mut with(Outline::Zone, [100, 50, 100, 100]);
    for end in [250.0, 150.0] {
        assert_eq!(
            walk(zone, &[[50.0, 100.0], [end, 100.0]]),
            [(Enter, 1), (Exit, 0)]
        );
    }
    let both = [person(120.0, 100.0), person(170.0, 100.0)];
    zone.detected(both, 100, &mut |_| {});
    let count = zone.counts().next().unwrap();
    assert_eq!((count.forward, count.back, count.inside()), (4, 2, 2));
}

#[test]
fn a_stored_trigger_starts_and_ends_every_class_but_the_idle_one() {
    let mut settings = Settings::default();
    (settings.needed, settings.of, settings.release) = (Some(3), Some(4), Some(2));
    settings.idle = Some("right".into());
    let trained = crate::boards::scenes::image_model()
        .configured(&settings)
        .unwrap();
    let (mut events, mut all) = (Events::new(&trained.model()).unwrap(), Vec::new());
    for (at, answer) in "0001100110101001?1?".chars().enumerate() {
        let class = ClassId((answer != '0').into());
        let decision = Decision::new(class, Score::ZERO, false, answer == '?');
        events.decided(&decision, &mut |it| all.push((at, it.kind, it.class.0)));
    }
    assert_eq!(all, [(10, Start, 1), (14, End, 1)]);
}
