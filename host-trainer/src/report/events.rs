//! The figures of events as text.

use super::figures::{duration, shown};
use crate::base::text::{counted, rounded};
use crate::measure::{EventFigures, FalseEvents};
use std::fmt;
use tinyvote_format::Trigger;

/// From this many false events, their rate is known to within about a half.
const ENOUGH: usize = 10;

/// What `trigger` does, for a model of these `classes`.
pub(crate) fn worded_trigger(trigger: &Trigger, classes: &[String]) -> String {
    let Trigger {
        needed,
        of,
        release,
        smooth,
        ..
    } = trigger;
    let mut text = format!(
        "a class starts with {needed} of {of} answers, and ends after {release} without it"
    );
    if *smooth > 1 {
        text += &format!("; answers are smoothed over {smooth}");
    }
    if let Some(idle) = trigger
        .idle
        .and_then(|idle| classes.get(usize::from(idle.0)))
    {
        text += &format!("; {idle} is idle");
    }
    text
}

impl fmt::Display for FalseEvents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.false_events, "false event"))?;
        let (Some(hours), Some(rate), Some(most)) = (
            self.hours,
            self.false_events_an_hour,
            self.false_events_an_hour_at_most,
        ) else {
            return Ok(());
        };
        write!(f, " in {}", duration(hours))?;
        if self.false_events > 0 {
            write!(f, ", or {} an hour", rounded(rate, 3))?;
        }
        if self.false_events < ENOUGH {
            write!(
                f,
                "; so short a time shows only that the rate is under {} an hour (95%)",
                rounded(most, 2)
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for EventFigures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pct) = self.missed_pct {
            write!(
                f,
                "missed: {pct:.1}% ({} of {})",
                self.missed,
                counted(self.labelled_events, "event")
            )?;
            if self.repeated_events > 0 {
                write!(f, "; {}", counted(self.repeated_events, "repeat"))?;
            }
            if let Some((usual, worst)) = self.delay_seconds.zip(self.worst_delay_seconds) {
                write!(f, "; median delay {usual:.2} s, and at most {worst:.2} s")?;
            }
            writeln!(f)?;
        }
        writeln!(f, "{}", self.false_events)?;
        if !self.by_threshold.is_empty() {
            writeln!(f, "\nthreshold  missed %  false events  an hour")?;
        }
        self.by_threshold.iter().try_for_each(|at| {
            let [missed, rate] = [at.missed_pct, at.false_events_an_hour].map(|it| shown(it, 1));
            writeln!(
                f,
                "{:>9.4}  {missed:>8}  {:>12}  {rate:>7}",
                at.threshold, at.false_events
            )
        })
    }
}
