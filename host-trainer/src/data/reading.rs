//! Picks the reader for a front end, and refuses the options of the others.

use super::examples::{Examples, FrontEnd, Inputs, Origins};
use super::logs::{Logs, Streams};
use super::names::CAPTURED;
use super::pictures::{self, Regions, folders};
use super::signals::{Signal, folders as recordings, labels, rhythm};
use super::table::{self, LabelColumn, Labels, Roles};
use super::{
    classes, dataset::Dataset, dataset::Schema, note::Note, targets::LabelKind, trunk::Trunk,
};
use crate::base::error::{ModelFault, OptionFault, Result};
use crate::base::file::has_ending;
use rayon::prelude::*;
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use tinyvote_firmware::Input;

/// How input is read. An option that the input at hand would ignore is refused.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How a table is parsed.
    pub table: table::Options,
    /// What the columns of a training table are for.
    pub roles: Roles,
    /// Columns of a table to pass on as text, such as an ID, by name or by number from 1.
    pub keep: Vec<String>,
    /// How pictures are opened.
    pub pictures: pictures::Options,
    /// The size that training pictures are shrunk to. By default it has the first one's shape, and
    /// at most 16 pixels a side.
    pub resize: Option<(u8, u8)>,
    /// The layers that training pictures go through, in place of being shrunk.
    pub trunk: Option<Trunk>,
    /// The samples a second of recordings that are not WAV files. By default a column of times gives it.
    pub rate: Option<f32>,
    /// Whether the rows of a training table are the samples of a signal, or each an example. By
    /// default they are samples if a rate is given, or if the label lasts while the columns swing
    /// or a fast clock ticks.
    pub samples: Option<bool>,
}

/// The table of a folder that holds captured readings and no class of pictures, or else `path`.
fn captured_or(path: &Path) -> Cow<'_, Path> {
    let table = path.join(CAPTURED.0);
    let mut entries = path.read_dir().into_iter().flatten().flatten();
    match table.is_file() && !entries.any(|entry| entry.path().is_dir()) {
        true => table.into(),
        false => path.into(),
    }
}

impl Options {
    fn check_for_table(&self) -> Result<(), OptionFault> {
        let own = [
            ("resize", self.resize.is_some()),
            ("trunk", self.trunk.is_some()),
        ];
        OptionFault::refuse(self.pictures.given().chain(own), "pictures")
    }

    fn check_for_recordings(&self) -> Result<(), OptionFault> {
        self.check_for_table()?;
        let columns = [
            ("label", self.roles.label.is_some()),
            ("nominal", !self.roles.nominal.is_empty()),
            ("include", !self.roles.include.is_empty()),
            ("keep", !self.keep.is_empty()),
        ];
        OptionFault::refuse(columns, "tables")
    }

    fn check_without_recordings(&self) -> Result<(), OptionFault> {
        OptionFault::refuse([("rate", self.rate.is_some())], "recordings")
    }

    /// Recordings with the labels of `labelled`, for the signal of a `model` if there is one.
    fn recordings(
        &self,
        labelled: Dataset,
        (paths, notes): classes::Listed,
        model: Option<&Signal>,
    ) -> Result<Examples> {
        let takes = recordings::read(&paths, &self.table, (&self.roles, LabelColumn::None))?;
        let mut examples =
            Examples::of_recordings(labelled, recordings::gather(takes, self.rate, model)?);
        examples.notes.splice(..0, notes);
        Ok(examples)
    }

