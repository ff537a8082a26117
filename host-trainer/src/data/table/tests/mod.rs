//! Tests of the whole reader, on small files written here.

mod arff;
mod columns;
mod counters;
mod forms;
mod limits;
mod logs;
mod matching;
mod memory;
#[cfg(feature = "workbooks")]
mod workbook;

use super::{Decimal, Labels, Loaded, Options, Roles};
use crate::base::error::{CellFault, ColumnFault, Error, ReadFault, Result, RowFault, TableFault};
use crate::data::{Dataset, Note, Schema};

const CLEAN: &str = "\
weight,colour,count,kind
1.5,dark red,1200,apple
-0.25,green,3,pear
?,green,4,apple
12.125,?,5,pear
";

/// A file on disk, and how to read it.
struct Saved {
    file: tempfile::NamedTempFile,
    options: Options,
    roles: Roles,
}

/// `flags` sets options by the names of their fields, as in `no_header label=2`.
impl Dataset {
    fn labels(&self) -> Vec<u16> {
        self.targets.classes().unwrap_or_default().into()
    }
}

fn saved(bytes: impl AsRef<[u8]>, flags: &str) -> Saved {
    saved_as(".csv", bytes, flags)
}

fn saved_as(suffix: &str, bytes: impl AsRef<[u8]>, flags: &str) -> Saved {
    let file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (mut options, mut roles) = (Options::default(), Roles::default());
    for setting in flags.split_whitespace() {
        match setting.split_once('=').unwrap_or((setting, "")) {
            ("no_header", "") => options.no_header = true,
            ("header", "") => options.header = true,
            ("skip_rows", rows) => options.skip_rows = rows.parse().ok(),
            ("encoding", name) => options.encoding = Some(name.into()),
            ("delimiter", "space") => options.delimiter = Some(b' '),
            ("delimiter", mark) => options.delimiter = mark.bytes().next(),
            ("decimal", "point") => options.decimal = Some(Decimal::Point),
            ("decimal", "comma") => options.decimal = Some(Decimal::Comma),
            ("sheet", name) => options.sheet = Some(name.into()),
            ("missing", marker) => options.missing.push(marker.into()),
            ("label", name) => roles.label = Some(name.into()),
            ("group", name) => roles.group = Some(name.into()),
            ("ignore", names) => roles.ignore.push(names.into()),
            ("include", names) => roles.include.push(names.into()),
            ("nominal", names) => roles.nominal.push(names.into()),
            _ => panic!("no such option: {setting}"),
        }
    }
    Saved {
        file,
        options,
        roles,
    }
}

impl Saved {
    fn like(&self, schema: Option<&Schema>) -> Result<Loaded> {
        super::training(self.file.path(), &self.options, &self.roles, schema)
    }

    fn train(&self) -> Result<Loaded> {
        self.like(None)
    }

    fn matching(&self, schema: &Schema, labels: Labels) -> Result<Loaded> {
        super::matching(self.file.path(), &self.options, schema, labels, &[])
    }

    /// Why it cannot be trained on.
    #[track_caller]
    fn fault(&self) -> ReadFault {
        match self.train().map(|loaded| loaded.notes) {
            Err(Error::Read { fault, .. }) => fault,
            other => panic!("{other:?}"),
        }
    }
}

#[track_caller]
fn dataset(bytes: impl AsRef<[u8]>, flags: &str) -> Dataset {
    saved(bytes, flags).train().unwrap().dataset
}

/// The cells, with `None` for missing so that they compare.
fn cells(dataset: &Dataset) -> Vec<Option<f32>> {
    let cells = dataset.cells.iter();
    cells.map(|&c| (!c.is_nan()).then_some(c)).collect()
}

fn names(dataset: &Dataset) -> Vec<&str> {
    dataset.schema.columns.iter().map(|c| &*c.name).collect()
}

/// A table of `count` rows after `header`, with two classes in turn.
fn generated(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    let rows = (0..count).map(|i| format!("{},{}\n", row(i), ["a", "b"][i % 2]));
    format!("{header},class\n{}", rows.collect::<String>())
}

#[track_caller]
fn assert_clean(bytes: impl AsRef<[u8]>, flags: &str) {
    let (read, clean) = (dataset(bytes, flags), dataset(CLEAN, ""));
    assert_eq!(read.schema, clean.schema);
    assert_eq!(
        (cells(&read), &read.labels()),
        (cells(&clean), &clean.labels())
    );
}

#[track_caller]
fn assert_fails(result: Result<Loaded>, part: &str) {
    let message = format!("{:#}", result.map(|loaded| loaded.notes).unwrap_err());
    assert!(message.contains(part), "{message}");
    assert!(!message.contains(" --"), "{message}");
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, flags: &str, part: &str) {
    assert_fails(saved(bytes, flags).train(), part);
}

#[track_caller]
fn assert_notes(result: Result<Loaded>, part: &str) -> Dataset {
    let Loaded { dataset, notes, .. } = result.unwrap();
    assert!(
        notes.iter().any(|note| note.to_string().contains(part)),
        "{notes:?}"
    );
    dataset
}
