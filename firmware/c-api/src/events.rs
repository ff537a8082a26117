//! From answers and frames to events.

use crate::classifier::tv_decision;
use crate::detector::{scan_options, tv_box, tv_rect, tv_scan_options};
use crate::frame::{self, tv_frame};
use crate::model::{Watched, tv_model};
use crate::pointer::{Opaque, Output, cleared, initialise, input, inputs, object, object_mut};
use crate::status::{Outcome, status, tv_status};
use core::ffi::c_void;
use tinyvote_firmware::events::{Event, EventKind, Events, Queue, Time};
use tinyvote_firmware::scan::Detection;
use tinyvote_firmware::{ClassId, Decision, Model, Score};

/// Turns a model's answers into events, by the trigger, lines and zones that `tinyvote configure`
/// has stored in it, and keeps the last 32 for a host. It takes 7.5 KiB, so make it static.
#[repr(C)]
pub struct tv_events {
    opaque: [u64; 960],
}

impl Opaque for tv_events {
    type Inner = Stage;
    const TAG: usize = 0x7476_4556;
}

/// What happened.
#[repr(u8)]
pub enum tv_event_kind {
    /// A class has come.
    TV_EVENT_START = 0,
    /// It has gone.
    TV_EVENT_END = 1,
    /// An object has crossed a line: from left to right, if the line runs downwards.
    TV_EVENT_FORWARD = 2,
    /// It has crossed the other way.
    TV_EVENT_BACK = 3,
    /// An object has come into a zone.
    TV_EVENT_ENTER = 4,
    /// It has left the zone, or is no longer seen.
    TV_EVENT_EXIT = 5,
}

/// Something that has just happened.
#[repr(C)]
pub struct tv_event {
    /// What happened.
    pub kind: tv_event_kind,
    /// The index of the line, zone or region, in the order that `tinyvote inspect` shows, or -1.
    pub place: i8,
    /// The class that started or ended, or that of the object.
    pub class_id: u16,
    /// The object's id, at a line or a zone.
    pub track: u32,
    /// The line's crossings in this direction so far, or the objects that are now in the zone.
    pub count: u32,
}

/// An object that is being followed.
#[repr(C)]
pub struct tv_track {
    /// Its number, from 1.
    pub id: u32,
    /// Where it is, and the score of its last box.
    pub found: tv_box,
    /// What it is.
    pub class_id: u16,
}

/// Called with each event, and with the context of `tv_events_init`.
pub type tv_event_handler =
    Option<unsafe extern "C" fn(context: *mut c_void, event: *const tv_event)>;

/// All that a `tv_events` holds.
pub struct Stage {
    model: Watched<Model<'static>>,
    events: Events,
    queue: Queue,
    handler: (tv_event_handler, *mut c_void),
    /// The application's clock at the last input, and that as a time that does not wrap.
    last_ms: u32,
    time: Time,
}

impl Stage {
    /// Its queue, for a link whose store has the model with this `id`. That gives the names.
    pub(crate) fn queue(&mut self, id: Option<u32>) -> &mut Queue {
        if self.model.get().ok().map(Model::id) != id {
            self.queue.clear();
        }
        &mut self.queue
    }

    /// Has `step` take an input of `now_ms`, and passes on its events.
    #[inline(always)]
    fn take(
        &mut self,
        now_ms: u32,
        step: impl FnOnce(&mut Events, &Model<'_>, u32, &mut dyn FnMut(Event)) -> Outcome,
    ) -> Outcome {
        let (model, elapsed_ms) = (self.model.get()?, now_ms.wrapping_sub(self.last_ms));
        let (time, queue, handler) = (self.time.after(elapsed_ms), &mut self.queue, self.handler);
        step(&mut self.events, model, elapsed_ms, &mut |event| {
            queue.push(event, Some(time));
            if let (Some(handler), context) = handler {
                // SAFETY: it is the application's own function and context.
                unsafe { handler(context, &event.into()) };
            }
        })?;
        (self.last_ms, self.time) = (now_ms, time);
        Ok(())
    }
}

impl From<Event> for tv_event {
    fn from(event: Event) -> Self {
        Self {
            kind: match event.kind {
                EventKind::Start => tv_event_kind::TV_EVENT_START,
                EventKind::Forward => tv_event_kind::TV_EVENT_FORWARD,
                EventKind::Back => tv_event_kind::TV_EVENT_BACK,
                EventKind::Enter => tv_event_kind::TV_EVENT_ENTER,
                EventKind::Exit => tv_event_kind::TV_EVENT_EXIT,
                _ => tv_event_kind::TV_EVENT_END,
            },
            place: event.place.map_or(-1, |place| place as i8),
            class_id: event.class.0,
            track: event.track,
            count: event.count,
        }
    }
}

/// Starts with nothing seen. `handler` may be NULL, if only a host wants the events.
///
/// Each call below takes `now_ms`, a clock in milliseconds that may wrap, such as `millis()`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_events_init(
    events: *mut tv_events,
    model: *const tv_model,
    handler: tv_event_handler,
    context: *mut c_void,
) -> tv_status {
    status(|| unsafe {
        // In two steps, so that no copy of it is ever on the stack.
        let checked = object(model).and_then(Watched::get).and_then(|model| {
            model.trigger()?;
            Ok(model.places().map(|_| model)?)
        });
        initialise(events, || {
            let model = checked?;
            Ok(Stage {
                model: Watched::new(model, *model),
                events: const { Events::blank() },
                queue: const { Queue::new() },
                handler: (handler, context),
                last_ms: 0,
                time: Time::default(),
            })
        })?;
        Ok(object_mut(events)?.events.restart(checked?)?)
    })
}

