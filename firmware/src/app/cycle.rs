//! The loop: answer the link, sleep, and when a round is due, have the model look.

use super::observer::{Event, LessonState, Observer};
use super::options::Options;
use super::schedule::{NAP_MS, Schedule, is_poll, uses_work};
use super::sight::Report;
use super::watch::{Occasion, Round, Watch};
use crate::device::{Board, Held, Link, Poll, Secret, Teacher, Tuition};
use crate::error::Error;
use crate::events::presence::Presence;
use crate::run::lesson::Lesson;
use crate::sensor::{Sensor, Source};
use crate::store::{MappedFlash, Store};
use embedded_hal::{delay::DelayNs, digital::OutputPin};
use embedded_io::{Read, ReadReady, Write};
use tinyvote_format::{Model, link::Request};

/// The least pause after a round that took nothing, so that a dead sensor does not keep the core awake.
const RETRY_MS: u32 = 100;

/// Watches a sensor with the model in a store, and holds a pin high while the object is present.
pub struct App<S, W, D, B> {
    watch: Watch<S, W, B>,
    sleep: D,
    schedule: Schedule,
    /// Whether the board's own lesson is ready for the store.
    has_learnt: bool,
}

impl<S: Sensor, W: OutputPin, D: DelayNs, B: Observer> App<S, W, D, B> {
    /// Puts the parts together. `sleep` is where the time between rounds is spent, so it should
    /// stop the core. Fails if the presence options are out of range.
    pub fn new(sensor: S, wake: W, sleep: D, board: B, options: Options) -> Result<Self, Error> {
        // First, so that nothing can fail once the large parts are being made, and they need no copy.
        let presence = Presence::new(options.presence)?;
        Ok(Self {
            watch: Watch::new(sensor, wake, board, options, presence),
            sleep,
            schedule: Schedule::default(),
            has_learnt: false,
        })
    }

    /// Runs until [`Observer::keep_running`] says no, which by default is for ever. Another call
    /// goes on from there.
    ///
    /// `work` holds the model's scratch, and a camera's frame. The port must keep what arrives
    /// during a capture or a sleep: 256 bytes of buffer are enough. Its errors are ignored, since a
    /// PC repeats a request that gets no answer.
    pub fn run(
        &mut self,
        link: &mut Link<impl Read + ReadReady + Write>,
        store: &mut Store<impl MappedFlash>,
        work: &mut [u8],
    ) {
        loop {
            let held = Held::new(store);
            loop {
                if !self.watch.station.board.keep_running() {
                    return;
                }
                if self.step(link, &held, work) == Poll::Update {
                    break;
                }
            }
            self.update(link, store, work);
        }
    }

    /// One turn of [`run`](Self::run), for firmware with a loop of its own. It answers one request
    /// or takes one nap, and then does a round if that is due. Give it the same `work` each time, and
    /// leave that alone in between.
    ///
    /// ```
    /// # use embedded_hal::{delay::DelayNs, digital::OutputPin};
    /// # use embedded_io::{Read, ReadReady, Write};
    /// # use tinyvote_firmware::{app::{App, Observer}, sensor::Sensor};
    /// # use tinyvote_firmware::device::{Held, Link, Poll};
    /// # use tinyvote_firmware::store::{MappedFlash, Store};
    /// # fn run(
    /// #     mut app: App<impl Sensor, impl OutputPin, impl DelayNs, impl Observer>,
    /// #     link: &mut Link<impl Read + ReadReady + Write>,
    /// #     store: &mut Store<impl MappedFlash>,
    /// #     work: &mut [u8],
    /// # ) {
    /// loop {
    ///     let held = Held::new(store);
    ///     while app.step(link, &held, work) != Poll::Update {
    ///         // Your own work.
    ///     }
    ///     app.update(link, store, work);
    /// }
    /// # }
    /// ```
    pub fn step(
        &mut self,
        link: &mut Link<impl Read + ReadReady + Write>,
        held: &Held<'_, impl MappedFlash>,
        work: &mut [u8],
    ) -> Poll {
        self.watch.station.ram = work.len();
        let mut polled = Poll::Idle;
        if let Ok(Some(request)) = link.peek() {
            self.schedule.heard(&request);
            if !is_poll(&request) {
                self.watch.interrupt(uses_work(&request));
            }
            // Or events would be told with the names of a model that has just come.
            let _ = self.watch.follow(held.model());
            if let Request::Look { colour } = request
                && self.watch.station.camera().is_some()
                && (link.gives(Secret::Snapshots, held.store(), &self.watch.station)).is_ok()
            {
                self.watch.station.report = Report::new(true);
                let parts = parts(&link.tuition, work);
                self.round(held.model(), parts, Occasion::Look { colour }, &mut || {
                    false
                });
            }
            polled = link
                .poll(held, work, &mut self.watch.station)
                .unwrap_or(Poll::Idle);
        } else if let Some(ms) = self.schedule.next_doze() {
            self.doze(ms);
        } else if let Some(nap) = self.schedule.nap() {
            self.sleep.delay_ms(nap);
        }
        if self.schedule.is_due() && polled != Poll::Update {
            self.offer_lesson(&mut link.tuition, held, work);
            let (parts, teacher) = (parts(&link.tuition, work), link.tuition.teacher());
            let mut asked = || {
                link.peek()
                    .is_ok_and(|it| it.is_some_and(|it| !is_poll(&it)))
            };
            let round = self.round(held.model(), parts, Occasion::Due, &mut asked);
            if teacher.is_some_and(|it| it != Teacher::Jobs) {
                self.watch.quiet = 0;
            }
            self.schedule = self.rest(round);
            if teacher == Some(Teacher::Board)
                && let Some(lesson) = Lesson::resume(link.tuition.divide(work).1)
            {
                let progress = lesson.progress();
                (self.watch.station.board).lesson(LessonState::Learning(progress));
                self.has_learnt = progress.wanted == 0;
                polled = if self.has_learnt {
                    Poll::Update
                } else {
                    polled
                };
            }
        }
        polled
    }

