//! The events of a model of a signal, through the firmware's own trigger.

use super::figures::{AtThreshold, EventFigures, Matching, Stream};
use crate::base::error::{ModelFault, Result};
use crate::base::progress::Progress;
use crate::data::{Raw, Streams, signals::labels::SLACK};
use crate::model::{Runner, Settings, Trained, threshold::Cut};
use crate::task::answers::Answers;
use tinyvote_firmware::events::{EventKind, Events};
use tinyvote_format::{ClassId, Decision, Kind, Model, Score, Task};

/// The other thresholds that are tried: so many nats from that of log-odds, or so many fifths of a distance.
const TRIED: [i32; 7] = [-3, -2, -1, 0, 1, 2, 3];

/// The classes that `decisions` of `model` start, each after the place of the decision that does.
pub fn starts(
    model: &Model<'_>,
    decisions: impl IntoIterator<Item = Decision>,
) -> Result<Vec<(usize, u16)>> {
    let (mut events, mut all) = (Events::new(model)?, Vec::new());
    for (at, decision) in decisions.into_iter().enumerate() {
        events.decided(&decision, &mut |event| {
            all.extend((event.kind == EventKind::Start).then_some((at, event.class.0)));
        });
    }
    Ok(all)
}

/// A label can start an event until it has left every window that the trigger looks back over.
fn matching(model: &Model<'_>, rate: Option<f32>) -> Result<Matching> {
    let (trigger, Kind::Signal { window, hop, .. }) = (model.trigger()?, model.kind()) else {
        return Err(ModelFault::OtherInputs.into());
    };
    let late = f64::from(window) + f64::from(hop) * f64::from(trigger.of + trigger.smooth - 1);
    Ok(Matching {
        slack: [
            rate.map_or(0.0, |_| SLACK),
            late / rate.map_or(1.0, f64::from),
        ],
        idle: trigger.idle.map(|it| it.0),
        has_seconds: rate.is_some(),
    })
}

/// The events in the `runs` of models on recordings that each have one class. Those that are too
/// short for the trigger are left out, and if all are there are no figures.
pub fn of_answers(runs: &[Answers]) -> Result<Option<EventFigures>> {
    let (mut streams, mut last) = (Vec::new(), None);
    for run in runs {
        let model = run.model.model();
        let (Some(classes), Task::Classes | Task::Novelty) = (run.targets.classes(), model.task())
        else {
            return Ok(None);
        };
        let (needed, rate) = (model.trigger()?.needed, run.rate.map_or(1.0, f64::from));
        for (answer, &class) in run.each.iter().zip(classes) {
            let windows = &answer.windows;
            if windows.len() < usize::from(needed) {
                continue;
            }
            let time = |at: usize| (windows[at].0.end - windows[0].0.start) as f64 / rate;
            let (length, starts) = (
                time(windows.len() - 1),
                starts(&model, windows.iter().map(|it| it.1))?,
            );
            streams.push(Stream {
                length,
                labels: vec![(0.0..length, class)],
                starts: starts
                    .into_iter()
                    .map(|(at, class)| (time(at), class))
                    .collect(),
            });
            last = Some(run);
        }
    }
    let matching = last
        .map(|run| matching(&run.model.model(), run.rate))
        .transpose()?;
    Ok(matching.map(|matching| EventFigures::new(&streams, matching)))
}

/// Measures the events of `trained` in `streams`, which were read for it. The trigger is the stored
/// one, but for any other `settings`.
pub fn on_streams(
    trained: &Trained,
    streams: &Streams,
    settings: &Settings,
    runner: &mut dyn Runner,
    progress: &dyn Progress,
) -> Result<EventFigures> {
    let (examples, configured) = (&streams.examples, trained.configured(settings)?);
    let Raw::Samples(windows, signal) = examples.raw() else {
        return Err(ModelFault::OtherInputs.into());
    };
    let model = configured.model();
    let matching = matching(&model, signal.rate())?;
    matching.check(streams.labels.iter().any(|it| !it.is_empty()))?;
    let decisions = runner.classify(trained, examples, progress)?;
    let time = |sample: usize| sample as f64 / signal.rate().map_or(1.0, f64::from);
    let measured = |decisions: &[Decision]| -> Result<EventFigures> {
        let mut all = Vec::new();
        for (unit, labels) in examples.units().into_iter().zip(&streams.labels) {
            let (own, starts) = (
                &windows[unit.clone()],
                starts(&model, decisions[unit].iter().copied())?,
            );
            let timed =
                |(at, class): (usize, u16)| (time(own[at].samples(signal.window).end), class);
            all.push(Stream {
                length: time(own[0].recording.runs.iter().map(|run| run.len()).sum()),
                labels: Vec::from_iter(
                    labels
                        .iter()
                        .map(|(it, class)| (time(it.start)..time(it.end), *class)),
                ),
                starts: starts.into_iter().map(timed).collect(),
            });
        }
        Ok(EventFigures::new(&all, matching))
    };
    let mut figures = measured(&decisions)?;
    let is_plain = model.classes().count() == 2 && model.vote().stored.policy.unsure_below == 0;
    let (class, step, stored) = match configured.cut().filter(|_| is_plain) {
        Some((Cut::Odds(class), stored)) => (class as u16, Score::ONE, stored),
        Some((Cut::Distance, stored)) => (1, stored / 5, stored),
        _ => return Ok(figures),
    };
    for by in TRIED.map(|steps| step * steps) {
        let at = measured(&Vec::from_iter(
            decisions.iter().map(|it| stricter(it, class, by)),
        ))?;
        figures.by_threshold.push(AtThreshold {
            threshold: (stored + by).to_num(),
            missed_pct: at.missed_pct,
            false_events: at.false_events.false_events,
            false_events_an_hour: at.false_events.false_events_an_hour,
        });
    }
    Ok(figures)
}

/// The decision between two classes that `said` becomes, if `class` needs more `by` this much.
fn stricter(said: &Decision, class: u16, by: Score) -> Decision {
    match lead_of(said, class) - by {
        _ if by == Score::ZERO => *said,
        lead => led_by(class, lead),
    }
}

/// How far `class` is ahead of the other of two in `said`.
pub fn lead_of(said: &Decision, class: u16) -> Score {
    if said.class.0 == class {
        said.score
    } else {
        -said.score
    }
}

/// The decision between two classes in which `class` has this `lead`.
pub fn led_by(class: u16, lead: Score) -> Decision {
    let winner = if lead > 0 { class } else { 1 - class };
    Decision::new(ClassId(winner), lead.abs(), false, false)
}
