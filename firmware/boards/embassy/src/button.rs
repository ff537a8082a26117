//! The button that starts a lesson.

use embedded_hal::digital::InputPin;
use tinyvote_firmware::Learning;

/// A switch from a pin to ground.
pub struct Button<P> {
    pin: P,
    was_up: bool,
}

impl<P: InputPin> Button<P> {
    /// `pin` must be pulled up.
    pub fn new(pin: P) -> Self {
        Self { pin, was_up: false }
    }

    /// One lesson for each press. So a switch that sticks does not go on teaching whatever comes.
    pub fn lesson(&mut self) -> Option<Learning> {
        let is_up = self.pin.is_high().unwrap_or(true);
        (core::mem::replace(&mut self.was_up, is_up) && !is_up).then_some(Learning::Afresh)
    }
}
