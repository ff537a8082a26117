//! Steadies a stream of yes and no: on after `needed` of the last few, and off with hysteresis.

use tinyvote_format::Trigger;

/// A switch that single answers do not move.
#[derive(Clone, Debug)]
pub struct Debounce {
    /// A bit for each recent yes, the newest lowest.
    history: u32,
    /// The answers since it switched on, counted from one; or zero while it is off.
    on_for: u16,
    /// The no in a row.
    missed: u16,
}

impl Debounce {
    pub const OFF: Self = Self {
        history: 0,
        on_for: 0,
        missed: 0,
    };

    pub fn is_on(&self) -> bool {
        self.on_for > 0
    }

    /// Whether it is off, and remembers no yes.
    pub fn is_at_rest(&self) -> bool {
        !self.is_on() && self.history == 0
    }

    /// Whether the last answer agrees with the switch, so that repeating it would not switch it on.
    pub fn is_settled(&self) -> bool {
        (self.history & 1 == 1) == self.is_on()
    }

    /// Takes the next answer, under a `trigger` that is valid.
    pub fn count(&mut self, trigger: &Trigger, yes: bool) {
        let recent = u32::MAX >> (u32::BITS - u32::from(trigger.of));
        self.history = (self.history << 1 | u32::from(yes)) & recent;
        self.missed = match yes {
            true => 0,
            false => self.missed.saturating_add(1),
        };
        if !self.is_on() {
            self.on_for = (self.history.count_ones() >= u32::from(trigger.needed)).into();
        } else if self.on_for >= trigger.hold && self.missed >= trigger.release.max(1) {
            *self = Self::OFF;
        } else {
            self.on_for = self.on_for.saturating_add(1);
        }
    }
}
