//! A column of times: the words that name one, its unit, and its cells in seconds.

use crate::data::cell::{self, Decimal};
use crate::data::names;

/// A unit of time.
pub(crate) struct Unit {
    pub name: &'static str,
    pub seconds: f64,
    /// What else it is called.
    words: &'static [&'static str],
}

const fn unit(name: &'static str, seconds: f64, words: &'static [&'static str]) -> Unit {
    Unit {
        name,
        seconds,
        words,
    }
}

/// From the finest. The first four are those that a clock since 1970 counts in.
pub(crate) const UNITS: [Unit; 7] = [
    unit("nanoseconds", 1e-9, &["ns", "nsec", "nano", "nanos"]),
    unit(
        "microseconds",
        1e-6,
        &["us", "µs", "μs", "usec", "μsec", "micro", "micros"],
    ),
    unit(
        "milliseconds",
        1e-3,
        &["ms", "msec", "msecs", "milli", "millis", "millisec"],
    ),
    unit("seconds", 1.0, &["s", "sec", "secs"]),
    unit("minutes", 60.0, &["min", "mins"]),
    unit("hours", 3600.0, &["h", "hr", "hrs"]),
    unit("days", DAY, &[]),
];
const DAY: f64 = 86_400.0;
/// The words for a time that name no unit.
const TIMES: [&str; 9] = [
    "t",
    "ts",
    "time",
    "timestamp",
    "datetime",
    "elapsed",
    "epoch",
    "uptime",
    "clock",
];
/// Seconds since 1970, from 2001 to 2039. Radio's 2.4 GHz lies beyond.
const SINCE_1970: std::ops::Range<f64> = 1e9..2.2e9;
/// The seconds between a motion sensor's samples. They span under a factor of 1,000, so a step fits one unit.
const SENSOR_PERIODS: std::ops::Range<f64> = 0.45e-3..0.45;
/// Steps that are as usual in another unit: a slow logger's seconds or milliseconds, and sound's microseconds.
const AMBIGUOUS_STEPS: [f64; 22] = [
    0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 62.5, 120.0, 125.0, 300.0, 500.0, 600.0, 900.0,
    1e3, 1800.0, 2e3, 3600.0, 5e3, 1e4, 6e4,
];
/// A step within this share of one of those is that step.
const SAME_STEP: f64 = 0.02;

/// A recording's column of times.
pub(crate) struct Clock {
    pub name: String,
    /// The unit that was taken, unless the name or the cells say it.
    pub guess: Option<&'static Unit>,
    /// Its mean step, if that would be usual in another unit too.
    pub ambiguous_step: Option<f64>,
}

/// The words of a column's `name`, in lower case: `timeMs` and `Time [ms]` are both "time", "ms".
pub(super) fn words(name: &str) -> Vec<String> {
    // These are units, and not two words.
    let name = ["mS", "uS", "µS", "nS"]
        .iter()
        .fold(name.to_owned(), |name, unit| {
            let alone = name
                .rfind(unit)
                .filter(|&at| !name[..at].ends_with(char::is_alphabetic));
            alone.map_or(name.clone(), |_| name.replace(unit, &unit.to_lowercase()))
        });
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        let starts = before.is_lowercase() && letter.is_uppercase();
        spaced.extend(starts.then_some(' ').into_iter().chain([letter]));
    }
    let folded = names::fold(&spaced);
    let words = folded.split(|c: char| !c.is_alphabetic());
    words
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn unit_of(word: &str) -> Option<&'static Unit> {
    let is_called =
        |unit: &&Unit| unit.words.contains(&word) || word.len() >= 3 && unit.name.starts_with(word);
    UNITS.iter().find(is_called)
}

