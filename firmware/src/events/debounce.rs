//! Steadies a stream of yes and no: on after `needed` of the last `window`, and off with hysteresis.

use crate::error::Error;

/// The longest window, which is the bits of a history.
const LONGEST_WINDOW: u8 = u32::BITS as u8;

/// When a [`Debounce`] switches. Times are counted in answers.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// It switches on when this many of the last `window` answers were yes.
    pub needed: u8,
    pub window: u8,
    /// It stays on for at least this long.
    pub hold: u16,
    /// It then switches off after this many no in a row.
    pub release: u16,
}

/// A switch that single answers do not move.
#[derive(Clone, Debug)]
pub struct Debounce {
    rule: Rule,
    /// A bit for each recent yes, the newest lowest.
    history: u32,
    /// The answers since it switched on, if it is on.
    on_for: Option<u16>,
    /// The no in a row.
    missed: u16,
}

impl Debounce {
    /// Starts off.
    pub fn new(rule: Rule) -> Result<Self, Error> {
        if rule.needed == 0 || !(rule.needed..=LONGEST_WINDOW).contains(&rule.window) {
            return Err(Error::Options);
        }
        Ok(Self {
            rule,
            history: 0,
            on_for: None,
            missed: 0,
        })
    }

    pub fn is_on(&self) -> bool {
        self.on_for.is_some()
    }

    /// Whether the last answer agrees with the switch, so that repeating it would not switch it on.
    pub fn is_settled(&self) -> bool {
        (self.history & 1 == 1) == self.is_on()
    }

    /// Takes the next answer.
    pub fn count(&mut self, yes: bool) {
        let rule = &self.rule;
        self.history =
            (self.history << 1 | u32::from(yes)) & u32::MAX >> (LONGEST_WINDOW - rule.window);
        self.missed = if yes {
            0
        } else {
            self.missed.saturating_add(1)
        };
        self.on_for = match self.on_for.map(|time| time.saturating_add(1)) {
            Some(time) if time >= rule.hold && self.missed >= rule.release.max(1) => {
                self.history = 0;
                None
            }
            None if self.history.count_ones() >= u32::from(rule.needed) => Some(0),
            on_for => on_for,
        };
    }
}
