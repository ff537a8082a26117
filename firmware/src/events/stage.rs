//! The last stage of any model: answers in, events out.

use super::counter::{Count, Counter};
use super::event::Event;
use super::focus::{Focus, Plan};
use super::tracker::{MAX_TRACKS, Track, Tracker};
use super::trigger::Switches;
use crate::error::Error;
use crate::input::frame::Frame;
use crate::run::detector::any::Detector;
use crate::run::detector::boxes::Detection;
use crate::run::detector::options::Options;
use heapless::Vec;
use tinyvote_format::{ClassId, Decision, Model, Score, Task, Trigger, limits};

/// Turns one model's answers into events, by the settings that the model holds.
#[derive(Clone, Debug)]
pub struct Events {
    switches: Switches,
    /// A number, or a network's bare outputs, starts nothing.
    has_classes: bool,
    tracker: Tracker,
    counter: Counter,
    focus: Focus,
    /// The boxes of the last frame.
    boxes: Vec<Detection, MAX_TRACKS>,
}

impl Events {
    /// Starts with nothing seen. Fails if the model's settings for events are malformed.
    #[inline(always)]
    pub fn new(model: &Model<'_>) -> Result<Self, Error> {
        let mut events = const { Self::blank() };
        events.restart(model)?;
        Ok(events)
    }

    /// One that gives no event until it is [restarted](Self::restart).
    #[doc(hidden)]
    #[inline(always)]
    pub const fn blank() -> Self {
        // All its bytes are zero, so that as a constant it takes neither flash nor stack.
        let mut none = Trigger::DEFAULT;
        (none.needed, none.of, none.release, none.smooth) = (0, 0, 0, 0);
        Self {
            switches: Switches::new(none),
            has_classes: false,
            tracker: Tracker::new(Score::ZERO),
            counter: Counter::EMPTY,
            focus: Focus::NEW,
            boxes: Vec::new(),
        }
    }

    /// As [`new`](Self::new), but in place, which spares the stack a copy.
    #[inline(never)]
    pub fn restart(&mut self, model: &Model<'_>) -> Result<(), Error> {
        let places = model.places().map_err(|_| Error::Events)?;
        self.restart_trigger(model)?;
        self.tracker
            .restart(model.threshold().unwrap_or(Score::ZERO));
        self.counter.restart(places);
        self.focus.restart();
        self.boxes.clear();
        Ok(())
    }

    /// All of [`restart`](Self::restart) that a sensor other than a camera needs.
    #[inline(never)]
    pub(crate) fn restart_trigger(&mut self, model: &Model<'_>) -> Result<(), Error> {
        self.switches = Switches::new(model.trigger().map_err(|_| Error::Events)?);
        self.has_classes = matches!(model.task(), Task::Classes | Task::Novelty);
        Ok(())
    }

    /// Takes a classifier's next decision, and gives `each` its events. One that is unsure gives no class.
    pub fn decided(&mut self, decision: &Decision, each: &mut dyn FnMut(Event)) {
        self.answer(None, decision, each);
    }

    /// As [`decided`](Self::decided), for the model's [region](Model::regions) with this index.
    pub fn decided_in(&mut self, region: u8, decision: &Decision, each: &mut dyn FnMut(Event)) {
        self.answer(Some(region), decision, each);
    }

    fn answer(&mut self, region: Option<u8>, decision: &Decision, each: &mut dyn FnMut(Event)) {
        let class = (self.has_classes && !decision.unsure).then_some(decision.class);
        let class = match region {
            None => self.switches.smoothed(class, decision.score),
            Some(_) => class,
        };
        self.switches.count(region, class.as_slice(), each);
    }

    /// Takes a detector's `boxes`, best first, of a frame that came `elapsed_ms` after the last, and
    /// gives `each` their events.
    pub fn detected(
        &mut self,
        boxes: impl IntoIterator<Item = Detection>,
        elapsed_ms: u32,
        each: &mut dyn FnMut(Event),
    ) {
        self.boxes.clear();
        let _ = boxes.into_iter().try_for_each(|it| self.boxes.push(it));
        self.follow(elapsed_ms, each);
    }

