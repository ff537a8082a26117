//! A whole model, checked once.

use crate::layout::columns::Columns;
use crate::layout::header::{File, tag};
use crate::layout::names::NameLists;
use crate::layout::record;
use crate::layout::self_test::SelfTest;
use crate::layout::vote::{Shape, Vote};
use crate::{ClassId, ColumnInfo, Error, Names, Part, Provenance};

/// A checked model, borrowing its file. Nothing that is done with it can panic or overflow.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    file: File<'a>,
    names: NameLists<'a>,
    columns: Columns<'a>,
    column_count: usize,
    vote: Vote<'a>,
    self_test: SelfTest<'a>,
    provenance: Option<&'a [u8]>,
}

impl<'a> Model<'a> {
    /// Checks the model at the start of `bytes`, which may have any alignment and may go on
    /// past it, as a slot in flash does.
    pub fn load(bytes: &'a [u8]) -> Result<Self, Error> {
        let file = File::check(bytes)?;
        let [mut names, mut columns, mut vote, mut self_test] = [&[][..]; 4];
        let mut provenance = None;
        file.sections(|tag, payload| {
            match tag {
                tag::NAMES => names = payload,
                tag::COLUMNS => columns = payload,
                tag::VOTE => vote = payload,
                tag::SELF_TEST => self_test = payload,
                tag::PROVENANCE => provenance = Some(payload),
                _ if tag >= tag::FIRST_OPTIONAL => {}
                _ => return Err(Error::UnknownSection(tag)),
            }
            Ok(())
        })?;
        let columns = Columns(columns);
        let (column_count, shape) = columns.check()?;
        let names: NameLists = record(names, Part::Names)?;
        let classes = names.check(columns)?;
        let vote = Vote::check(vote, Shape { classes, ..shape })?;
        let self_test = SelfTest::check(self_test)?;
        Ok(Self {
            file,
            names,
            columns,
            column_count,
            vote,
            self_test,
            provenance,
        })
    }

    /// The file.
    pub fn bytes(&self) -> &'a [u8] {
        self.file.bytes
    }

    /// The file's checksum, which tells one model from another.
    pub fn id(&self) -> u32 {
        self.file.checksum
    }

    /// A checksum of the inputs, categories and classes, in order. Firmware written for one
    /// model can run any other that has the same fingerprint.
    pub fn fingerprint(&self) -> u32 {
        self.names.fingerprint(tag::COLUMNS, self.columns)
    }

    /// The number of readings in a row.
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The input columns, in the order in which readings are given.
    pub fn columns(&self) -> impl Iterator<Item = ColumnInfo<'a>> + use<'a> {
        self.names.describe(self.columns)
    }

    /// The name of the label column in the training table.
    pub fn label(&self) -> &'a str {
        Names(self.names.label).next().unwrap_or_default()
    }

    /// The names of the classes, in [`ClassId`] order.
    pub fn classes(&self) -> Names<'a> {
        Names(self.names.classes)
    }

    /// The name of `class`, if the model has it.
    pub fn class_name(&self, class: ClassId) -> Option<&'a str> {
        self.classes().nth(class.0.into())
    }

    /// How the model was made, if the file says.
    pub fn provenance(&self) -> Option<Provenance<'a>> {
        record(self.provenance?, Part::Sections).ok()
    }

    #[doc(hidden)]
    pub fn encoding(&self) -> Columns<'a> {
        self.columns
    }

    #[doc(hidden)]
    pub fn vote(&self) -> &Vote<'a> {
        &self.vote
    }

    #[doc(hidden)]
    pub fn self_test(&self) -> SelfTest<'a> {
        self.self_test
    }
}
