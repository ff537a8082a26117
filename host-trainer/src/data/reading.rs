//! Picks the reader for a front end, and refuses the options of the others.

use super::examples::{Examples, FrontEnd, Inputs, Origins};
use super::pictures::{self, folders};
use super::table::{self, Labels, Roles, Values};
use super::{dataset::Dataset, dataset::Schema, tensors, trunk::Trunk};
use crate::base::error::{Error, ModelFault, OptionFault, ReadFault, Result};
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
}

/// The table that `capture` keeps in a folder, and its label's column.
pub(crate) const CAPTURED: (&str, &str) = ("readings.csv", "label");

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

    fn check_for_pictures(&self) -> Result<(), OptionFault> {
        let columns = [
            ("label", self.roles.label.is_some()),
            ("ignore", !self.roles.ignore.is_empty()),
            ("nominal", !self.roles.nominal.is_empty()),
            ("keep", !self.keep.is_empty()),
        ];
        OptionFault::refuse(self.table.given().chain(columns), "tables")
    }
}

/// Reads examples to learn from: a table (`-` is standard input), or a folder with a subfolder of
/// pictures for each class.
///
/// The inputs and classes are inferred, or with `like` are those of an earlier model.
pub fn for_training(path: &Path, options: &Options, like: Option<&Inputs>) -> Result<Examples> {
    let path = &*captured_or(path);
    let like_size = like.and_then(|like| like.front_end.picture_size());
    let schema = like.map(|like| &like.schema);
    if !path.is_dir() {
        options.check_for_table()?;
        return table::training(path, &options.table, &options.roles, schema).map(rows);
    }
    options.check_for_pictures()?;
    let trained_so = like.is_none() || like_size.is_some();
    OptionFault::check(
        trained_so,
        "like",
        "a model that was trained on folders of pictures",
    )?;
    let group = options.roles.group.as_deref();
    if group.is_some_and(|group| group != "folder") {
        Err(OptionFault::Needs {
            option: "group",
            with: "on pictures, which have no columns,",
            needs: &["group"],
            value: "folder",
        })?;
    }
    let shrink = |(width, height)| FrontEnd::Shrink { width, height };
    let front_end = match (&options.trunk, options.resize) {
        (Some(_), Some(_)) => Err(OptionFault::Conflict("trunk", "resize"))?,
        (Some(trunk), None) => Some(FrontEnd::Trunk(trunk.clone())),
        (None, Some(size)) => Some(shrink(size)),
        (None, None) => like
            .map(|like| like.front_end.clone())
            .filter(|old| old.trunk().is_none()),
    };
    let found = folders::training(path, &options.pictures, front_end, schema, group.is_some())?;
    Ok(looked_at(found, &options.pictures))
}

/// Reads examples for a model that takes these `inputs`: one table, whose columns are matched by
/// name, or pictures and folders of them, or for a trunk `.npy` arrays of its inputs.
/// Labelled pictures are in a subfolder for each class.
pub fn for_model(
    paths: &[PathBuf],
    options: &Options,
    inputs: &Inputs,
    labels: Labels,
) -> Result<Examples> {
    match &inputs.front_end {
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
            let found =
                folders::matching(paths, opening, &inputs.front_end, &inputs.schema, labelled)?;
            Ok(looked_at(found, opening))
        }
    }
}

/// As [`for_training`], for a table that is held as named columns. Its rows count from 1.
pub fn for_training_in_memory(
    columns: Vec<(String, Values)>,
    roles: &Roles,
) -> Result<Examples, ReadFault> {
    table::training_in_memory(columns, roles).map(rows)
}

/// As [`for_model`] without labels, for a table that is held as named columns.
pub fn for_model_in_memory(
    columns: Vec<(String, Values)>,
    schema: &Schema,
) -> Result<Examples, ReadFault> {
    table::matching_in_memory(columns, schema).map(rows)
}

impl Examples {
    /// The same examples for a model with these `inputs`, whose front end training may have chosen.
    pub(crate) fn through(&self, inputs: &Inputs) -> Result<Cow<'_, Self>> {
        let (Origins::Pictures(paths, options), true) =
            (&self.origins, self.front_end != inputs.front_end)
        else {
            return Ok(Cow::Borrowed(self));
        };
        let Inputs { schema, front_end } = inputs.clone();
        let mut found = folders::rows(schema, front_end, (paths.clone(), Vec::new()), options)?;
        found.dataset.labels = self.dataset.labels.clone();
        Ok(Cow::Owned(looked_at(found, options)))
    }
}

fn arrays(paths: &[PathBuf], trunk: &Trunk, inputs: &Inputs) -> Result<Examples> {
    let (view, mut all) = (trunk.view(), Vec::new());
    for path in paths {
        let found = tensors::read(path, view.input(), view.scales[0]);
        all.extend(found.map_err(|fault| Error::read(path, fault))?);
    }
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

fn rows(table: table::Loaded) -> Examples {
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