/// Whether `name` is a time's. One letter may as well be a temperature, and a unit that of a
/// distance, so those count only for a column that `rises`.
pub(super) fn names_a_time(name: &str, rises: bool) -> bool {
    let is_time = |word: &String| match TIMES.contains(&&**word) {
        true => rises || word.len() > 2,
        false => rises && unit_of(word).is_some(),
    };
    name != "T" && words(name).iter().any(is_time)
}

/// The unit in which `value` is a time of these decades, counted from 1970.
pub(super) fn since_1970(value: f64) -> Option<&'static Unit> {
    UNITS[..4]
        .iter()
        .find(|unit| SINCE_1970.contains(&(value * unit.seconds)))
}

impl Clock {
    /// The column called `name` and its `cells` in seconds, if most can be read and they change. They
    /// are parsed here since an `f32` cannot tell one millisecond since 1970 from the next.
    pub(super) fn read(name: &str, cells: &[String], decimal: Decimal) -> Option<(Self, Vec<f64>)> {
        let mut clock = Self {
            name: name.into(),
            guess: None,
            ambiguous_step: None,
        };
        let times = match filled(
            cells
                .iter()
                .map(|text| cell::number::<f64>(text, decimal).filter(|time| time.is_finite()))
                .collect(),
        ) {
            Some(times) => {
                let named = words(name).iter().find_map(|word| unit_of(word));
                let known = named.or(since_1970(times[0]));
                let unit = known.unwrap_or_else(|| clock.guess_unit(&times));
                times.iter().map(|time| time * unit.seconds).collect()
            }
            None => {
                let mut last = None;
                let next = |cell: &String| {
                    let of_day = time_of_day(cell)?;
                    let nearest = |last: f64| ((last - of_day) / DAY).round();
                    let day = day_number(cell).or(last.map(nearest)).unwrap_or(0.0);
                    Some(*last.insert(DAY * day + of_day))
                };
                let mut times = Vec::from_iter(cells.iter().map(next));
                let start = *times.iter().flatten().next()?;
                times.iter_mut().flatten().for_each(|time| *time -= start);
                filled(times)?
            }
        };
        times
            .windows(2)
            .any(|pair| pair[1] > pair[0])
            .then_some((clock, times))
    }

    fn guess_unit(&mut self, times: &[f64]) -> &'static Unit {
        // The median over stretches, which neither bursts nor a gap move.
        let stretch = (times.len() / 9).max(1);
        let mut steps = Vec::from_iter(
            times
                .iter()
                .zip(&times[stretch..])
                .map(|(a, b)| (b - a) / stretch as f64),
        );
        steps.sort_by(f64::total_cmp);
        let step = steps.get(steps.len() / 2).copied().unwrap_or(0.0);
        let unit = UNITS[..4]
            .iter()
            .find(|unit| step * unit.seconds >= SENSOR_PERIODS.start);
        // Edge Impulse's files have this name, and milliseconds.
        let is_convention = self.name == "timestamp" && (1.5..50.0).contains(&step);
        let is_ambiguous = AMBIGUOUS_STEPS
            .iter()
            .any(|usual| (step / usual - 1.0).abs() < SAME_STEP);
        let is_slow = unit.is_some_and(|unit| step * unit.seconds >= SENSOR_PERIODS.end);
        self.ambiguous_step = (is_slow || is_ambiguous && !is_convention).then_some(step);
        self.guess.insert(unit.unwrap_or(&UNITS[3]))
    }
}

fn number(text: &str) -> Option<f64> {
    let value = text.replace(',', ".").parse::<f64>().ok();
    value.filter(|value| value.is_finite())
}

