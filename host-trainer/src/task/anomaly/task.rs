//! Anomaly detection as a task.

use super::boundary::{self, Boundary, too_few};
use super::metrics::{Metrics, excess};
use super::patches;
use crate::base::error::{OptionFault, Result, TrainFault};
use crate::base::text::first_few;
use crate::data::{Dataset, Examples, LabelKind, Names, Note, Raw, Schema, Targets, pictures};
use crate::frontend::{self, Convolutions, Fitted};
use crate::learn::{random::Random, split::Splitter, states};
use crate::model::quantize::encoding::{self, Encoded};
use crate::model::{Trained, sections::Sections};
use crate::task::answers::{Answers, vote};
use crate::task::describe::describe;
use crate::task::learner::{Context, Learner, Output};
use crate::task::metrics::{self, Evaluation};
use crate::task::outcome::{HeldOut, Outcome};
use crate::task::warning::Warning;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap, path::PathBuf};
use tinyvote_format::layout::{columns::Columns, header::tag};
use tinyvote_format::{ClassId, Decision, Model, Score, write};

/// The share of ordinary examples that are called novel, unless another is asked for.
pub const FALSE_ALARMS: f64 = 0.01;
/// The same for a signal of known rate, as false events an hour.
pub const FALSE_EVENTS: f64 = 1.0;
/// The classes of a model, where no label names the first.
const CLASSES: [&str; 2] = ["ordinary", "novel"];
/// Scores with a smaller area than this hardly tell anomalies from ordinary examples.
const LEAST_AUC: f64 = 0.6;
/// Up to this many recordings may each be of one state of a machine. More that differ so, differ by chance.
const MOST_LONE_STATES: usize = 5;
/// Inputs are also ranked by the anomalies that are missed at this percent of false alarms.
const RANKED_AT: f64 = 5.0;

/// How the ordinary is learnt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// The label of the ordinary examples. Without it all are ordinary, and need no label.
    pub ordinary: Option<String>,
    /// The share of ordinary examples that may be called novel; by default 0.01.
    pub false_alarms: Option<f64>,
    /// In its place for a signal of known rate, the false events an hour; by default 1.
    pub false_events: Option<f64>,
}

impl Options {
    /// `examples` as ordinary, which is class 0, or novel.
    fn relabelled(&self, examples: &Examples) -> Result<Examples, OptionFault> {
        let mut all = examples.clone();
        let data = &mut all.dataset;
        let (labels, sizes) = (data.targets.strata(data.row_count()), data.class_sizes());
        let present = (0..)
            .zip(&data.schema.classes)
            .filter(|&(class, _)| sizes[usize::from(class)] > 0);
        let (classes, names): (Vec<u16>, Vec<String>) =
            present.map(|(class, name)| (class, name.clone())).unzip();
        let unknown = || OptionFault::Invalid {
            option: "ordinary",
            expected: format!("one of the labels: {}", first_few(&names)),
        };
        let chosen = match &self.ordinary {
            Some(name) => Some(Names::new(&names).find(name).ok_or_else(unknown)?),
            None => (names.len() == 1).then_some(0),
        };
        let is_novel = |label: u16| chosen.is_some_and(|chosen| label != classes[chosen]).into();
        data.targets = Targets::Classes(labels.into_iter().map(is_novel).collect());
        data.schema.classes = vec![
            chosen.map_or(CLASSES[0], |at| &names[at]).into(),
            CLASSES[1].into(),
        ];
        (data.schema.catch_all, data.schema.idle) = (true, None);
        all.notes
            .retain(|note| !matches!(note, Note::RecordedOnce(_)));
        all.notes
            .extend((chosen.is_none() && !names.is_empty()).then_some(Note::AllOrdinary(names)));
        Ok(all)
    }
}