    /// The recordings at `path`, if their label changes over time: some have a label file, or they
    /// are tables in no class's folder, with a `label` that lasts. Unless it was `asked`, a table must
    /// also look like a signal.
    fn logs(
        &self,
        path: &Path,
        label: LabelColumn<'_>,
        asked: bool,
        model: Option<&Signal>,
    ) -> Result<Option<Logs>> {
        if !path.is_file() && !recordings::holds_recordings(path) {
            return Ok(None);
        }
        let (paths, notes) = recordings::list(path)?;
        let has_files = paths.iter().any(|it| labels::beside(it).is_some());
        let is_loose = |it: &PathBuf| {
            !recordings::holds_recordings(it) && classes::subfolder(path, it).is_none()
        };
        let label = if has_files { LabelColumn::None } else { label };
        if !has_files && (matches!(label, LabelColumn::None) || !paths.iter().all(is_loose)) {
            return Ok(None);
        }
        let takes = match recordings::read(&paths, &self.table, (&self.roles, label)) {
            // Whatever else reads these files says what is wrong with them.
            Err(_) if !has_files && !asked => return Ok(None),
            takes => takes?,
        };
        let is_log = |take: &super::signals::take::Take| match label {
            LabelColumn::Like(_) => take.marks.is_some(),
            _ => take.is_log(asked),
        };
        if !has_files && !takes.iter().all(is_log) {
            return Ok(None);
        }
        let mut rest = self.clone();
        rest.roles.label.take_if(|_| !has_files);
        rest.check_for_recordings()?;
        check_folder(
            &Roles {
                group: self.roles.group.clone().filter(|_| has_files),
                ..Roles::default()
            },
            true,
        )?;
        Ok(Some(Logs::new(path, takes, self.rate, model)?.after(notes)))
    }

    fn check_for_pictures(&self) -> Result<(), OptionFault> {
        let columns = [
            ("label", self.roles.label.is_some()),
            ("ignore", !self.roles.ignore.is_empty()),
            ("nominal", !self.roles.nominal.is_empty()),
            ("include", !self.roles.include.is_empty()),
            ("keep", !self.keep.is_empty()),
        ];
        OptionFault::refuse(self.table.given().chain(columns), "tables")
    }
}

/// Reads examples to learn from: a table (`-` is standard input), or a folder with a subfolder of
/// pictures or of recordings for each class. If labels are optional, a folder needs no subfolders, and one WAV file will do.
/// A log with a label column, or recordings with label files, give a recording for each labelled stretch.
///
/// The inputs and classes are inferred, or with `like` are those of an earlier model.
pub fn for_training(path: &Path, options: &Options, like: Option<&Inputs>) -> Result<Examples> {
    let (mut roles, schema) = (options.roles.clone(), like.map(|like| &like.schema));
    roles.kind = schema.map_or(roles.kind, |schema| schema.kind);
    let path = &*captured_or(path);
    let old = like.map(|like| &like.front_end);
    let (signal, grouped) = (old.and_then(FrontEnd::signal), roles.group.is_some());
    let holds_recordings = recordings::holds_recordings(path);
    OptionFault::refuse(
        [("rows", holds_recordings && options.samples == Some(false))],
        "tables",
    )?;
    let may_be_log = old.is_none_or(|_| signal.is_some()) && options.samples != Some(false);
    let asked = options.samples == Some(true) || options.rate.is_some() || signal.is_some();
    let has_label = roles.kind != LabelKind::Optional || roles.label.is_some();
    let log = |asked: bool| {
        let label = if has_label {
            LabelColumn::Chosen
        } else {
            LabelColumn::None
        };
        let logs = options.logs(path, label, asked, signal)?;
        logs.map(|it| it.for_training(roles.kind, grouped, schema))
            .transpose()
    };
    let is_signal = may_be_log && (asked || holds_recordings || labels::beside(path).is_some());
    let mut examples = if let Some(log) = is_signal.then(|| log(true)).transpose()?.flatten() {
        log
    } else if holds_recordings || is_signal && !has_label && path.is_file() {
        options.check_for_recordings()?;
        check_folder(&roles, old.is_none_or(|old| old.signal().is_some()))?;
        let (mut paths, mut notes) = recordings::list(path)?;
        let labelled = classes::training(path, &mut paths, &roles, schema, &mut notes)?;
        options.recordings(labelled, (paths, notes), old.and_then(FrontEnd::signal))?
    } else if path.is_dir() {
        options.check_without_recordings()?;
        options.check_for_pictures()?;
        check_folder(&roles, old.is_none_or(|old| old.picture_size().is_some()))?;
        pictures_to_learn_from(path, options, old, &roles, schema)?
    } else {
        options.check_without_recordings()?;
        options.check_for_table()?;
        let table = rows(table::training(path, &options.table, &roles, schema)?).training_part();
        let is_likely = may_be_log && has_lasting_labels(&table, &roles);
        is_likely
            .then(|| log(false))
            .transpose()?
            .flatten()
            .unwrap_or(table)
    };
    examples.tie(grouped);
    Ok(examples)
}

