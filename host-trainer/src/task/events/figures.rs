//! Matches events to labels, and counts misses, false events and delays.

use crate::base::error::OptionFault;
use crate::task::answers::percent;
use serde::Serialize;
use std::ops::Range;

/// The deviations of a bell curve that one draw in twenty passes.
const ONE_IN_TWENTY: f64 = 1.645;

/// One recording or video. Times are in seconds, or in samples if their rate is not known.
#[derive(Clone, Debug, Default)]
pub(super) struct Stream {
    pub length: f64,
    /// When each class should be on, in order.
    pub labels: Vec<(Range<f64>, u16)>,
    /// When each class started, in order.
    pub starts: Vec<(f64, u16)>,
}

/// How a start is matched to a label.
#[derive(Clone, Copy, Debug)]
pub(super) struct Matching {
    /// How long before a label a start may come, and how long after.
    pub slack: [f64; 2],
    pub idle: Option<u16>,
    pub has_seconds: bool,
}

impl Matching {
    /// Fails if nothing says which classes are events: no idle class, and no label.
    pub fn check(&self, has_labels: bool) -> Result<(), OptionFault> {
        let expected = "one that is configured with an idle class, where there is no label at all";
        OptionFault::check(has_labels || self.idle.is_some(), "model", expected)
    }
}

/// Starts where nothing happened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FalseEvents {
    /// How many there were.
    pub false_events: usize,
    /// In how long, if the rate of the samples is known.
    pub hours: Option<f64>,
    /// The one over the other.
    pub false_events_an_hour: Option<f64>,
    /// The rate that so few of them show not to be passed, with 95% confidence.
    pub false_events_an_hour_at_most: Option<f64>,
}

impl FalseEvents {
    pub(crate) fn new(count: usize, seconds: Option<f64>) -> Self {
        let hours = seconds.filter(|&it| it > 0.0).map(|it| it / 3600.0);
        // The upper limit of a Poisson count, by Wilson and Hilferty.
        let next = count as f64 + 1.0;
        let root = 1.0 - 1.0 / (9.0 * next) + ONE_IN_TWENTY / (3.0 * next.sqrt());
        Self {
            false_events: count,
            hours,
            false_events_an_hour: hours.map(|hours| count as f64 / hours),
            false_events_an_hour_at_most: hours.map(|hours| next * root * root * root / hours),
        }
    }
}

/// What another threshold would give.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AtThreshold {
    /// As `configure` takes it.
    pub threshold: f64,
    /// The share of the labels that start no event, if there are any.
    pub missed_pct: Option<f64>,
    /// The starts where nothing happened.
    pub false_events: usize,
    /// Their rate, if that of the samples is known.
    pub false_events_an_hour: Option<f64>,
}

/// What a device would make of some streams.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EventFigures {
    /// The labels that should start an event.
    pub labelled_events: usize,
    /// Those that start none.
    pub missed: usize,
    /// Their share, if there are labels.
    pub missed_pct: Option<f64>,
    /// The starts of a class within a label that had already started it.
    pub repeated_events: usize,
    /// The starts that match no label.
    #[serde(flatten)]
    pub false_events: FalseEvents,
    /// The median time from the start of a label to its event.
    pub delay_seconds: Option<f64>,
    /// The longest.
    pub worst_delay_seconds: Option<f64>,
    /// The figures at thresholds around the stored one, for a model of two classes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_threshold: Vec<AtThreshold>,
}