    #[inline(never)]
    fn follow(&mut self, elapsed_ms: u32, each: &mut dyn FnMut(Event)) {
        let mut classes = Vec::<ClassId, MAX_TRACKS>::new();
        for found in &self.boxes {
            if !classes.contains(&found.class) {
                let _ = classes.push(found.class);
            }
        }
        self.switches.count(None, &classes, each);
        self.tracker.update(&self.boxes, elapsed_ms);
        self.counter.update(&self.tracker.slots, each);
        self.focus.scanned();
    }

    /// Takes an input in which nothing could be seen, as when a camera is covered.
    #[inline(never)]
    pub fn missed(&mut self, elapsed_ms: u32, each: &mut dyn FnMut(Event)) {
        (0..limits::REGIONS as u8).for_each(|region| self.switches.count(Some(region), &[], each));
        self.detected([], elapsed_ms, each);
        self.focus.restart();
    }

    /// Scans what needs it of `frame`, which came `elapsed_ms` after the last, and gives `each` its
    /// events. `scratch` must be of [`scratch_size`](Self::scratch_size).
    #[inline(never)]
    pub fn watch(
        &mut self,
        model: &Model<'_>,
        frame: &Frame<'_>,
        options: &Options,
        scratch: &mut [u8],
        elapsed_ms: u32,
        each: &mut dyn FnMut(Event),
    ) -> Result<(), Error> {
        let mut plan = self.plan(model, frame, options, elapsed_ms)?;
        while let Some(part) = plan.next() {
            plan.add(Detector::new(model, frame.size(), &part, scratch)?.detect(frame)?);
        }
        self.detected(plan.boxes().iter(), elapsed_ms, each);
        Ok(())
    }

    /// The bytes of scratch in which the detector `model` watches frames of `size`.
    pub fn scratch_size(
        model: &Model<'_>,
        size: (u16, u16),
        options: &Options,
    ) -> Result<usize, Error> {
        Detector::scratch_size(model, size, &Self::suited(model, size, options)?)
    }

    /// `options` with room for a box a track, if `model` counts. Fails unless its places suit `size`.
    pub(crate) fn suited(
        model: &Model<'_>,
        size: (u16, u16),
        options: &Options,
    ) -> Result<Options, Error> {
        let (places, mut options) = (model.places().map_err(|_| Error::Events)?, *options);
        if let Some((width, height)) = places.frame.filter(|&own| own != size) {
            return Err(Error::RegionFrame { width, height });
        }
        for place in places {
            place
                .meets(size)
                .then_some(())
                .ok_or(Error::RegionOutside)?;
            options.max_boxes = options.max_boxes.max(MAX_TRACKS as u16);
        }
        Ok(options)
    }

    /// The scans of [`watch`](Self::watch), for firmware that runs them itself, such as in slices.
    /// A plan that is dropped part-way loses nothing.
    #[inline(never)]
    pub fn plan(
        &mut self,
        model: &Model<'_>,
        frame: &Frame<'_>,
        options: &Options,
        elapsed_ms: u32,
    ) -> Result<Plan, Error> {
        let threshold = options.threshold.or(model.threshold());
        self.tracker.threshold = threshold.ok_or(Error::WrongModel)?;
        self.tracker.frame = Some(frame.size());
        let mut plan = Plan::whole(Self::suited(model, frame.size(), options)?, frame.size())?;
        if model.places().is_ok_and(|it| it.skips_still) {
            let ms = elapsed_ms.min(u16::MAX.into()) as u16;
            (self.focus).narrow(&mut plan, frame, &self.boxes, &self.tracker, ms);
            // A network of one input size takes as long over a part as over all.
            if model
                .single_shot()
                .is_some_and(|it| it.head.settings.size[0] != 0)
            {
                plan.undivide();
            }
        }
        Ok(plan)
    }

    /// The classes that have started and not ended, each after the index of its region.
    pub fn active(&self) -> impl Iterator<Item = (Option<u8>, ClassId)> {
        self.switches.active()
    }

    /// The objects in the last frame.
    pub fn tracks(&self) -> impl Iterator<Item = Track> {
        self.tracker.tracks()
    }

    /// The counts so far, at each of the model's [places](Model::places) in order.
    pub fn counts(&self) -> impl Iterator<Item = Count> {
        self.counter.counts()
    }

    /// The boxes of the last frame, best first.
    pub fn boxes(&self) -> &[Detection] {
        &self.boxes
    }
}
