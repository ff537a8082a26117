//! Picks the reader for a front end, and refuses the options of the others.

use super::examples::{Examples, FrontEnd, Inputs, Origins};
use super::pictures::{self, folders};
use super::table::{self, Labels, Roles};
use crate::base::error::{OptionFault, Result};
use std::path::{Path, PathBuf};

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
}

impl Options {
    fn check_for_table(&self) -> Result<(), OptionFault> {
        let resize = ("resize", self.resize.is_some());
        OptionFault::refuse(self.pictures.given().chain([resize]), "pictures")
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
    let size = options.resize.or(like_size);
    let found = folders::training(path, &options.pictures, size, schema, group.is_some())?;
    Ok(shrunk(found, &options.pictures))
}

/// Reads examples for a model that takes these `inputs`: one table, whose columns are matched by
/// name, or pictures and folders of them. Labelled pictures are in a subfolder for each class.
pub fn for_model(
    paths: &[PathBuf],
    options: &Options,
    inputs: &Inputs,
    labels: Labels,
) -> Result<Examples> {
    match inputs.front_end {
        FrontEnd::Columns => {
            options.check_for_table()?;
            OptionFault::check(paths.len() == 1, "inputs", "one table, for this model")?;
            let (table, keep) = (&options.table, &options.keep);
            table::matching(&paths[0], table, &inputs.schema, labels, keep).map(rows)
        }
        FrontEnd::Shrink { width, height } => {
            options.check_for_pictures()?;
            let (opening, labelled) = (&options.pictures, labels == Labels::Required);
            let size = (width, height);
            let found = folders::matching(paths, opening, size, &inputs.schema, labelled)?;
            Ok(shrunk(found, opening))
        }
    }
}

fn rows(table: table::Loaded) -> Examples {
    Examples {
        origins: Origins::Rows(table.rows),
        kept: table.kept,
        notes: table.notes,
        ..table.dataset.into()
    }
}

fn shrunk(found: folders::Loaded, options: &pictures::Options) -> Examples {
    let (width, height) = found.size;
    Examples {
        front_end: FrontEnd::Shrink { width, height },
        origins: Origins::Pictures(found.paths, options.clone()),
        notes: found.notes,
        ..found.dataset.into()
    }
}
