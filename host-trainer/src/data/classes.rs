//! The labels of files that lie in a subfolder for each class, or for each value.

use super::dataset::{Dataset, Schema};
use super::names::{self, Names};
use super::note::{FileNote, Note};
use super::pictures::listing;
use super::table::Roles;
use super::{parts::Part, targets::LabelKind, targets::Targets};
use crate::base::error::{Error, PictureFault};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

type Result<T, E = PictureFault> = std::result::Result<T, E>;

/// Some files, and notes on what was passed over among them.
pub(crate) type Listed = (Vec<PathBuf>, Vec<Note>);

/// The labels of the files at `paths` in `folder`, as a dataset that has no columns yet. The classes
/// are those of `like`, if it is given. If the classes' folders hold the parts of a data set, only
/// the training part stays in `paths`.
pub(crate) fn training(
    folder: &Path,
    paths: &mut Vec<PathBuf>,
    roles: &Roles,
    like: Option<&Schema>,
    notes: &mut Vec<Note>,
) -> Result<Dataset, Error> {
    let mut sort = || {
        let loose = (roles.kind == LabelKind::Optional).then_some("ordinary");
        check_parts(&labelled(folder, paths, loose)?)?;
        notes.extend(Part::Training.keep(paths, |path| path.strip_prefix(folder).unwrap_or(path)));
        let files = labelled(folder, paths, loose)?;
        let mut data = named(&files, roles.kind, like)?;
        if like.is_none_or(|like| like.kind != LabelKind::Classes) {
            let empty = empty_classes(folder, paths);
            notes.extend(empty.iter().map(|path| FileNote::EmptyClass.on(path)));
        }
        data.groups = roles
            .group
            .as_ref()
            .map(|_| groups(folder, &files))
            .transpose()?;
        Ok(data)
    };
    sort().map_err(|fault: PictureFault| Error::read(folder, fault))
}

/// The labels of `files`, each of which has one by name, as a dataset that has no columns yet.
pub(super) fn named(
    files: &[(PathBuf, String)],
    kind: LabelKind,
    like: Option<&Schema>,
) -> Result<Dataset> {
    let found = files
        .iter()
        .map(|(_, class)| names::category(class).into_owned());
    let mut schema = Schema::new(
        Vec::new(),
        "folder",
        Vec::from_iter(BTreeSet::from_iter(found)),
    );
    names::sort_categories(&mut schema.classes);
    if let Some(like) = like.filter(|like| like.kind == LabelKind::Classes) {
        (schema.classes, schema.idle) = (like.classes.clone(), like.idle);
    } else if let Some(both) = names::twin_words(&schema.classes) {
        return Err(PictureFault::TwinClasses(both));
    }
    schema.kind = kind;
    if kind == LabelKind::Values {
        schema.classes.clear();
    }
    let mut data = Dataset::new(schema, Vec::new(), Vec::new());
    add_labels(&mut data, files)?;
    Ok(data)
}

/// The files that `list` finds in `inputs`. If they are `labelled`, each input is a folder with a
/// subfolder for each class, or of the first class if labels are optional, and the dataset, which has no cells, has their labels.
pub(crate) fn matching(
    inputs: &[PathBuf],
    list: impl Fn(&Path) -> Result<Listed, Error>,
    schema: &Schema,
    labelled: bool,
) -> Result<(Dataset, Listed), Error> {
    let (mut data, mut all) = (
        Dataset::new(schema.clone(), Vec::new(), Vec::new()),
        Listed::default(),
    );
    for input in inputs {
        let (files, notes) = list(input)?;
        if labelled {
            let loose = (schema.kind == LabelKind::Optional).then(|| &*schema.classes[0]);
            let found = self::labelled(input, &files, loose)
                .and_then(|found| add_labels(&mut data, &found));
            found.map_err(|fault| Error::read(input, fault))?;
            let loose = files
                .iter()
                .filter(|it| input.is_dir() && subfolder(input, it).is_none());
            all.1
                .extend(Note::merged(loose.map(|it| FileNote::Loose.on(it))));
        }
        all.0.extend(files);
        all.1.extend(notes);
    }
    Ok((data, all))
}

