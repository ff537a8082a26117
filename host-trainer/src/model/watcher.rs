//! Runs a model over frames in order, as the camera application does.

use super::detect::ScanOptions;
use super::event::Event;
use super::places::{Counted, Places};
use super::trained::Trained;
use crate::base::error::{Error, OptionFault, Result};
use crate::data::pictures::{self, FrameClock, Picture, Taken};
use tinyvote_firmware::events::{self, Events, MAX_TRACKS, Time, Track};
use tinyvote_firmware::scan::{Detector, Frame, Options, Presence, PresenceOptions, PresenceState};
use tinyvote_firmware::{Classifier, scratch_size};

/// Turns frames into tracks, counts and events, with the firmware's own code.
///
/// ```
/// use tinyvote::data::pictures::Picture;
/// use tinyvote::model::{Trained, Watcher};
///
/// let photo = Picture::open(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/astronaut.jpg"))?;
/// let mut watcher = Watcher::new(&Trained::load("face-fast")?, 10.0, &Default::default())?;
/// assert!(watcher.watch(&photo)?.is_empty());
/// let events = watcher.watch(&photo)?;
/// assert_eq!(events[0].to_string(), r#"{"seconds":0.100,"event":"start","class":"face"}"#);
/// # Ok::<(), tinyvote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Watcher {
    trained: Trained,
    options: ScanOptions,
    clock: FrameClock,
    presence: Presence,
    events: Events,
    /// The width and height of the first frame, and the frames so far.
    size: Option<(u16, u16)>,
    frames: usize,
    /// The scans that the last frame needed.
    pub(crate) scans: Vec<Options>,
    /// Whether it had more boxes than were kept.
    pub(crate) dropped: bool,
}

impl Watcher {
    /// For frames that come at `fps` a second. The `options` of a scan are for a detector.
    pub fn new(trained: &Trained, fps: f64, options: &ScanOptions) -> Result<Self> {
        trained.check_events()?;
        OptionFault::check(trained.takes_frames(), "model", "one that takes pictures")?;
        let mut checks = PresenceOptions::default();
        // Compression can make the frames of a working camera identical.
        checks.frozen_after = 0;
        Ok(Self {
            clock: FrameClock::new(Some(fps), "")?,
            options: ScanOptions {
                max_boxes: options.max_boxes.or(Some(MAX_TRACKS as u16)),
                ..options.clone()
            },
            presence: Presence::new(checks)?,
            events: Events::new(&trained.model())?,
            trained: trained.clone(),
            size: None,
            frames: 0,
            scans: Vec::new(),
            dropped: false,
        })
    }

    /// Takes the next frame, which must be of the first one's size, and returns its events.
    pub fn watch(&mut self, picture: &Picture) -> Result<Vec<Event>> {
        let frame = &picture.frame();
        let (width, height) = *self.size.get_or_insert(frame.size());
        if frame.size() != (width, height) {
            Err(tinyvote_firmware::Error::FrameSize { width, height })?;
        }
        let (time, elapsed_ms) = times(self.clock, self.frames);
        let mut found = Vec::new();
        let each = &mut |event| found.push(event);
        self.scans.clear();
        if !self.presence.look(frame) {
            if self.presence.state() == PresenceState::Covered {
                self.events.missed(elapsed_ms, each);
            }
        } else if self.trained.is_detector() {
            self.scan(picture, elapsed_ms, each)?;
        } else {
            self.classify(frame, each)?;
        }
        self.frames += 1;
        let named = |event: &events::Event| event.record(&self.trained.model(), Some(time)).into();
        Ok(found.iter().map(named).collect())
    }

    /// As [`watch`](Self::watch), with an error that names the file.
    pub(crate) fn watch_taken(&mut self, taken: &Taken) -> Result<Vec<Event>> {
        self.watch(&taken.picture).map_err(|error| Error::Scan {
            path: taken.file.clone(),
            size: taken.picture.layout().size(),
            error: error.into(),
        })
    }

    fn scan(
        &mut self,
        picture: &Picture,
        elapsed_ms: u32,
        each: &mut dyn FnMut(events::Event),
    ) -> Result<()> {
        let (model, frame) = (&self.trained.model(), &picture.frame());
        let options = self.options.for_picture(picture)?;
        let scratch = &mut vec![0; Events::scratch_size(model, frame.size(), &options)?];
        let mut plan = self.events.plan(model, frame, &options, elapsed_ms)?;
        while let Some(part) = plan.next() {
            plan.add(Detector::new(model, frame.size(), &part, scratch)?.detect(frame)?);
            self.scans.push(part);
        }
        self.dropped = plan.boxes().dropped();
        self.events.detected(plan.boxes().iter(), elapsed_ms, each);
        Ok(())
    }

    fn classify(&mut self, frame: &Frame<'_>, each: &mut dyn FnMut(events::Event)) -> Result<()> {
        let model = &self.trained.model();
        let scratch = &mut vec![0; scratch_size(model)];
        let mut classifier = Classifier::new(model, scratch)?;
        if model.regions().next().is_none() {
            self.events
                .decided(&classifier.classify_frame(frame)?, each);
        }
        for (region, index) in model.regions().zip(0..) {
            let decision = classifier.classify_region(frame, &region)?;
            self.events.decided_in(index, &decision, each);
        }
        Ok(())
    }

    /// The objects in the last frame, by their ids.
    pub fn tracks(&self) -> Vec<Track> {
        by_id(self.events.tracks())
    }

    /// The counts so far, at each line and zone.
    pub fn counts(&self) -> Vec<Counted> {
        let places = Places::of(&self.trained.model()).each.into_iter();
        (places.zip(self.events.counts()))
            .map(|(place, count)| Counted::new(place, [count.forward, count.back]))
            .collect()
    }
}

/// The time of the frame with this number, and the milliseconds since the one before, as a device's
/// clock gives them.
pub(super) fn times(clock: FrameClock, frame: usize) -> (Time, u32) {
    let [before, now] = [frame.saturating_sub(1), frame].map(|it| Time::from(clock.time(it)));
    (now, now.since(before))
}

pub(super) fn by_id(tracks: impl Iterator<Item = Track>) -> Vec<Track> {
    let mut tracks = Vec::from_iter(tracks);
    tracks.sort_by_key(|track| track.id);
    tracks
}

impl Trained {
    /// Whether it is a detector, or a classifier of pictures.
    pub fn takes_frames(&self) -> bool {
        (self.inputs()).map_or(self.is_detector(), |it| {
            it.front_end.picture_size().is_some()
        })
    }

    /// How pictures must be opened for it, given the user's `options`.
    pub(crate) fn opening(&self, options: &ScanOptions) -> pictures::Options {
        match self.inputs() {
            Ok(inputs) => inputs.front_end.opening(&options.pictures),
            Err(_) => options.suited(self).pictures,
        }
    }
}