/// Whether the rows of `table` keep their class for long, and nothing says that each is an example:
/// a column's role, a category that changes sooner, a data set's parts, or the sittings of `capture`.
fn has_lasting_labels(table: &Examples, roles: &Roles) -> bool {
    let (data, Some(labels)) = (&table.dataset, table.dataset.targets.classes()) else {
        return false;
    };
    let lasts = |changes: usize| changes * rhythm::USUAL_ROWS < labels.len();
    let changes = |at: usize| {
        data.rows()
            .zip(data.rows().skip(1))
            .filter(|(a, b)| a[at].to_bits() != b[at].to_bits())
            .count()
    };
    let mut columns = data.schema.columns.iter().enumerate();
    lasts(labels.chunk_by(|a, b| a == b).count())
        && data.schema.columns.len() <= tinyvote_format::limits::CHANNELS
        && roles.nominal.is_empty()
        && roles.include.is_empty()
        && data.groups.is_some() == roles.group.is_some()
        && !table
            .notes
            .iter()
            .any(|it| matches!(it, Note::OnePart { .. }))
        && columns.all(|(at, column)| column.categories.is_none() || lasts(changes(at)))
}

/// Reads whole recordings for a model that takes these `inputs`, with the events that their labels
/// mark. Gives nothing unless it is a model of a signal's classes or novelty, and the recordings at
/// `path` have label files or a label column.
pub fn for_streams(path: &Path, options: &Options, inputs: &Inputs) -> Result<Option<Streams>> {
    let schema = &inputs.schema;
    let Some(signal) = inputs
        .front_end
        .signal()
        .filter(|_| schema.kind != LabelKind::Values)
    else {
        return Ok(None);
    };
    let logs = options.logs(path, LabelColumn::Like(&schema.label), true, Some(signal))?;
    logs.map(|logs| logs.streams(schema)).transpose()
}

/// Refuses a group that is not a folder, and an earlier model that was not `trained_so`.
fn check_folder(roles: &Roles, trained_so: bool) -> Result<(), OptionFault> {
    OptionFault::check(
        trained_so,
        "like",
        "a model that was trained on folders of pictures, or of recordings, as this one is",
    )?;
    let group = roles.group.as_deref();
    if group.is_some_and(|group| group != "folder") {
        Err(OptionFault::Needs {
            option: "group",
            with: "on pictures or recordings",
            needs: &["group"],
            value: "folder",
        })?;
    }
    Ok(())
}

fn pictures_to_learn_from(
    path: &Path,
    options: &Options,
    old: Option<&FrontEnd>,
    roles: &Roles,
    like: Option<&Schema>,
) -> Result<Examples> {
    let shrink = |(width, height)| FrontEnd::Shrink { width, height };
    let front_end = match (&options.trunk, options.resize) {
        (Some(_), Some(_)) => Err(OptionFault::Conflict("trunk", "resize"))?,
        (Some(trunk), None) => Some(FrontEnd::Trunk(trunk.clone())),
        (None, Some(size)) => Some(shrink(size)),
        (None, None) => old.cloned().filter(|old| old.trunk().is_none()),
    };
    let found = folders::training(path, &options.pictures, front_end, roles, like)?;
    Ok(looked_at(found, &options.pictures))
}

