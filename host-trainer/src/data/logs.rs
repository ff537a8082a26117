//! Recordings whose label changes over time: tables with a label column, and recordings with a
//! label file beside them.

use super::dataset::{Dataset, Schema};
use super::examples::Examples;
use super::note::{FileNote, Note};
use super::signals::folders::{self, Gathered};
use super::signals::{Recording, Signal, labels, take::Take};
use super::{classes, names::Names, order::Order, targets::LabelKind, targets::Targets, windows};
use crate::base::error::{Error, PictureFault, Result, SignalFault, TableFault};
use std::collections::{BTreeMap, BTreeSet};
use std::{ops::Range, path::Path, path::PathBuf, sync::Arc};

/// The class of the time that has no label.
pub(crate) const OTHER: &str = "other";
/// The class of labels that have no name, if none has.
const UNNAMED: &str = "event";
/// With less than one part in this many, the time without a label is only the pauses between classes.
const IDLE_ONE_IN: usize = 10;

/// A stretch of a recording that has one label.
struct Span {
    samples: Range<usize>,
    name: String,
    group: String,
}

/// Recordings, and the labelled stretches of each.
pub(super) struct Logs {
    /// The file or the folder that they were read from.
    path: PathBuf,
    /// The name of their label column, if they have one.
    column: Option<String>,
    gathered: Gathered,
    spans: Vec<Vec<Span>>,
}

/// Whole recordings for a model, with the events that their labels mark.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Streams {
    /// Their windows.
    pub examples: Examples,
    /// The same with each labelled stretch as a recording, unless the model is a wake word's.
    pub stretches: Option<Examples>,
    /// For each recording, the samples and the class of each label.
    pub(crate) labels: Vec<Vec<(Range<usize>, u16)>>,
}

/// The class in `schema` of each of the labels `names` at `path`, and a note on those that are none.
pub(crate) fn classes_of(
    path: &Path,
    names: &[&str],
    schema: &Schema,
) -> Result<(Vec<u16>, Option<Note>)> {
    let known = Names::new(&schema.classes);
    let sought = schema
        .idle
        .filter(|_| schema.classes.len() == 2)
        .map(|idle| 1 - idle);
    let own = |name: &str| match known.find(name) {
        Some(class) => Some(class as u16),
        None if schema.catch_all => schema.other_class(),
        None => sought.filter(|_| name.is_empty()),
    };
    let others = BTreeSet::from_iter(names.iter().filter(|name| own(name).is_none()));
    // Unless some label is the one that is sought, the others may be that one, spelt otherwise.
    let idle =
        (schema.idle).filter(|_| sought.is_some() && names.iter().any(|it| own(it) == sought));
    let class = |name: &&str| {
        let unknown = || SignalFault::UnknownLabel(name.to_string(), schema.classes.clone());
        own(name)
            .or(idle)
            .ok_or_else(|| Error::read(path, unknown()))
    };
    let note = (!others.is_empty())
        .then(|| Note::OtherLabels(others.iter().map(|it| it.to_string()).collect()));
    Ok((names.iter().map(class).collect::<Result<_>>()?, note))
}

impl Logs {
    /// The `takes` that were read from `path`, at any given `rate` and for any `model`.
    pub fn new(
        path: &Path,
        takes: Vec<Take>,
        rate: Option<f32>,
        model: Option<&Signal>,
    ) -> Result<Self> {
        let column = takes
            .iter()
            .find_map(|take| Some(take.marks.as_ref()?.0.clone()));
        let marked = Vec::from_iter(takes.iter().map(marked));
        let mut gathered = folders::gather(takes, rate, model)?;
        let (recordings, signal, notes) = &mut gathered;
        let mut spans = Vec::new();
        for (recording, marked) in recordings.iter().zip(marked) {
            let group = || {
                recording
                    .path
                    .parent()
                    .unwrap_or(path)
                    .display()
                    .to_string()
            };
            let span = |samples, name| Span {
                samples,
                name,
                group: group(),
            };
            let file = labels::beside(&recording.path);
            spans.push(
                match (marked, file, classes::subfolder(path, &recording.path)) {
                    (Some(marked), ..) => marked,
                    (_, Some(file), _) => {
                        let no_rate = || Error::read(&recording.path, SignalFault::LabelsNeedRate);
                        let rate = f64::from(signal.rate().ok_or_else(no_rate)?);
                        let sample = |seconds: f64| (seconds * rate).round() as usize;
                        let all =
                            labels::read(&file, recording.length() as f64 / rate)?.into_iter();
                        Vec::from_iter(all.map(|it| {
                            span(sample(it.seconds.start)..sample(it.seconds.end), it.name)
                        }))
                    }
                    (_, _, Some(class)) => vec![span(0..recording.length(), class)],
                    _ => {
                        notes.push(FileNote::NoEvents.on(&recording.path));
                        Vec::new()
                    }
                },
            );
        }
        Ok(Self {
            path: path.into(),
            column,
            gathered,
            spans,
        })
    }

