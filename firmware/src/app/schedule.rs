//! When the next round is due. There is no clock: time is what has been slept.

use tinyvote_format::link::{Order, Request};

/// How long the work buffer stays a PC's after a request that uses it. A PC repeats a lost request
/// after 300 ms, so this outlasts a few.
const LEASE_MS: u32 = 1000;
/// How long to listen on after a request that does not, such as the greeting before one that does.
const LINGER_MS: u32 = 200;
/// The longest nap, and so the wait for an answer from a sleeping device. At 115,200 baud 116 bytes
/// arrive meanwhile, which the port's buffer holds.
pub(super) const NAP_MS: u32 = 10;
/// The longest deep sleep, so that a watchdog is fed.
const DOZE_MS: u32 = 1000;

/// The time until the next round.
#[derive(Default)]
pub(super) struct Schedule {
    left_ms: u32,
    /// Whether a PC has spoken since the last round.
    talking: bool,
    dozing: bool,
}

impl Schedule {
    pub fn pause(ms: u32) -> Self {
        Self {
            left_ms: ms,
            ..Self::default()
        }
    }

    pub fn doze(ms: u32) -> Self {
        Self {
            dozing: true,
            ..Self::pause(ms)
        }
    }

    /// The milliseconds to sleep deeply now, in a doze.
    pub fn next_doze(&self) -> Option<u32> {
        self.dozing.then_some(self.left_ms.min(DOZE_MS))
    }

    pub fn dozed(&mut self, ms: u32) {
        self.left_ms = self.left_ms.saturating_sub(ms);
    }

    /// Makes time for `request` and whatever follows it.
    pub fn heard(&mut self, request: &Request<'_>) {
        if is_poll(request) {
            // It takes time, so a host that never pauses still lets a round come.
            self.left_ms = self.left_ms.saturating_sub(1);
            return;
        }
        if self.dozing {
            *self = Self::default();
        }
        self.left_ms = match (uses_work(request), self.talking) {
            (true, _) => self.left_ms.max(LEASE_MS),
            (false, false) => self.left_ms.max(LINGER_MS),
            // Only the first of these counts, so that a PC that polls does not stop the sensor.
            (false, true) => self.left_ms.saturating_sub(1),
        };
        self.talking = true;
    }

    /// The milliseconds to sleep now, if any.
    pub fn nap(&mut self) -> Option<u32> {
        let nap = self.left_ms.min(if self.talking { 1 } else { NAP_MS });
        self.left_ms -= nap;
        (nap > 0).then_some(nap)
    }

    pub fn is_due(&self) -> bool {
        self.left_ms == 0
    }
}

/// Whether `request` only fetches events or follows a lesson. A host does that all day, so it ends no
/// scan and no doze.
pub(super) fn is_poll(request: &Request<'_>) -> bool {
    matches!(request, Request::Events { .. } | Request::Learn(Order::Ask))
}

/// Whether `request`, or what follows it, may use the work buffer.
pub(super) fn uses_work(request: &Request<'_>) -> bool {
    !matches!(
        request,
        Request::Hello { .. } | Request::Info | Request::Access | Request::Learn(_)
    )
}