/// Reads examples for a model that takes these `inputs`: one table, whose columns are matched by
/// name, or pictures and folders of them, or for a trunk `.npy` arrays of its inputs.
/// Recordings give a row for each window, and pictures one for each region. Labelled files are in a subfolder for each class.
pub fn for_model(
    paths: &[PathBuf],
    options: &Options,
    inputs: &Inputs,
    labels: Labels,
) -> Result<Examples> {
    if inputs.front_end.signal().is_none() {
        options.check_without_recordings()?;
    }
    match &inputs.front_end {
        FrontEnd::Signal(signal) => {
            options.check_for_recordings()?;
            let label = LabelColumn::Like(&inputs.schema.label);
            if let ([path], Labels::Required) = (paths, labels)
                && let Some(logs) = options.logs(path, label, true, Some(signal))?
            {
                return logs.for_model(&inputs.schema);
            }
            let (labelled, files) = classes::matching(
                paths,
                recordings::list,
                &inputs.schema,
                labels == Labels::Required,
            )?;
            options
                .recordings(labelled, files, Some(signal))?
                .windows(signal, signal.hop, 1)
        }
        FrontEnd::Columns => {
            options.check_for_table()?;
            OptionFault::check(paths.len() == 1, "inputs", "one table, for this model")?;
            let (table, keep) = (&options.table, &options.keep);
            table::matching(&captured_or(&paths[0]), table, &inputs.schema, labels, keep).map(rows)
        }
        FrontEnd::Trunk(trunk)
            if !trunk.takes_pictures() || paths.iter().any(|path| has_ending(path, &["npy"])) =>
        {
            options.check_for_table()?;
            options.check_for_pictures()?;
            match labels {
                Labels::Required => Err(ModelFault::NoLabels.into()),
                _ => arrays(paths, trunk, inputs),
            }
        }
        FrontEnd::Shrink { .. } | FrontEnd::Trunk(_) => {
            options.check_for_pictures()?;
            let (opening, labelled) = (&options.pictures, labels == Labels::Required);
            let has_regions = !inputs.regions.each.is_empty();
            if has_regions && labelled {
                Err(ModelFault::Regions)?;
            }
            let mut examples = looked_at(
                folders::matching(paths, opening, inputs, labelled)?,
                opening,
            );
            examples.origins = match examples.origins {
                Origins::Pictures(paths, opening) if has_regions => {
                    Origins::Regions(paths, opening, inputs.regions.clone())
                }
                whole => whole,
            };
            Ok(examples)
        }
    }
}

impl Examples {
    /// The same examples for a model with these `inputs`, whose front end training may have chosen.
    pub(crate) fn through(&self, inputs: &Inputs) -> Result<Cow<'_, Self>> {
        if let (Some(_), Some(signal)) = (self.recordings(), inputs.front_end.signal()) {
            return self.windows(signal, signal.hop, 1).map(Cow::Owned);
        }
        let (Origins::Pictures(paths, options), true) =
            (&self.origins, self.front_end != inputs.front_end)
        else {
            return Ok(Cow::Borrowed(self));
        };
        let mut labelled = self.dataset.clone();
        labelled.schema.columns = inputs.schema.columns.clone();
        let found = folders::rows(
            labelled,
            inputs.front_end.clone(),
            &Regions::default(),
            (paths.clone(), Vec::new()),
            options,
        )?;
        Ok(Cow::Owned(looked_at(found, options)))
    }
}

fn arrays(paths: &[PathBuf], trunk: &Trunk, inputs: &Inputs) -> Result<Examples> {
    let all = trunk.read_inputs(paths)?;
    let rows = all
        .par_iter()
        .map(|tensor| trunk.outputs(Input::Tensor(tensor)));
    let cells = rows.collect::<Result<Vec<_>>>()?.concat();
    Ok(Examples {
        front_end: inputs.front_end.clone(),
        origins: Origins::Tensors(all),
        ..Dataset::new(inputs.schema.clone(), cells, Vec::new()).into()
    })
}

pub(super) fn rows(table: table::Loaded) -> Examples {
    Examples {
        origins: Origins::Rows(table.rows),
        kept: table.kept,
        notes: table.notes,
        ..table.dataset.into()
    }
}

fn looked_at(found: folders::Loaded, options: &pictures::Options) -> Examples {
    Examples {
        origins: Origins::Pictures(found.paths, found.front_end.opening(options)),
        front_end: found.front_end,
        notes: found.notes,
        ..found.dataset.into()
    }
}
