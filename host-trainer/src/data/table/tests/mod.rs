//! Tests of the whole reader, on small files written here.

mod arff;
mod columns;
mod forms;
mod limits;
mod matching;
mod workbook;

use super::{Labels, Loaded};
use crate::base::error::Result;
use crate::cli::reading::{RoleArgs, TableArgs};
use crate::data::{Dataset, Schema};
use clap::Parser;

const CLEAN: &str = "\
weight,colour,count,kind
1.5,dark red,1200,apple
-0.25,green,3,pear
?,green,4,apple
12.125,?,5,pear
";

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: TableArgs,
    #[command(flatten)]
    roles: RoleArgs,
}

/// A file on disk, and the flags to read it with.
struct Saved {
    file: tempfile::NamedTempFile,
    flags: Flags,
}

fn saved(bytes: impl AsRef<[u8]>, flags: &str) -> Saved {
    saved_as(".csv", bytes, flags)
}

fn saved_as(suffix: &str, bytes: impl AsRef<[u8]>, flags: &str) -> Saved {
    let file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
    std::fs::write(&file, bytes).unwrap();
    let flags = Flags::parse_from(["test"].into_iter().chain(flags.split_whitespace()));
    Saved { file, flags }
}

impl Saved {
    fn like(&self, schema: Option<&Schema>) -> Result<Loaded> {
        let Flags { options, roles } = &self.flags;
        super::training(
            self.file.path(),
            &options.options(),
            &roles.options(),
            schema,
        )
    }

    fn train(&self) -> Result<Loaded> {
        self.like(None)
    }

    fn matching(&self, schema: &Schema, labels: Labels) -> Result<Loaded> {
        super::matching(
            self.file.path(),
            &self.flags.options.options(),
            schema,
            labels,
            &[],
        )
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
    assert_eq!((cells(&read), &read.labels), (cells(&clean), &clean.labels));
}

#[track_caller]
fn assert_fails(result: Result<Loaded>, part: &str) {
    let message = format!("{:#}", result.map(|loaded| loaded.notes).unwrap_err());
    assert!(message.contains(part), "{message}");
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
