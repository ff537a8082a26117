//! What the application tells its board.

use crate::device::{self, Board};
use crate::error::Error;
use crate::events::{self, presence::PresenceState};
use crate::run::{detector::boxes::Detections, lesson::Learning, map::Map};
use crate::sensor::camera;
use core::time::Duration;
use tinyvote_format::{Decision, Model, link::Progress};

/// What became of a frame, a row of readings or a window of samples.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A detector scanned it.
    Scanned(Detections<'a>),
    /// A classifier decided on it.
    Classified(Decision),
    /// A classifier decided on each of its [regions](tinyvote_format::Model::regions), in order.
    Regions(&'a [Decision]),
    /// It needed no scan: the exposure is settling, or it is blank, frozen or unchanged.
    Skipped,
    /// The camera did not give it.
    CaptureFailed(camera::Error),
    /// None was taken, because the store is empty.
    NoModel,
    /// None was taken, because the model does not suit the sensor, the options or the work buffer.
    Refused(Error),
}

/// How a lesson that the board [asked for](Observer::wants_lesson) is going.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LessonState {
    /// It goes on until it has seen enough.
    Learning(Progress),
    /// It has, and the store has kept it.
    Kept,
    /// It could not be started or kept, and the device knows what it did before.
    Failed(device::Error),
}

/// A [`Board`] that an [`App`](super::App) keeps informed. The app answers for its sensor itself.
pub trait Observer: Board {
    /// Called for each frame, row or window, with the state that the wake pin now shows.
    fn observe(&mut self, event: Event<'_>, state: PresenceState) {
        let _ = (event, state);
    }

    /// Called for each [event](crate::events) of `model`, before its input is [observed](Self::observe).
    /// The app also keeps it for a host.
    fn happened(&mut self, event: events::Event, model: &Model<'_>) {
        let _ = (event, model);
    }

    /// Called with the map of each frame that is scored by patches, before it is [observed](Self::observe).
    fn mapped(&mut self, map: Map<'_>) {
        let _ = map;
    }

    /// Whether to take what the sensor gives from now on for ordinary, such as when a button has been
    /// pressed. It is asked before each round, unless such a lesson is under way. It needs the feature `learn`.
    fn wants_lesson(&mut self) -> Option<Learning> {
        None
    }

    /// Called after each round of such a lesson, and at its end.
    fn lesson(&mut self, state: LessonState) {
        let _ = state;
    }

    /// The time since the board started, if it has a clock. Without one, events have no time, and
    /// the tracker takes a frame to last a tenth of a second beyond the pause.
    fn uptime(&mut self) -> Option<Duration> {
        None
    }

    /// Called after every slice of a scan, every request and every nap: the place
    /// to feed a watchdog. While it returns false, the app stops.
    fn keep_running(&mut self) -> bool {
        true
    }

    /// Whether something calls for a look, such as a motion sensor. It ends a doze, and none
    /// begins while it lasts.
    fn is_stirred(&mut self) -> bool {
        false
    }

    /// Sleeps as deeply as the board can for at most `ms`, which is a second or less, and returns
    /// how long that was. A byte on the link, or whatever stirs the board, must end the sleep.
    /// With `None`, the default, the application naps as it does between frames.
    fn doze(&mut self, ms: u32) -> Option<u32> {
        let _ = ms;
        None
    }
}
