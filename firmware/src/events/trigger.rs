//! Starts and ends each class, from the answers that give it.

use super::debounce::Debounce;
use super::event::{Event, Sink};
use super::smoothing::Recent;
use tinyvote_format::link::EventKind;
use tinyvote_format::{ClassId, Score, Trigger, limits};

/// The classes that are on or were lately given. One more waits until another has ended.
const WATCHED: usize = limits::REGIONS;

/// A class in a region, or in the whole input.
#[derive(Clone, Debug)]
struct Switch {
    region: Option<u8>,
    class: ClassId,
    debounce: Debounce,
}

/// The state of a model's [`Trigger`].
#[derive(Clone, Debug)]
pub struct Switches {
    trigger: Trigger,
    /// One that is at rest is free.
    each: [Switch; WATCHED],
    recent: Recent,
}

impl Switches {
    #[inline(always)]
    pub const fn new(trigger: Trigger) -> Self {
        const FREE: Switch = Switch {
            region: None,
            class: ClassId(0),
            debounce: Debounce::OFF,
        };
        let each = [FREE; _];
        Self {
            trigger,
            each,
            recent: Recent::NONE,
        }
    }

    /// The class that an answer counts as, which gave this `class` with this `score`.
    #[inline(always)]
    pub fn smoothed(&mut self, class: Option<ClassId>, score: Score) -> Option<ClassId> {
        self.recent
            .vote((class, score.to_bits()), self.trigger.smooth)
    }

    /// The classes that have started and not ended, each after its region.
    pub fn active(&self) -> impl Iterator<Item = (Option<u8>, ClassId)> {
        let on = self.each.iter().filter(|it| it.debounce.is_on());
        on.map(|it| (it.region, it.class))
    }

    /// Takes the next answer for `region`, which gave these `classes`. Ends are told before starts.
    #[inline(never)]
    pub fn count(&mut self, region: Option<u8>, classes: &[ClassId], sink: Sink<'_>) {
        let trigger = self.trigger;
        let mut count = |switch: &mut Switch, yes: bool| {
            let was_on = switch.debounce.is_on();
            switch.debounce.count(&trigger, yes);
            let kind = match (was_on, switch.debounce.is_on()) {
                (false, true) => EventKind::Start,
                (true, false) => EventKind::End,
                _ => return,
            };
            sink(Event {
                kind,
                class: switch.class,
                place: region,
                track: 0,
                count: 0,
            });
        };
        let is_own = |it: &Switch| !it.debounce.is_at_rest() && it.region == region;
        for switch in &mut self.each {
            if is_own(switch) && !classes.contains(&switch.class) {
                count(switch, false);
            }
        }
        for &class in classes.iter().filter(|&&it| Some(it) != trigger.idle) {
            let own = (self.each.iter()).position(|it| is_own(it) && it.class == class);
            let at = own.or_else(|| self.each.iter().position(|it| it.debounce.is_at_rest()));
            if let Some(switch) = at.and_then(|at| self.each.get_mut(at)) {
                (switch.region, switch.class) = (region, class);
                count(switch, true);
            }
        }
    }
}