/// Refuses a number of `false_events` an hour that no threshold can be set for.
pub(crate) fn check_rate(false_events: Option<f64>) -> Result<(), OptionFault> {
    let valid = false_events.is_none_or(|rate| (1e-6..=3600.0).contains(&rate));
    OptionFault::check(
        valid,
        "false_events",
        "a number an hour above 0 and up to 3600, such as 1 or 0.1",
    )
}

/// The number of `groups`, and of the `states` that are the main one of just one of them.
fn lone_states(states: &[u16], groups: &[u32]) -> (usize, usize) {
    let mut rows = BTreeMap::<u32, BTreeMap<u16, usize>>::new();
    for (&state, &group) in states.iter().zip(groups) {
        *rows.entry(group).or_default().entry(state).or_default() += 1;
    }
    let is_only_in = |state: &u16, group: &u32| {
        rows.iter()
            .all(|(other, own)| other == group || !own.contains_key(state))
    };
    let lone = rows.iter().filter(|(group, own)| {
        own.iter()
            .max_by_key(|it| it.1)
            .is_some_and(|main| is_only_in(main.0, group))
    });
    (rows.len(), lone.count())
}

/// Pictures of up to this side are compared whole. They have few patches, whose noise a network learns by heart.
const SMALL_SIDE: u16 = 32;

/// The files of `examples`, if those are pictures that are scored patch by patch.
fn in_patches<'a>(
    examples: &'a Examples,
    options: &frontend::Options,
) -> Option<(&'a [PathBuf], &'a pictures::Options)> {
    let convolves = options.convolutions != Convolutions::Never;
    match examples.raw() {
        Raw::Frames(paths, opening) if convolves && examples.front_end.trunk().is_none() => {
            let own = frontend::Patches::usual_size(paths, opening);
            let is_small = own.is_ok_and(|(width, height)| width.max(height) <= SMALL_SIDE);
            (!is_small).then_some((paths, opening))
        }
        _ => None,
    }
}

