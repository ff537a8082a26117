//! The application on simulated parts. Time passes only while it sleeps, so every run is the same.

use super::scenes::Size;
use embedded_hal::{delay::DelayNs, digital};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{collections::VecDeque, convert::Infallible, io, time::Duration};
use tinyvote::deliver::{Connection, Patience};
use tinyvote_firmware::Learning;
use tinyvote_firmware::app::{App, Event, LessonState, Observer, Options};
use tinyvote_firmware::camera::{self, Camera};
use tinyvote_firmware::device::{Board, Link};
use tinyvote_firmware::scan::{Detection, Layout, PixelFormat, PresenceState};
use tinyvote_firmware::store::{RamFlash, Store};

pub const SIZE: Size = (160, 120);

/// What the application reported of one frame.
#[derive(Clone, Debug)]
pub struct Report {
    pub event: String,
    pub boxes: Option<Vec<Detection>>,
    pub state: PresenceState,
    pub pin: bool,
    pub at_ms: u32,
}

/// All that is outside the application.
#[derive(Default)]
pub struct World {
    /// The frames to come; the last stays. An empty one is a failed capture.
    pub frames: VecDeque<Vec<u8>>,
    /// Bytes that arrive during each capture.
    pub chatter: VecDeque<Vec<u8>>,
    pub captures: usize,
    pub powered_down: bool,
    /// When a motion sensor is high.
    pub motion: std::ops::Range<u32>,
    /// Whether the camera gives RGB565 too.
    pub has_colour: bool,
    pub outgoing: VecDeque<u8>,
    pub now_ms: u32,
    /// Calls of `keep_running` since the last capture, and the number before the last reply.
    pub ticks: usize,
    pub replied_at_tick: usize,
    pub incoming: VecDeque<u8>,
    pin: bool,
    pub reports: Vec<Report>,
    /// The time that the PC takes before each request.
    pub think_ms: u32,
    until: Until,
    /// A press of the button, and how its lesson has gone.
    pub button: Option<Learning>,
    pub lessons: Vec<LessonState>,
}

/// When the application is stopped.
#[derive(Clone, Copy, Default)]
enum Until {
    #[default]
    Reply,
    Reports(usize),
    Time(u32),
}

/// The world, as each of the application's parts.
#[derive(Clone, Default)]
pub struct Part(Arc<Mutex<World>>);

impl Part {
    pub fn get(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }
}

impl Camera for Part {
    fn size(&self) -> Size {
        SIZE
    }

    fn capture(&mut self, grey: &mut [u8]) -> Result<(), camera::Error> {
        let mut world = self.get();
        let (frame, chatter) = (world.frames[0].clone(), world.chatter.pop_front());
        if world.frames.len() > 1 {
            world.frames.pop_front();
        }
        world.incoming.extend(chatter.unwrap_or_default());
        world.powered_down = false;
        (world.captures, world.ticks) = (world.captures + 1, 0);
        (!frame.is_empty())
            .then(|| grey.copy_from_slice(&frame))
            .ok_or(camera::Error::Timeout)
    }

    fn colour_layout(&self) -> Option<Layout> {
        (self.get().has_colour).then(|| Layout::new(SIZE.0, SIZE.1, PixelFormat::Rgb565Be))
    }

    fn capture_colour(&mut self, pixels: &mut [u8]) -> Result<(), camera::Error> {
        self.capture(pixels)
    }

    fn power_down(&mut self) -> Result<(), camera::Error> {
        self.get().powered_down = true;
        Ok(())
    }
}

impl digital::ErrorType for Part {
    type Error = Infallible;
}

impl digital::OutputPin for Part {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.get().pin = false;
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.get().pin = true;
        Ok(())
    }
}

impl DelayNs for Part {
    fn delay_ns(&mut self, ns: u32) {
        self.get().now_ms += ns / 1_000_000;
    }
}

impl embedded_io::ErrorType for Part {
    type Error = io::Error;
}

impl embedded_io::ReadReady for Part {
    fn read_ready(&mut self) -> io::Result<bool> {
        Ok(!self.get().incoming.is_empty())
    }
}

impl embedded_io::Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut self.get().incoming, buffer)
    }
}

impl embedded_io::Write for Part {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut world = self.get();
        world.replied_at_tick = world.ticks;
        io::Write::write(&mut world.outgoing, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Board for Part {
    fn name(&self) -> &str {
        "rig"
    }
}

impl Observer for Part {
    fn observe(&mut self, event: Event<'_>, state: PresenceState) {
        let mut world = self.get();
        let boxes = match event {
            Event::Scanned(found) => Some(found.iter().collect()),
            _ => None,
        };
        let (event, pin, at_ms) = (format!("{event:?}"), world.pin, world.now_ms);
        world.reports.push(Report {
            event,
            boxes,
            state,
            pin,
            at_ms,
        });
    }

    fn wants_lesson(&mut self) -> Option<Learning> {
        self.get().button.take()
    }

    fn lesson(&mut self, state: LessonState) {
        self.get().lessons.push(state);
    }

    fn uptime(&mut self) -> Option<Duration> {
        Some(Duration::from_millis(self.get().now_ms.into()))
    }

    fn is_stirred(&mut self) -> bool {
        let world = self.get();
        world.motion.contains(&world.now_ms)
    }

    fn keep_running(&mut self) -> bool {
        let mut world = self.get();
        world.ticks += 1;
        assert!(world.now_ms < 100_000, "the application has stalled");
        match world.until {
            Until::Reply => world.outgoing.is_empty(),
            Until::Reports(count) => world.reports.len() < count,
            Until::Time(ms) => world.now_ms < ms,
        }
    }
}

struct Machine {
    app: App<Part, Part, Part, Part>,
    link: Link<Part>,
    store: Store<RamFlash<Vec<u8>>>,
    work: Vec<u8>,
}

/// The application, which runs only while it is waited for.
#[derive(Clone)]
pub struct Rig(Part, Arc<Mutex<Machine>>);

impl Rig {
    /// Starts with an empty store, and `ram` bytes of work buffer.
    pub fn new(options: Options, ram: usize) -> Self {
        let part = Part::default();
        let machine = Machine {
            app: App::new(
                part.clone(),
                part.clone(),
                part.clone(),
                part.clone(),
                options,
            )
            .unwrap(),
            link: Link::new(part.clone()),
            store: Store::open(RamFlash(vec![0xFF; 256 << 10]), None, &mut []).unwrap(),
            work: vec![0; ram],
        };
        Self(part, Arc::new(Mutex::new(machine)))
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.get()
    }

    fn run(&self, until: Until) {
        self.world().until = until;
        let Machine {
            app,
            link,
            store,
            work,
        } = &mut *self.1.lock().unwrap();
        app.run(link, store, work);
    }

    /// Shows the camera `frames`, and returns a report for each.
    pub fn show(&self, frames: &[Vec<u8>]) -> Vec<Report> {
        self.world().frames = frames.to_vec().into();
        self.world().reports.clear();
        self.run(Until::Reports(frames.len()));
        self.world().reports.clone()
    }

    /// A PC at the other end of the link.
    pub fn connect(&self) -> Connection {
        let patience = Patience {
            resend: Duration::MAX,
            give_up: Duration::from_secs(60),
        };
        Connection::connect("rig", Box::new(self.clone()), patience).unwrap()
    }
}

impl io::Write for Rig {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let think_ms = self.world().think_ms;
        let then = self.world().now_ms + think_ms;
        self.run(Until::Time(then));
        self.world().incoming.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Read for Rig {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.run(Until::Reply);
        self.world().outgoing.read(buffer)
    }
}