    /// Adds what was noted before they were read.
    pub fn after(mut self, notes: Vec<Note>) -> Self {
        self.gathered.2.splice(..0, notes);
        self
    }

    /// The stretches of the recording at `index` that have no label, and are not too short to learn.
    fn unlabelled(&self, index: usize) -> Vec<Range<usize>> {
        let (mut all, mut start) = (Vec::new(), 0);
        for span in &self.spans[index] {
            all.push(start..span.samples.start);
            start = start.max(span.samples.end);
        }
        all.push(start..self.gathered.0[index].length());
        all.retain(|it| it.len() >= windows::shortest_stretch(&self.gathered.1));
        all
    }

    /// Each stretch as a recording, in order, with its label and its group. Those without a label
    /// get the name `idle`, or are left out.
    fn stretches(&self, idle: Option<&str>) -> Result<Vec<(Arc<Recording>, String, String)>> {
        let mut all = Vec::new();
        for (index, (recording, spans)) in self.gathered.0.iter().zip(&self.spans).enumerate() {
            let mut own = Vec::from_iter(spans.iter().map(|it| (it.samples.clone(), &*it.name)));
            own.extend(
                self.unlabelled(index)
                    .into_iter()
                    .filter_map(|it| Some((it, idle?))),
            );
            own.sort_by_key(|(samples, _)| samples.start);
            for (samples, name) in own {
                let before = spans.partition_point(|it| it.samples.start <= samples.start);
                let group = spans
                    .get(before.saturating_sub(1))
                    .map(|it| it.group.clone());
                let stretch = match samples.len() == recording.length() {
                    true => Some(Arc::clone(recording)),
                    false => recording.stretch(samples).map(Arc::new),
                };
                all.extend(stretch.map(|it| (it, name.into(), group.unwrap_or_default())));
            }
        }
        match all.is_empty() {
            true => Err(Error::read(&self.path, SignalFault::NoStretches)),
            false => Ok(all),
        }
    }

    /// Each stretch as a recording to learn from, with labels of this `kind` or those of `like`.
    pub fn for_training(
        mut self,
        kind: LabelKind,
        grouped: bool,
        like: Option<&Schema>,
    ) -> Result<Examples> {
        let fail = |path: &Path, fault| match fault {
            PictureFault::TwinClasses(both) => Error::read(path, SignalFault::TwinLabels(both)),
            PictureFault::UnknownClass(name, all) => {
                Error::read(path, SignalFault::UnknownLabel(name, all))
            }
            fault => Error::read(path, fault),
        };
        let names = BTreeSet::from_iter(self.spans.iter().flatten().map(|it| it.name.clone()));
        if names.contains("") && names.len() > 1 {
            Err(Error::read(&self.path, SignalFault::UnnamedLabel))?;
        }
        (self
            .spans
            .iter_mut()
            .flatten()
            .filter(|it| it.name.is_empty()))
        .for_each(|it| it.name = UNNAMED.into());
        let unlabelled = (0..self.spans.len()).flat_map(|index| self.unlabelled(index));
        let unlabelled: usize = unlabelled.map(|it| it.len()).sum();
        let all: usize = self.gathered.0.iter().map(|it| it.length()).sum();
        let idle = match like.filter(|like| like.kind == LabelKind::Classes) {
            Some(like) => like.idle.map(|idle| &*like.classes[usize::from(idle)]),
            None => (names.len() == 1 || IDLE_ONE_IN * unlabelled >= all).then_some(OTHER),
        };
        let idle = idle.filter(|_| unlabelled > 0 && kind != LabelKind::Values);
        let stretches = self.stretches(idle)?;
        let files = Vec::from_iter(stretches.iter().map(|it| (it.0.path.clone(), it.1.clone())));
        let mut data = classes::named(&files, kind, like).map_err(|it| fail(&self.path, it))?;
        data.schema.label = self.column.clone().unwrap_or_else(|| "label".into());
        if let (LabelKind::Classes, [class]) = (kind, &data.schema.classes[..]) {
            let (class, label) = (class.clone(), data.schema.label.clone());
            return Err(Error::read(
                &self.path,
                TableFault::OneClass { class, label },
            ));
        }
        let class = idle.and_then(|idle| Names::new(&data.schema.classes).find(idle));
        data.schema.idle = class.map(|it| it as u16).or(data.schema.idle);
        let mut numbers = BTreeMap::new();
        let number = |(.., group): &(_, _, String)| {
            let next = numbers.len() as u32;
            *numbers.entry(group.clone()).or_insert(next)
        };
        data.groups = grouped.then(|| stretches.iter().map(number).collect());
        // Neighbouring stretches are of one person or one day, as far as anything tells.
        data.order = (!grouped).then(|| Order {
            gap: 1,
            is_serial: true,
            ..Order::of_rows(files.len())
        });
        let (_, signal, mut notes) = self.gathered;
        notes.extend(self.column.map(Note::Log));
        notes.extend((unlabelled > 0).then(|| Note::UnlabelledTime(idle.map(String::from))));
        let recordings = stretches.into_iter().map(|it| it.0).collect();
        Ok(Examples::of_recordings(data, (recordings, signal, notes)))
    }