impl Learner for Options {
    fn name(&self) -> &'static str {
        "novelty"
    }

    fn label_kind(&self) -> LabelKind {
        if self.ordinary.is_some() {
            LabelKind::Names
        } else {
            LabelKind::Optional
        }
    }

    fn follow(&self, schema: &mut Schema) -> Result<(), OptionFault> {
        schema.kind = self.label_kind();
        if let Some(name) = &self.ordinary {
            schema.classes[0].clone_from(name);
        }
        Ok(())
    }

    fn prepare<'a>(&self, examples: &'a Examples) -> Result<Cow<'a, Examples>> {
        let data = &examples.dataset;
        data.check()?;
        OptionFault::share("false_alarms", self.false_alarms)?;
        check_rate(self.false_events)?;
        let has_rate = examples
            .front_end
            .signal()
            .is_some_and(|it| it.rate().is_some());
        OptionFault::refuse(
            [("false_events", self.false_events.is_some() && !has_rate)],
            "recordings of known rate",
        )?;
        if self.false_alarms.and(self.false_events).is_some() {
            Err(OptionFault::Conflict("false_alarms", "false_events"))?;
        }
        if data.targets.values().is_some() {
            Err(TrainFault::OtherLabels("names, or no labels"))?;
        }
        let is_done = |labels: &[u16]| self.ordinary.is_some() || !labels.contains(&1);
        match data.schema.catch_all && data.targets.classes().is_some_and(is_done) {
            true => Ok(Cow::Borrowed(examples)),
            false => Ok(Cow::Owned(self.relabelled(examples)?)),
        }
    }

    fn learnt<'a>(&self, examples: &'a Examples) -> Cow<'a, Examples> {
        let labels = examples
            .dataset
            .targets
            .strata(examples.dataset.row_count());
        let mut ordinary = examples.select(&Vec::from_iter(
            (0..labels.len()).filter(|&row| labels[row] == 0),
        ));
        ordinary.dataset.targets = Targets::None;
        Cow::Owned(ordinary)
    }

    fn tries_convolutions(&self) -> bool {
        false
    }

    /// Half of them. A trunk's own rows lie nearer each other than new ones will, so the threshold
    /// is set on the other half.
    fn learnable(&self, data: &Dataset, seed: u64) -> Vec<usize> {
        let halves = Splitter::new(data).folds(2, &mut Random::new(seed, "threshold", 0));
        Some(halves.apart(1).training)
            .filter(|rows| !rows.is_empty())
            .unwrap_or_else(|| vec![0])
    }

    fn for_trial(&self, _: bool) -> Option<Box<dyn Learner>> {
        None
    }

    fn whole_bytes(&self, examples: &Examples, options: &frontend::Options) -> Option<usize> {
        in_patches(examples, options).map(|_| patches::BYTES)
    }

    fn fit_whole(
        &self,
        examples: &Examples,
        options: &frontend::Options,
        context: &Context<'_>,
    ) -> Option<Result<Outcome>> {
        let share = self.false_alarms.unwrap_or(FALSE_ALARMS);
        let files = in_patches(examples, options)?;
        Some(patches::fit(examples, files, (options, share), context))
    }

    fn fit(&self, fitted: &Fitted<'_>, context: &Context<'_>) -> Result<Outcome> {
        let data = &*fitted.data;
        OptionFault::refuse([("epochs", context.epochs.is_some())], "networks")?;
        if data.row_count() < 2 {
            Err(TrainFault::FewOrdinary(data.row_count()))?;
        }
        let all = &data.schema.columns;
        let numeric = Vec::from_iter((0..all.len()).filter(|&at| all[at].categories.is_none()));
        let mut states = states::find(
            &Vec::from_iter(data.rows()),
            &numeric,
            &mut Random::new(context.seed, "states", 0),
        );
        let (groups, mut lone) = lone_states(&states, data.groups.as_deref().unwrap_or_default());
        if groups > MOST_LONE_STATES && 4 * lone >= groups {
            // The next recording would be a state of its own too, so these are no states of the machine.
            (states, lone) = (vec![0; states.len()], 0);
        }
        let (columns, codes_per_spread) = encoding::for_anomalies(data, &states);
        let encoded = Encoded::new(&columns, encoding::shape(&columns, 1)?, data);
        let sections = describe(data, &fitted.front_end, "boxes", context)
            .with(tag::COLUMNS, columns.clone())
            .with(tag::VOTE, write::Vote::default().to_bytes(encoded.shape));
        let sections = boundary::with_rate(sections, FALSE_ALARMS);
        let smallest = sections.size() + boundary::least_bytes(encoded.shape);
        if smallest > context.max_bytes {
            Err(TrainFault::too_small(context.max_bytes, smallest))?;
        }
        // Each event takes a window that alarms, so those are held to the rate.
        let signal = fitted
            .front_end
            .signal()
            .filter(|_| self.false_alarms.is_none());
        let hour = signal.and_then(|it| Some((3600.0 * f64::from(it.rate()?), it.hop)));
        let wanted = self.false_events.unwrap_or(FALSE_EVENTS);
        let hourly = hour.map(|(samples, hop)| (wanted * hop as f64 / samples).min(1.0));
        let hourly = hourly.filter(|&share| self.false_events.is_some() || share < FALSE_ALARMS);
        let boundary = Boundary {
            extrapolates: hourly.is_some(),
            data,
            encoded: &encoded,
            columns: Columns(&columns),
            states: &states,
            codes_per_spread: &codes_per_spread,
            unseen: fitted.trained.as_ref().map(|trunk| &trunk.unseen[..]),
            seed: context.seed,
        };
        let share = self.false_alarms.or(hourly).unwrap_or(FALSE_ALARMS);
        let (section, point) = boundary.section(context.max_bytes - sections.size(), share, 1.0)?;
        Ok(Outcome {
            warnings: Vec::from_iter(
                too_few(&point, share)
                    .filter(|_| hourly.is_none())
                    .into_iter()
                    .chain((lone > 0 && groups > 1).then_some(Warning::LoneStates(lone))),
            ),
            held_out: Some(match (hourly, hour, &data.order) {
                (Some(_), Some((samples, _)), Some(order)) => HeldOut::Rate {
                    point,
                    wanted,
                    hours: order.covered() as f64 / samples,
                },
                _ => HeldOut::FalseAlarms(point),
            }),
            ..Outcome::of(
                boundary::with_rate(sections, share)
                    .with(tag::NOVELTY, section)
                    .finish()?,
            )
        })
    }

    fn check_labels(&self, _: &Model<'_>, data: &Dataset) -> Result<()> {
        let labels = data.targets.strata(data.row_count());
        let named = first_few(&data.schema.classes[..data.schema.classes.len().min(1)]);
        let expected =
            format_args!("the label of the ordinary examples, and none has the label {named}");
        OptionFault::check(labels.contains(&0), "ordinary", expected)?;
        let are_two = labels.iter().all(|&label| label < 2);
        Ok(are_two
            .then_some(())
            .ok_or(crate::base::error::ModelFault::OtherInputs)?)
    }

    /// A fault may be short, and chance makes a few of many ordinary windows alarm. So besides the
    /// windows' vote, a recording is novel if in some stretch they are beyond the threshold by as
    /// much again, all added up (Page's CUSUM). Chance gets further in more windows, so each tenfold
    /// of them adds one more threshold.
    fn pool(&self, model: &Model<'_>, windows: &[Decision]) -> Decision {
        let (voted, threshold) = (
            vote(windows),
            model.vote().boxes().map_or(0, |boxes| boxes.threshold),
        );
        let (mut sum, mut most) = (0i64, 0);
        for said in windows {
            sum = (sum + i64::from(excess(said))).max(0);
            most = most.max(sum);
        }
        // A score stays within those of the windows, however long the fault.
        let peak = windows.iter().map(excess).max().unwrap_or(0);
        let bar = f64::from(threshold) * libm::log10(windows.len() as f64).max(1.0);
        match (most - bar as i64).min(peak.into()) as i32 {
            beyond if beyond > excess(&voted).max(0) => {
                Decision::new(ClassId(1), Score::from_bits(beyond), false, false)
            }
            _ => voted,
        }
    }

    fn measure(&self, runs: &[Answers], _: f64) -> Evaluation {
        let metrics = Metrics::new(runs);
        let curve = &metrics.verdicts.classes[1].curve;
        let found = curve
            .iter()
            .rfind(|point| point.0 <= RANKED_AT)
            .map_or(0.0, |point| point.1);
        Evaluation {
            error_pct: metrics.verdicts.error_pct,
            // A strict threshold finds few, however good the scores are.
            warning: (metrics.auc.filter(|&auc| auc < LEAST_AUC)).map(Warning::NoveltyUnseen),
            losses: [
                100.0 * (1.0 - metrics.auc.unwrap_or(f64::NAN)),
                100.0 - found,
            ],
            events: None,
            metrics: metrics::Metrics::Anomaly(metrics),
        }
    }

    fn is_quick(&self) -> bool {
        true
    }

    /// A column from another ordinary example would make each example odd, and so seem to help.
    fn without(&self, trained: &Trained, columns: &[usize]) -> Option<Result<Trained>> {
        let section = boundary::without(&trained.model(), columns)?;
        Some(
            Sections::of(trained)
                .and_then(|sections| sections.with(tag::NOVELTY, section).finish()),
        )
    }

    fn outputs(&self, _: &Model<'_>, decisions: &[Decision]) -> Vec<Output> {
        vec![
            (
                "novel",
                decisions
                    .iter()
                    .map(|said| (said.class.0 == 1).to_string())
                    .collect(),
            ),
            (
                "score",
                decisions
                    .iter()
                    .map(|said| Score::from_bits(excess(said)).to_string())
                    .collect(),
            ),
        ]
    }

    fn has_rules(&self) -> bool {
        false
    }
}