impl EventFigures {
    pub(super) fn new(streams: &[Stream], matching: Matching) -> Self {
        let [early, late] = matching.slack;
        let is_named = |class: u16| {
            streams
                .iter()
                .flat_map(|it| &it.labels)
                .any(|it| it.1 == class)
        };
        let (mut labelled, mut repeats, mut wrong, mut delays) = (0, 0, 0, Vec::new());
        for stream in streams {
            let labels = events_of(stream, matching);
            let mut found = vec![false; labels.len()];
            for &(time, class) in &stream.starts {
                let own = (0..labels.len()).filter(|&at| {
                    let (span, its) = &labels[at];
                    *its == class && (span.start - early..=span.end + late).contains(&time)
                });
                // Without an idle class, one that no label names stands for the time between them.
                let is_between = || {
                    let is_within = |span: &Range<f64>| match span.start > 0.0 {
                        true => (span.start + late..=span.end).contains(&time),
                        false => time <= span.end,
                    };
                    matching.idle.is_none()
                        && !is_named(class)
                        && !labels.iter().any(|it| is_within(&it.0))
                };
                match own.min_by_key(|&at| found[at]) {
                    Some(at) if std::mem::replace(&mut found[at], true) => repeats += 1,
                    Some(at) => delays.push((time - labels[at].0.start).max(0.0)),
                    None => wrong += usize::from(!is_between()),
                }
            }
            labelled += labels.len();
        }
        delays.sort_by(f64::total_cmp);
        let seconds = |time: Option<f64>| time.filter(|_| matching.has_seconds);
        let missed = labelled - delays.len();
        Self {
            labelled_events: labelled,
            missed,
            missed_pct: percent(missed, labelled),
            repeated_events: repeats,
            false_events: FalseEvents::new(
                wrong,
                seconds(Some(streams.iter().map(|it| it.length).sum())),
            ),
            delay_seconds: seconds(delays.get(delays.len() / 2).copied()),
            worst_delay_seconds: seconds(delays.last().copied()),
            by_threshold: Vec::new(),
        }
    }
}

/// The labels of `stream` that should each start an event. Two of a class are one if they touch,
/// or if the model has no idle class and the pause between them is too short to show.
fn events_of(stream: &Stream, matching: Matching) -> Vec<(Range<f64>, u16)> {
    let mut all: Vec<(Range<f64>, u16)> = Vec::new();
    let pause = matching.idle.map_or(matching.slack[1], |_| 0.0);
    for (span, class) in stream
        .labels
        .iter()
        .filter(|it| Some(it.1) != matching.idle)
    {
        match all.last_mut() {
            Some((last, its)) if its == class && span.start <= last.end + pause => {
                last.end = last.end.max(span.end)
            }
            _ => all.push((span.clone(), *class)),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_label_takes_one_start_of_its_class_and_the_others_are_repeats_or_false() {
        let stream = Stream {
            length: 1800.0,
            labels: vec![
                (10.0..11.0, 1),
                (11.5..12.0, 1),
                (20.0..30.0, 2),
                (40.0..41.0, 1),
                (50.0..60.0, 0),
            ],
            starts: vec![
                (11.2, 1),
                (11.9, 1),
                (19.8, 2),
                (25.0, 2),
                (26.0, 1),
                (42.1, 1),
                (55.0, 2),
            ],
        };
        let matching = Matching {
            slack: [0.5, 1.0],
            idle: Some(0),
            has_seconds: true,
        };
        let figures = EventFigures::new(&[stream], matching);
        assert_eq!(
            (
                figures.labelled_events,
                figures.missed,
                figures.repeated_events
            ),
            (4, 1, 1)
        );
        assert_eq!(figures.false_events.false_events_an_hour, Some(6.0));
        assert!((figures.delay_seconds.unwrap() - 0.4).abs() < 1e-9);
        assert!((figures.worst_delay_seconds.unwrap() - 1.2).abs() < 1e-9);
    }

    #[test]
    fn the_limit_of_a_rate_is_that_of_poisson_s_tables() {
        for (count, limit) in [(0, 2.996), (1, 4.744), (10, 16.962)] {
            let found = FalseEvents::new(count, Some(3600.0)).false_events_an_hour_at_most;
            assert!((found.unwrap() / limit - 1.0).abs() < 0.01, "{found:?}");
        }
    }
}
