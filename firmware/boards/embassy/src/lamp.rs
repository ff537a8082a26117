//! A board whose one LED tells a blind camera from an empty room.

use embedded_hal::digital::{OutputPin, PinState};
use tinyvote_firmware::app::{Event, Observer};
use tinyvote_firmware::{device::Board, scan::PresenceState};

/// An LED that is lit while the object is present, and blinks while nothing can be detected.
pub struct Lamp<P> {
    name: &'static str,
    led: P,
    on: PinState,
    lit: bool,
}

impl<P> Lamp<P> {
    /// The board called `name`, whose `led` is lit at the level `on`.
    pub fn new(name: &'static str, led: P, on: PinState) -> Self {
        let lit = false;
        Self { name, led, on, lit }
    }
}

impl<P> Board for Lamp<P> {
    fn name(&self) -> &str {
        self.name
    }
}

impl<P: OutputPin> Observer for Lamp<P> {
    fn observe(&mut self, event: Event<'_>, state: PresenceState) {
        self.lit = match (event, state) {
            (Event::NoModel | Event::Refused(_), _) => !self.lit,
            (_, PresenceState::Present) => true,
            (_, PresenceState::Absent) => false,
            _ => !self.lit,
        };
        let _ = self
            .led
            .set_state(if self.lit { self.on } else { !self.on });
    }
}
