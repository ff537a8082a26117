//! When a stream of answers starts an event, and when it ends one.
//!
//! ```text
//! | needed: u8 | of: u8 | hold: varint | release: varint | idle: optional varint |
//! | smooth: u8, unless it is 1 |
//! ```

use crate::error::{Error, Part};
use crate::limits;
use crate::values::ClassId;
use serde::{Deserialize, Serialize};

/// When a class starts and ends. Times are counted in answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trigger {
    /// A class starts when this many of the last `of` answers gave it.
    pub needed: u8,
    /// From `needed` to [`limits::TRIGGER_ANSWERS`].
    pub of: u8,
    /// It lasts for at least this long.
    pub hold: u16,
    /// It then ends after this many answers in a row without it.
    pub release: u16,
    /// The class that means that nothing is happening. It never starts.
    pub idle: Option<ClassId>,
    /// For a signal, each answer is first replaced by the vote of the last so many, which vote with
    /// their scores. From 1 to [`limits::SMOOTHED_ANSWERS`].
    #[serde(skip_deserializing, skip_serializing_if = "is_one")]
    pub smooth: u8,
}

fn is_one(count: &u8) -> bool {
    *count == 1
}

impl Default for Trigger {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Trigger {
    /// That of a model without one: two answers of three start a class, and three end it.
    pub const DEFAULT: Self = Self {
        needed: 2,
        of: 3,
        hold: 0,
        release: 3,
        idle: None,
        smooth: 1,
    };

    /// Whether `needed`, `of` and `smooth` are in their ranges.
    pub fn is_valid(&self) -> bool {
        self.needed > 0
            && (self.needed..=limits::TRIGGER_ANSWERS as u8).contains(&self.of)
            && (1..=limits::SMOOTHED_ANSWERS as u8).contains(&self.smooth)
    }

    pub(crate) fn check(section: &[u8], classes: usize) -> Result<Self, Error> {
        let trigger = match postcard::take_from_bytes::<Self>(section) {
            Ok((trigger, [])) => Self {
                smooth: 1,
                ..trigger
            },
            Ok((trigger, &[smooth])) => Self { smooth, ..trigger },
            _ => return Err(Part::Events.into()),
        };
        let is_known = |idle: ClassId| usize::from(idle.0) < classes;
        Part::Events.require(trigger.is_valid() && trigger.idle.is_none_or(is_known))?;
        Ok(trigger)
    }
}
