//! The application loop on sensors that are no camera, stepped by hand.

use super::rig::Part;
use crate::delivery::{link::packet, models, store};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use tinyvote::Trained;
use tinyvote::testing::Sections;
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::device::{Held, Link, Poll};
use tinyvote_firmware::sensor::{Meter, Sample, Sensor, Source, Stream};
use tinyvote_firmware::store::{RamFlash, Store};
use tinyvote_firmware::{ClassId, Classifier, Kind, Reading};
use tinyvote_format::layout::{columns::FEATURE, header::tag};
use tinyvote_format::{link::Request, write};

/// Steps an application on `sensor` and `trained`, with `between` after each step until it says no.
fn stepped(
    sensor: impl Sensor,
    trained: &Trained,
    options: Options,
    mut between: impl FnMut(&Part) -> bool,
) -> Part {
    let (part, work) = (Part::default(), &mut vec![0; 32 << 10]);
    let mut store = Store::open(RamFlash(vec![0xFF; 32 << 10]), None, work).unwrap();
    store::upload(&mut store, trained.bytes(), 64).unwrap();
    store.finish(work).unwrap();
    let mut app = App::new(sensor, part.clone(), part.clone(), part.clone(), options).unwrap();
    let (link, held) = (&mut Link::new(part.clone()), Held::new(&store));
    while between(&part) {
        assert_ne!(app.step(link, &held, work), Poll::Update);
    }
    part
}

struct Gauges(Vec<(&'static str, f32)>);

impl Meter for Gauges {
    fn read(&mut self) -> &[(&str, f32)] {
        &self.0
    }
}

impl Sensor for Gauges {
    fn source(&mut self) -> Source<'_> {
        Source::Readings(self)
    }
}

#[test]
fn readings_go_to_their_columns_by_name_or_else_in_order() {
    let mut columns = Vec::new();
    (0..2).for_each(|_| write::numeric_column(&mut columns, FEATURE, &[(-1.0, 0), (1.0, 254)]));
    let trained = (Sections::of(&models::network(1, 2, 3)).unwrap())
        .with(tag::NAMES, write::names("y", ["off", "on"], ["a", "b"]))
        .with(tag::COLUMNS, columns)
        .finish()
        .unwrap();
    let [decision, swapped] = [[0.5, -0.25], [-0.25, 0.5]]
        .map(|row| models::decisions(&trained, &[row.map(Reading::Number).into()])[0]);
    assert_ne!(decision, swapped);
    let classified = &*format!("Classified({decision:?})");
    for (readings, event) in [
        (vec![("b", -0.25), ("spare", 9.0), ("a", 0.5)], classified),
        (vec![("x", 0.5), ("y", -0.25)], classified),
        (vec![("b", -0.25), ("y", 0.5)], "Refused(WrongModel)"),
        (vec![("a", 0.5)], "Refused(Readings { have: 1, need: 2 })"),
    ] {
        let mut options = Options::default();
        options.wake_unless = Some(ClassId(1 - decision.class.0));
        let part = stepped(Gauges(readings), &trained, options, |part| {
            part.get().reports.len() < 3
        });
        let last = part.get().reports.pop().unwrap();
        assert_eq!(
            (&*last.event, last.pin, last.at_ms),
            (event, event == classified, 200)
        );
    }
}

/// A buffer of samples, in which an empty one is a gap.
#[derive(Clone, Default)]
struct Microphone {
    waiting: Arc<Mutex<VecDeque<Vec<i32>>>>,
    taken: Vec<i32>,
}

impl Stream for Microphone {
    fn take(&mut self) -> Sample<'_> {
        let Some(sample) = self.waiting.lock().unwrap().pop_front() else {
            return Sample::Pending;
        };
        self.taken = sample;
        match &self.taken[..] {
            [] => Sample::Gap,
            sample => Sample::Next(sample),
        }
    }
}

impl Sensor for Microphone {
    fn source(&mut self) -> Source<'_> {
        Source::Samples(self)
    }
}

#[test]
fn a_streams_windows_span_steps_and_start_anew_after_a_gap_or_a_pcs_use_of_the_buffer() {
    let trained =
        Trained::load(tinyvote_tests::root().join("tests/frozen/v1-added/signal.tvm")).unwrap();
    let Kind::Signal { channels, .. } = trained.model().kind() else {
        panic!("it takes a signal")
    };
    let sample = |at: i32| {
        Vec::from_iter((0..channels).map(|channel| at * at * (7 + i32::from(channel)) % (at + 900)))
    };
    let parts = [0..400, 400..700, 700..1000].map(|times| Vec::from_iter(times.map(sample)));
    let mut expected = Vec::new();
    for part in &parts {
        let scratch = &mut vec![0; 32 << 10];
        let mut classifier = Classifier::new(&trained.model(), scratch).unwrap();
        let decisions = part
            .iter()
            .filter_map(|sample| classifier.push(sample).unwrap());
        expected.extend(decisions.map(|decision| format!("Classified({decision:?})")));
    }

    let (microphone, mut pieces) = (Microphone::default(), VecDeque::new());
    pieces.extend(
        parts[0]
            .chunks(37)
            .chain([&[Vec::new()][..]])
            .chain(parts[1].chunks(300))
            .map(|it| Some(it.to_vec())),
    );
    pieces.push_back(None);
    pieces.extend(parts[2].chunks(5).map(|it| Some(it.to_vec())));
    let part = stepped(microphone.clone(), &trained, Options::default(), |part| {
        let mut waiting = microphone.waiting.lock().unwrap();
        match waiting.is_empty().then(|| pieces.pop_front()) {
            Some(Some(Some(samples))) => waiting.extend(samples),
            Some(Some(None)) => part.get().incoming.extend(packet(
                1,
                &Request::Load {
                    offset: 0,
                    bytes: &[0xA5; 128],
                },
            )),
            Some(None) => return false,
            None => {}
        }
        true
    });
    let events = Vec::from_iter(part.get().reports.drain(..).map(|report| report.event));
    assert!(events.len() > 8);
    assert_eq!(events, expected);
}