    /// The windows of each stretch, with their labels, for a model with this `schema`.
    pub fn for_model(&self, schema: &Schema) -> Result<Examples> {
        let (_, signal, notes) = &self.gathered;
        let idle = schema
            .idle
            .or((schema.kind == LabelKind::Optional).then_some(0));
        let stretches = self.stretches(idle.map(|idle| &*schema.classes[usize::from(idle)]))?;
        let mut data = Dataset::new(schema.clone(), Vec::new(), Vec::new());
        if schema.kind == LabelKind::Values {
            let files =
                Vec::from_iter(stretches.iter().map(|it| (it.0.path.clone(), it.1.clone())));
            classes::add_labels(&mut data, &files).map_err(|it| Error::read(&self.path, it))?;
        } else {
            let names = Vec::from_iter(stretches.iter().map(|it| &*it.1));
            data.targets = Targets::Classes(classes_of(&self.path, &names, schema)?.0);
        }
        let recordings = stretches.into_iter().map(|it| it.0).collect();
        Examples::of_recordings(data, (recordings, signal.clone(), notes.clone()))
            .windows(signal, signal.hop, 1)
    }

    /// The whole recordings, for a model with this `schema`.
    pub fn streams(mut self, schema: &Schema) -> Result<Streams> {
        let names = Vec::from_iter(self.spans.iter().flatten().map(|it| &*it.name));
        let (classes, note) = classes_of(&self.path, &names, schema)?;
        let mut classes = classes.into_iter();
        let labels = self.spans.iter().map(|spans| {
            Vec::from_iter(spans.iter().map(|it| it.samples.clone()).zip(&mut classes))
        });
        let labels = labels.collect();
        let signal = self.gathered.1.clone();
        let has_stretches = signal.slice.is_none() && !names.is_empty();
        let stretches = has_stretches.then(|| self.for_model(schema)).transpose()?;
        self.gathered.2.extend(note);
        let unlabelled = Dataset::new(schema.clone(), Vec::new(), Vec::new());
        Ok(Streams {
            examples: Examples::of_recordings(unlabelled, self.gathered)
                .windows(&signal, signal.hop, 1)?,
            stretches,
            labels,
        })
    }
}

/// The stretches of `take` that have a label, if it has a label column.
fn marked(take: &Take) -> Option<Vec<Span>> {
    let all = take.marks.as_ref()?.1.iter().zip(take.stretches());
    let span = |(mark, samples): (&super::table::Mark, _)| Span {
        samples,
        name: mark.label.clone(),
        group: mark.group.clone(),
    };
    Some(
        all.filter(|(mark, _)| !mark.label.is_empty())
            .map(span)
            .collect(),
    )
}
