//! A whole model, checked once.

use crate::layout::cascade::Cascade;
use crate::layout::columns::Columns;
use crate::layout::header::{File, tag};
use crate::layout::names::NameLists;
use crate::layout::record;
use crate::layout::self_test::SelfTest;
use crate::layout::vote::{Policy, Shape, Stored, Vote};
use crate::{ClassId, ColumnInfo, Error, Names, Part, Provenance};

/// What a model is given, and so what runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// It classifies rows of readings.
    Table,
    /// It classifies whole frames, which are first resized.
    Image {
        /// The width that they are resized to.
        width: u8,
        /// The height.
        height: u8,
    },
    /// It finds objects in frames.
    Detector {
        /// The width of its window, the smallest box.
        width: u8,
        /// The height.
        height: u8,
    },
}

/// A checked model, borrowing its file. Nothing that is done with it can panic or overflow.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    file: File<'a>,
    kind: Kind,
    names: NameLists<'a>,
    columns: Columns<'a>,
    column_count: usize,
    vote: Vote<'a>,
    cascade: &'a [u8],
    self_test: SelfTest<'a>,
    provenance: Option<&'a [u8]>,
}

impl<'a> Model<'a> {
    /// Checks the model at the start of `bytes`, which may have any alignment and may go on
    /// past it, as a slot in flash does.
    pub fn load(bytes: &'a [u8]) -> Result<Self, Error> {
        let file = File::check(bytes)?;
        let [mut names, mut columns, mut vote, mut self_test] = [&[][..]; 4];
        let [mut image, mut cascade, mut provenance] = [None; 3];
        file.sections(|tag, payload| {
            match tag {
                tag::NAMES => names = payload,
                tag::COLUMNS => columns = payload,
                tag::IMAGE => image = Some(payload),
                tag::VOTE => vote = payload,
                tag::CASCADE => cascade = Some(payload),
                tag::SELF_TEST => self_test = payload,
                tag::PROVENANCE => provenance = Some(payload),
                _ if tag >= tag::FIRST_OPTIONAL => {}
                _ => return Err(Error::UnknownSection(tag)),
            }
            Ok(())
        })?;
        let columns = Columns(columns);
        let (column_count, shape) = match cascade {
            None => columns.check()?,
            Some(_) => Default::default(),
        };
        let names: NameLists = record(names, Part::Names)?;
        let classes = names.check(columns)?;
        let shape = Shape { classes, ..shape };
        let (kind, vote) = if let Some(cascade) = cascade {
            let alone = columns.0.is_empty() && image.is_none() && vote.is_empty();
            Part::Cascade.require(alone && classes == 2)?;
            let settings = Cascade::check(cascade)?.settings;
            let (width, height) = (settings.width, settings.height);
            (Kind::Detector { width, height }, no_vote(shape))
        } else {
            let kind = match image {
                None => Kind::Table,
                Some(&[width, height])
                    if usize::from(width) * usize::from(height) == column_count
                        && columns.into_iter().all(|column| column.categories() == 0) =>
                {
                    Kind::Image { width, height }
                }
                Some(_) => return Err(Part::Inputs.into()),
            };
            (kind, Vote::check(vote, shape)?)
        };
        let self_test = SelfTest::check(self_test)?;
        Ok(Self {
            file,
            kind,
            names,
            columns,
            column_count,
            vote,
            cascade: cascade.unwrap_or_default(),
            self_test,
            provenance,
        })
    }

    /// The file.
    pub fn bytes(&self) -> &'a [u8] {
        self.file.bytes
    }

    /// What it is given.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The file's checksum, which tells one model from another.
    pub fn id(&self) -> u32 {
        self.file.checksum
    }

    /// A checksum of the inputs, categories and classes, in order. Firmware written for one
    /// model can run any other that has the same fingerprint. Frames suit a model
    /// whatever size it works at, so that size is left out.
    pub fn fingerprint(&self) -> u32 {
        let classes_only = NameLists {
            columns: &[],
            ..self.names
        };
        let (names, input_tag, columns) = match self.kind {
            Kind::Table => (self.names, tag::COLUMNS, self.columns),
            Kind::Image { .. } => (classes_only, tag::IMAGE, Columns::default()),
            Kind::Detector { .. } => (classes_only, tag::CASCADE, Columns::default()),
        };
        names.fingerprint(input_tag, columns)
    }

    /// The number of readings in a row; none for a detector.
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

    /// The names of the classes, in [`ClassId`] order. A detector's second is its object.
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
    pub fn cascade(&self) -> Option<Cascade<'a>> {
        record(self.cascade, Part::Cascade).ok()
    }

    #[doc(hidden)]
    pub fn self_test(&self) -> SelfTest<'a> {
        self.self_test
    }
}

/// A detector's votes are in its stages; this stands where a classifier has its own.
fn no_vote(shape: Shape) -> Vote<'static> {
    Vote {
        stored: Stored {
            policy: Policy::default(),
            offsets: &[],
            networks: &[],
            rules: &[],
        },
        shape,
        network_count: 0,
        widest: 0,
    }
}