/// The seconds in `10:30:05.2`, or in `10:30` after a date. Alone, that may be minutes and seconds.
fn time_of_day(text: &str) -> Option<f64> {
    let (before, rest) = text.split_once(':')?;
    let hours = before.rsplit(|c: char| !c.is_ascii_digit()).next()?;
    let clock = rest
        .split(|c: char| !c.is_ascii_digit() && !":.,".contains(c))
        .next()?;
    let whole_minutes = (before.len() > hours.len()).then_some((clock, "0"));
    let (minutes, seconds) = clock.split_once(':').or(whole_minutes)?;
    let hours = match rest.to_lowercase() {
        rest if rest.ends_with("am") => number(hours)? % 12.0,
        rest if rest.ends_with("pm") => number(hours)? % 12.0 + 12.0,
        _ => number(hours)?,
    };
    Some(3600.0 * hours + 60.0 * number(minutes)? + number(seconds)?)
}

/// The days from a fixed one to a date that starts with its year, such as `2024-03-01`.
fn day_number(text: &str) -> Option<f64> {
    let mut parts = text
        .split(|c: char| !c.is_ascii_digit())
        .map(|part| part.parse::<u16>().ok().map(i32::from));
    let (year, month, day) = (parts.next()??, parts.next()??, parts.next()??);
    // Counted from March, a year ends with its leap day.
    let (since, month) = (year - i32::from(month < 3), (month + 9) % 12);
    let days = 365 * since + since / 4 - since / 100 + since / 400 + (153 * month + 2) / 5 + day;
    (year >= 1000).then_some(days.into())
}

/// `times` with those that are missing put on the line through their neighbours, unless most are missing.
fn filled(times: Vec<Option<f64>>) -> Option<Vec<f64>> {
    let known = Vec::from_iter((0..times.len()).filter_map(|at| Some((at, times[at]?))));
    let between = |at: usize| {
        let next = known
            .partition_point(|it| it.0 < at)
            .clamp(1, known.len() - 1);
        let ((from, early), (to, late)) = (known[next - 1], known[next]);
        early + (late - early) * (at as f64 - from as f64) / (to - from) as f64
    };
    let all = (0..times.len()).map(|at| times[at].unwrap_or_else(|| between(at)));
    (known.len() > 1 && 2 * known.len() >= times.len()).then(|| all.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(name: &str, cell: impl Fn(usize) -> String) -> Option<f64> {
        let (clock, times) =
            Clock::read(name, &Vec::from_iter((0..20).map(cell)), Decimal::Point).unwrap();
        let step = crate::base::text::rounded((times[19] - times[0]) / 19.0, 6);
        clock.ambiguous_step.is_none().then_some(step)
    }

    #[test]
    fn the_unit_is_that_of_the_name_or_the_only_likely_one() {
        for (name, by, seconds) in [
            ("time_min", 1.0, Some(60.0)),
            ("time (h)", 0.25, Some(900.0)),
            ("timeUs", 10.0, Some(1e-5)),
            ("elapsedSeconds", 10.0, Some(10.0)),
            ("Time [mS]", 1.0, Some(1e-3)),
            ("timestamp", 10.0, Some(0.01)),
            ("time", 0.01, Some(0.01)),
            ("time", 2.5, Some(0.0025)),
            ("time", 2500.0, Some(0.0025)),
            ("time", 2e7, Some(0.02)),
            ("time", 1.0, None),
            ("timestamp", 60.0, None),
            ("time", 1000.0, None),
        ] {
            assert_eq!(
                step(name, |at| (by * at as f64).to_string()),
                seconds,
                "{name} {by}"
            );
        }
    }

    #[test]
    fn dates_count_and_a_lost_time_is_bridged() {
        let day = |at: usize| {
            format!(
                "2024-{:02}-{:02} 06:00",
                2 + (at + 19) / 29,
                1 + (at + 19) % 29
            )
        };
        assert_eq!(step("when", day), Some(DAY));
        let holed = |at: usize| {
            if at.is_multiple_of(7) {
                String::new()
            } else {
                (5 * at).to_string()
            }
        };
        assert_eq!(step("ms", holed), Some(0.005));
        let grouped = |at: usize| format!("{},{}00", 1 + at / 10, at % 10);
        assert_eq!(step("ms", grouped), Some(0.1));
    }
}
