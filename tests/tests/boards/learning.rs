//! The application learns from its own sensor, at a button or for a PC.

use super::rig::Part;
use crate::delivery::store::{boot, update};
use crate::frozen::thaw;
use crate::heads::lessons::{pump, shipped};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{io, sync::Arc, thread, time::Duration};
use tinyvote::deliver::{Connection, Patience};
use tinyvote::{Trained, testing::Random};
use tinyvote_firmware::app::{App, LessonState, Options};
use tinyvote_firmware::device::{self, Held, Link, Poll};
use tinyvote_firmware::sensor::{Meter, Sensor, Source};
use tinyvote_firmware::store::{RamFlash, Store};
use tinyvote_firmware::{Error, Learning};

type Flash = RamFlash<Vec<u8>>;

/// Under a load that the shipped model has not seen.
struct Pump(Random, [(&'static str, f32); 3]);

impl Pump {
    fn new() -> Self {
        Self(
            Random::new(0, "pump", 0),
            ["speed", "current", "heat"].map(|name| (name, 0.0)),
        )
    }
}

impl Meter for Pump {
    fn read(&mut self) -> &[(&str, f32)] {
        let readings = pump(2.0, [(); 4].map(|()| self.0.between(-1.0, 1.0)));
        (self.1.iter_mut().zip(readings)).for_each(|(to, reading)| to.1 = reading);
        &self.1
    }
}

impl Sensor for Pump {
    fn source(&mut self) -> Source<'_> {
        Source::Readings(self)
    }
}

fn holding(trained: &Trained) -> Store<Flash> {
    let mut store = boot(RamFlash(vec![0xFF; 128 << 10]));
    crate::delivery::store::upload(&mut store, trained.bytes(), 64).unwrap();
    store.finish(&mut vec![0; 32 << 10]).unwrap();
    store.confirm().unwrap();
    store
}

/// Steps an application on `sensor` until `is_done`.
fn run(sensor: impl Sensor, part: &Part, store: &mut Store<Flash>, is_done: impl Fn() -> bool) {
    let mut options = Options::default();
    (options.pause_ms, options.presence.frozen_after) = (1, 0);
    let mut app = App::new(sensor, part.clone(), part.clone(), part.clone(), options).unwrap();
    let (link, work) = (&mut Link::new(part.clone()), &mut vec![0; 64 << 10]);
    while !is_done() {
        if app.step(link, &Held::new(store), work) == Poll::Update {
            app.update(link, store, work);
        }
    }
}

#[test]
fn a_button_starts_a_lesson_that_ends_by_itself_and_the_alarm_with_it() {
    let (part, mut store) = (Part::default(), holding(&shipped().1));
    part.get().button = Some(Learning::Add);
    run(Pump::new(), &part, &mut store, || {
        part.get().reports.len() >= 300
    });
    let world = part.get();
    assert_eq!(
        (world.lessons.len(), world.lessons[200]),
        (201, LessonState::Kept)
    );
    assert!(world.reports[150].pin && !world.reports[299].pin);
    assert_eq!(store.model().unwrap().learnt_states(), 1);
}

#[test]
fn a_camera_learns_its_frames_and_a_classifier_says_why_it_cannot() {
    let trained = Trained::load(thaw().path("patches.tvm")).unwrap();
    let (part, mut store) = (Part::default(), holding(&trained));
    part.get()
        .frames
        .push_back(super::scenes::person(super::rig::SIZE));
    part.get().button = Some(Learning::Afresh);
    let is_kept = || part.get().lessons.last() == Some(&LessonState::Kept);
    run(part.clone(), &part, &mut store, is_kept);
    assert!(part.get().reports.pop().unwrap().pin);
    part.get().reports.clear();
    run(part.clone(), &part, &mut store, || {
        part.get().reports.len() >= 8
    });
    let last = part.get().reports.pop().unwrap();
    assert!(
        last.event.starts_with("Classified") && !last.pin,
        "{last:?}"
    );

    update(&mut store, crate::delivery::models::small(1).bytes()).unwrap();
    (part.get().button, part.get().lessons) = (Some(Learning::Add), Vec::new());
    run(Pump::new(), &part, &mut store, || {
        !part.get().lessons.is_empty()
    });
    let cause = device::Error::Input(Error::NotNovelty);
    assert_eq!(part.get().lessons, [LessonState::Failed(cause)]);
}

/// The PC's end of the line to an application in another thread.
struct Line(Part);

impl io::Read for Line {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        thread::sleep(Duration::from_millis(1));
        let count = self.0.get().outgoing.read(buffer)?;
        (count > 0)
            .then_some(count)
            .ok_or(io::ErrorKind::TimedOut.into())
    }
}

impl io::Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get().incoming.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_pc_has_the_application_learn_until_it_has_seen_enough() {
    let (part, mut store) = (Part::default(), holding(&shipped().1));
    let is_done = Arc::new(AtomicBool::new(false));
    let (own, stop) = (part.clone(), is_done.clone());
    let application = thread::spawn(move || {
        run(Pump::new(), &own, &mut store, || {
            thread::sleep(Duration::from_micros(200));
            stop.load(Relaxed)
        });
        store.model().unwrap().learnt_states()
    });
    let patience = Patience {
        resend: Duration::MAX,
        give_up: Duration::from_secs(60),
    };
    let mut device = Connection::connect("pump", Box::new(Line(part)), patience).unwrap();
    let lesson = device.learn(Learning::Add, None, &()).unwrap();
    is_done.store(true, Relaxed);
    assert!(lesson.examples >= 200 && lesson.wanted == 0);
    assert_eq!(application.join().unwrap(), 1);
}