/// The name of the subfolder of `folder` that the file at `path` is in, if it is in one.
pub(super) fn subfolder(folder: &Path, path: &Path) -> Option<String> {
    let mut below = path.iter().skip(folder.iter().count());
    let name = below.next().filter(|_| below.next().is_some())?;
    Some(names::tidy(&name.to_string_lossy()).into_owned())
}

/// The `files` of `folder`, each with its subfolder's name, or else with the class of `loose` ones.
fn labelled(
    folder: &Path,
    files: &[PathBuf],
    loose: Option<&str>,
) -> Result<Vec<(PathBuf, String)>> {
    let label = |path: &PathBuf| {
        let class = subfolder(folder, path).or(loose.map(String::from));
        Ok((
            path.clone(),
            class.ok_or_else(|| PictureFault::NoClass(path.clone()))?,
        ))
    };
    files.iter().map(label).collect()
}

/// Appends the class of each of `files` to `data`, or its value.
pub(super) fn add_labels(data: &mut Dataset, files: &[(PathBuf, String)]) -> Result<()> {
    let (schema, classes) = (&data.schema, Names::new(&data.schema.classes));
    let mut values = Vec::from(data.targets.values().unwrap_or_default());
    let mut labels = Vec::from(data.targets.classes().unwrap_or_default());
    for (_, name) in files {
        if schema.kind == LabelKind::Values {
            let value = name.parse().ok().filter(|value: &f32| value.is_finite());
            values.push(value.ok_or_else(|| PictureFault::NotANumber(name.clone()))?);
        } else {
            let class = classes
                .find(name)
                .map(|class| class as u16)
                .or(schema.other_class());
            let unknown = || PictureFault::UnknownClass(name.clone(), schema.classes.clone());
            labels.push(class.ok_or_else(unknown)?);
        }
    }
    data.targets = if values.is_empty() {
        Targets::Classes(labels)
    } else {
        Targets::Values(values)
    };
    Ok(())
}

/// Refuses a data set's top folder, whose `train` and `test` would be learnt as classes.
fn check_parts(files: &[(PathBuf, String)]) -> Result<()> {
    let names = BTreeSet::from_iter(files.iter().map(|(_, name)| name));
    let parts = Vec::from_iter(names.iter().filter_map(|name| Part::named(name)));
    match parts.len() == names.len() || parts.len() > 1 && parts.contains(&Part::Training) {
        true => Err(PictureFault::Splits(names.into_iter().cloned().collect())),
        false => Ok(()),
    }
}

/// The subfolders of `folder` that have none of the `files`.
fn empty_classes(folder: &Path, files: &[PathBuf]) -> BTreeSet<PathBuf> {
    let depth = folder.iter().count();
    let used: HashSet<_> = files
        .iter()
        .filter_map(|path| path.iter().nth(depth))
        .collect();
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let unused = entries.filter(|entry| {
        let name = entry.file_name();
        !used.contains(&*name) && !listing::is_passed_over(&name)
    });
    unused
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect()
}

/// A number for each of `files`, by the name of the folder below its class's.
fn groups(folder: &Path, files: &[(PathBuf, String)]) -> Result<Vec<u32>> {
    let mut numbers = BTreeMap::new();
    let number = |(path, _): &(PathBuf, String)| {
        let name = path
            .parent()
            .and_then(|above| above.iter().nth(folder.iter().count() + 1));
        let name = name.ok_or_else(|| PictureFault::NoGroup(path.clone()))?;
        let next = numbers.len() as u32;
        Ok(*numbers.entry(name.to_owned()).or_insert(next))
    };
    files.iter().map(number).collect()
}
