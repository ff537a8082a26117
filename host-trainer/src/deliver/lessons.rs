//! Having a device learn what is ordinary, and fetching what it has learnt.

use super::connection::Connection;
use super::session::unexpected;
use crate::base::error::{DeviceFault, Result};
use crate::base::progress::Progress;
use crate::data::Examples;
use crate::model::{Runner, Trained};
use std::thread;
use std::time::{Duration, Instant};
use tinyvote_firmware::{Learning, device};
use tinyvote_format::link::{self, Order, Reply, Request};

/// The time between questions to a device that is learning.
const PAUSE: Duration = Duration::from_millis(200);
/// A device that takes no example for so long has no input that its model takes. It outlasts the doze of a camera.
const STALLED: Duration = Duration::from_secs(60);

impl Connection {
    fn order(&mut self, order: Order) -> Result<Option<link::Progress>> {
        match self.session.ask(&Request::Learn(order)) {
            Ok(Reply::Learning { lesson, .. }) => Ok(lesson),
            Ok(_) => Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => {
                Err(DeviceFault::CannotLearn(self.session.name.clone()).into())
            }
            Err(error) => Err(error),
        }
    }

    fn begin_lesson(&mut self, learning: Learning, is_shown: bool) -> Result<()> {
        let is_afresh = learning == Learning::Afresh;
        self.order(Order::Begin {
            is_afresh,
            is_shown,
        })
        .map(drop)
    }

    fn lesson(&mut self) -> Result<link::Progress> {
        let lesson = self.order(Order::Ask)?;
        lesson.ok_or_else(|| self.session.refusal(device::Error::NoLesson))
    }

    /// Has the device take what its own sensor gives for ordinary, for so much `time` or else until it
    /// has seen enough, and keep that.
    pub fn learn(
        &mut self,
        learning: Learning,
        time: Option<Duration>,
        progress: &dyn Progress,
    ) -> Result<link::Progress> {
        self.begin_lesson(learning, false)?;
        let (started, mut lesson) = (Instant::now(), self.lesson()?);
        let (steps, mut shown, mut fed) = (100, 0, started);
        progress.begin("learning", steps);
        while time.map_or(lesson.wanted > 0, |time| started.elapsed() < time) {
            thread::sleep(PAUSE);
            let before = std::mem::replace(&mut lesson, self.lesson()?);
            if lesson.examples > before.examples {
                fed = Instant::now();
            } else if time.is_none() && fed.elapsed() > STALLED {
                Err(self.session.refusal(device::Error::NoSensors))?;
            }
            let all = f64::from(lesson.examples) + f64::from(lesson.wanted);
            let done = time.map_or(f64::from(lesson.examples) / all, |time| {
                started.elapsed().div_duration_f64(time)
            });
            while shown < steps.min((done * steps as f64) as usize) {
                shown += 1;
                progress.step();
            }
        }
        self.order(Order::Keep).map(|_| lesson)
    }

    /// The same for `examples` in place of its sensor's. They were read for `trained`, which it holds.
    pub fn learn_from(
        &mut self,
        learning: Learning,
        trained: &Trained,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<link::Progress> {
        self.begin_lesson(learning, true)?;
        self.classify(trained, examples, progress)?;
        let lesson = self.lesson()?;
        self.order(Order::Keep).map(|_| lesson)
    }

    /// Has the device go back to its model as that was shipped.
    pub fn forget(&mut self) -> Result<()> {
        self.order(Order::Forget).map(drop)
    }
}