    /// The tracks, the counts and the classes that are on.
    #[cfg(feature = "events")]
    pub fn events(&self) -> &crate::events::Events {
        &self.watch.events[0]
    }

    /// Carries out the request, or keeps the lesson, for which [`step`](Self::step) has just returned
    /// [`Poll::Update`].
    pub fn update(
        &mut self,
        link: &mut Link<impl Read + ReadReady + Write>,
        store: &mut Store<impl MappedFlash>,
        work: &mut [u8],
    ) {
        if cfg!(feature = "learn") && core::mem::take(&mut self.has_learnt) {
            let kept = link.tuition.keep(store, work);
            let state = kept.map_or_else(LessonState::Failed, |()| LessonState::Kept);
            return self.watch.station.board.lesson(state);
        }
        let _ = link.update(store, work, &mut self.watch.station);
    }

    /// Starts a lesson, if the board wants one.
    #[cfg_attr(feature = "learn", inline(never))]
    fn offer_lesson(
        &mut self,
        tuition: &mut Tuition,
        held: &Held<'_, impl MappedFlash>,
        work: &mut [u8],
    ) {
        let station = &mut self.watch.station;
        if cfg!(feature = "learn")
            && tuition.teacher() != Some(Teacher::Board)
            && let Some(learning) = station.board.wants_lesson()
        {
            let model = held.model().ok_or(crate::device::Error::NoModel);
            let begun = model.and_then(|model| {
                let busy = station.sensing_bytes(model)?;
                tuition.begin(
                    (held.store(), model),
                    (Teacher::Board, learning),
                    work,
                    busy,
                )
            });
            if let Err(error) = begun {
                station.board.lesson(LessonState::Failed(error));
            }
        }
    }

    /// Takes the sensor's next input, and has `model` look at it. `asked` says whether a request
    /// is waiting.
    fn round(
        &mut self,
        model: Option<&Model<'_>>,
        work: [&mut [u8]; 2],
        occasion: Occasion,
        asked: &mut dyn FnMut() -> bool,
    ) -> Round {
        let watch = &mut self.watch;
        let round =
            watch
                .follow(model)
                .and_then(|()| match (watch.station.sensor.source(), model) {
                    (Source::Frames(_), _) => watch.frame(model, work, occasion, asked),
                    (Source::Readings(_), Some(model)) => watch.readings(model, work),
                    (Source::Samples(_), Some(model)) => watch.samples(model, work),
                    (_, None) => {
                        watch.tell(Event::NoModel, false);
                        Ok(Round::Missed)
                    }
                });
        round.unwrap_or_else(|error| {
            watch.forget();
            watch.tell(Event::Refused(error), false);
            Round::Missed
        })
    }

    /// What follows `round`.
    fn rest(&mut self, round: Round) -> Schedule {
        let Options {
            presence,
            pause_ms,
            doze_ms,
            ..
        } = self.watch.station.options;
        if doze_ms == 0 || self.watch.station.board.is_stirred() {
            self.watch.quiet = 0;
        }
        if self.watch.quiet >= u32::from(presence.settle) + u32::from(presence.window) {
            self.watch.power_down();
            return Schedule::doze(doze_ms);
        }
        Schedule::pause(match round {
            Round::Taken => pause_ms,
            Round::More => 0,
            Round::Missed => pause_ms.max(RETRY_MS),
        })
    }

    fn doze(&mut self, ms: u32) {
        let board = &mut self.watch.station.board;
        let slept = board.doze(ms).unwrap_or_else(|| {
            self.sleep.delay_ms(ms.min(NAP_MS));
            NAP_MS
        });
        self.schedule
            .dozed(if board.is_stirred() { u32::MAX } else { slept });
    }
}

/// The part of `work` for a round, and that of a lesson which the sensor feeds, or nothing.
fn parts<'w>(tuition: &Tuition, work: &'w mut [u8]) -> [&'w mut [u8]; 2] {
    // A PC that leaves its lesson unfinished must not blind the sensor. If a round spoils the lesson, its CRC tells.
    match tuition.teacher() {
        Some(Teacher::Jobs) => [work, &mut []],
        _ => tuition.divide(work).into(),
    }
}