/// Takes a classifier's next decision. `region` is its index, or -1 for a model without regions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_events_decided(
    events: *mut tv_events,
    decision: *const tv_decision,
    region: i8,
    now_ms: u32,
) -> tv_status {
    status(|| unsafe {
        let decision = Decision::from(input(decision)?);
        object_mut(events)?.take(now_ms, |events, _, _, each| {
            match u8::try_from(region) {
                Ok(region) => events.decided_in(region, &decision, each),
                Err(_) => events.decided(&decision, each),
            }
            Ok(())
        })
    })
}

/// The bytes of scratch that `tv_events_watch` needs. `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_events_scratch_size(
    model: *const tv_model,
    width: u16,
    height: u16,
    options: *const tv_scan_options,
    size: *mut usize,
) -> tv_status {
    status(|| unsafe {
        let (model, options) = (object(model)?.get()?, scan_options(options, 0));
        Output::new(size)?.set(Events::scratch_size(model, (width, height), &options)?)
    })
}

/// Has a detector scan what needs it of the next `frame`, and tracks and counts what it finds.
/// `options` may be NULL. The scratch is free again afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_events_watch(
    events: *mut tv_events,
    frame: *const tv_frame,
    options: *const tv_scan_options,
    scratch: *mut u8,
    size: usize,
    now_ms: u32,
) -> tv_status {
    status(|| unsafe {
        let (frame, options) = (frame::frame(frame)?, scan_options(options, 0));
        let scratch = cleared(scratch, size)?;
        object_mut(events)?.take(now_ms, |events, model, elapsed_ms, each| {
            Ok(events.watch(model, &frame, &options, scratch, elapsed_ms, each)?)
        })
    })
}

/// As `tv_events_watch`, for `count` boxes that you have found yourself, best first. `classes`
/// holds as many, or is NULL if all are of class 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_events_detected(
    events: *mut tv_events,
    boxes: *const tv_box,
    classes: *const u16,
    count: usize,
    now_ms: u32,
) -> tv_status {
    status(|| unsafe {
        let (boxes, classes) = (inputs(boxes, count)?, inputs(classes, count).unwrap_or(&[]));
        let boxes = boxes.iter().enumerate().map(|(index, it)| {
            let mut found = Detection::new(it.rect.into(), Score::from_bits(it.score));
            found.class = classes.get(index).map_or(found.class, |&it| ClassId(it));
            found
        });
        object_mut(events)?.take(now_ms, |events, _, elapsed_ms, each| {
            events.detected(boxes, elapsed_ms, each);
            Ok(())
        })
    })
}

/// Gives the object with this `index` in the last frame, or past the last `TV_ERROR_OPTIONS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_events_track(
    events: *const tv_events,
    index: usize,
    track: *mut tv_track,
) -> tv_status {
    status(|| unsafe {
        let (out, track) = (
            Output::new(track)?,
            object(events)?.events.tracks().nth(index),
        );
        let track = track.ok_or(tv_status::TV_ERROR_OPTIONS)?;
        let (rect, score) = (tv_rect::from(track.rect), track.score.to_bits());
        out.set(tv_track {
            id: track.id,
            found: tv_box { rect, score },
            class_id: track.class.0,
        })
    })
}

/// Gives the crossings of the line with the index `place`, or the entries and exits of that zone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_events_count(
    events: *const tv_events,
    place: usize,
    forward: *mut u32,
    back: *mut u32,
) -> tv_status {
    status(|| unsafe {
        let (forward, back) = (Output::new(forward)?, Output::new(back)?);
        let count = object(events)?.events.counts().nth(place);
        let count = count.ok_or(tv_status::TV_ERROR_OPTIONS)?;
        forward.set(count.forward).and(back.set(count.back))
    })
}
