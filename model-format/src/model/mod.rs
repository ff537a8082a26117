//! A whole model, checked once.

mod load;

use crate::error::{Error, Part};
use crate::layout::cascade::{Cascade, Shortcuts};
use crate::layout::columns::Columns;
use crate::layout::front_end::{FrontEnd, Row};
use crate::layout::head::{Grid, Head};
use crate::layout::header::{File, tag};
use crate::layout::judge::Judge;
use crate::layout::markers::Markers;
use crate::layout::names::{ColumnInfo, NameLists, Names};
use crate::layout::places::Places;
use crate::layout::provenance::Provenance;
use crate::layout::record::record;
use crate::layout::regions::Regions;
use crate::layout::self_test::SelfTest;
use crate::layout::signature::Signed;
use crate::layout::single_shot::SingleShot;
use crate::layout::trigger::Trigger;
use crate::layout::trunk::Trunk;
use crate::layout::vote::Vote;
use crate::proved::{Proved, broken};
use crate::values::{ClassId, Decision, Score};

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
        /// The width of its window: the smallest box that it learnt.
        width: u8,
        /// The height.
        height: u8,
    },
    /// It classifies through the layers of a convolutional or imported network.
    Trunk {
        /// The width of its input tensor, which frames are resized to.
        width: u16,
        /// The height.
        height: u16,
        /// The values of each pixel: for frames, 1 is grey and 3 is colour.
        channels: u16,
        /// Whether it takes frames too, and not only tensors.
        takes_frames: bool,
    },
    /// It classifies the windows of a stream of samples.
    Signal {
        /// The values in each sample.
        channels: u8,
        /// The samples in a window.
        window: u16,
        /// The samples from one decision to the next.
        hop: u16,
    },
}

/// What a model's [`Decision`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// One of its classes.
    #[default]
    Classes,
    /// A number, which [`Model::value`] gives.
    Number,
    /// One of its classes, of which the last means "unlike the examples that it learnt from".
    Novelty,
    /// Nothing: it is an imported network without classes, and its answer is its outputs. Every
    /// decision is unsure.
    Outputs,
}

/// What a model is made of. Unlike [`Kind`], it may be matched without a wildcard.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Body<'a> {
    /// A front end, whose codes go to the model's vote.
    Classifier(FrontEnd<'a>),
    /// The checked section of a cascade, each of whose stages has a vote; or none, if it is single-shot.
    Detector(Option<&'a [u8]>),
}

/// A checked model, borrowing its file. Nothing that is done with it can panic or overflow.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    file: File<'a>,
    names: NameLists<'a>,
    body: Body<'a>,
    vote: Vote<'a>,
    shortcuts: Shortcuts,
    self_test: SelfTest<'a>,
}

impl<'a> Model<'a> {
    /// Has it know what a device has `learnt`, in place of any such section of its file.
    #[doc(hidden)]
    pub fn take_up(&mut self, learnt: &'a [u8]) -> Result<(), Error> {
        self.vote.take_up(learnt)
    }

    /// The ordinary states that a device has learnt beside it, or in place of its own.
    pub fn learnt_states(&self) -> usize {
        self.vote.learnt_states().count()
    }

    /// The ordinary examples for each one that may be called novel. A file that does not say has 100.
    #[doc(hidden)]
    pub fn examples_an_alarm(&self) -> u32 {
        let stored = self.file.section(tag::RATE).and_then(<[u8]>::first_chunk);
        stored.map_or(100, |&bytes| u32::from_le_bytes(bytes).max(1))
    }

    /// The patches across and down that it scores a frame by, if it does.
    pub fn patches(&self) -> Option<(u8, u8)> {
        let Grid { across, down, .. } = self.vote.head.grid();
        (across > 0).then_some((across, down))
    }

    /// The outputs of its trunk: its columns, once for each patch.
    #[doc(hidden)]
    pub fn output_count(&self) -> usize {
        self.column_count() * self.vote.head.grid().count().max(1)
    }

    /// The file.
    pub fn bytes(&self) -> &'a [u8] {
        self.file.bytes
    }

    /// What it is given.
    pub fn kind(&self) -> Kind {
        match self.body {
            Body::Classifier(FrontEnd::Row(_) | FrontEnd::MarkedRow(..)) => Kind::Table,
            Body::Classifier(FrontEnd::Picture { width, height, .. }) => {
                Kind::Image { width, height }
            }
            Body::Classifier(front_end @ FrontEnd::Trunk { .. }) => {
                let described = |trunk: Trunk<'_>| (trunk.input(), trunk.takes_frames());
                let (size, takes_frames) = front_end.trunk().map(described).proved();
                let [width, height, channels] =
                    [size.width as u16, size.height as u16, size.channels as u16];
                Kind::Trunk {
                    width,
                    height,
                    channels,
                    takes_frames,
                }
            }
            Body::Classifier(front_end @ FrontEnd::Signal { .. }) => {
                let signal = front_end.signal().proved();
                let [window, hop] = signal.decisions();
                Kind::Signal {
                    channels: signal.channels().len() as u8,
                    window: window as u16,
                    hop: hop as u16,
                }
            }
            Body::Detector(None) => {
                let window = self.single_shot().map(|shot| shot.head.settings.window);
                let [width, height] = window.proved();
                Kind::Detector { width, height }
            }
            Body::Detector(Some(_)) => {
                let settings = self.cascade().map(|cascade| cascade.settings).proved();
                let (width, height) = (settings.width, settings.height);
                Kind::Detector { width, height }
            }
        }
    }

    /// What its decisions stand for.
    pub fn task(&self) -> Task {
        match self.vote.head {
            Head::Classes => Task::Classes,
            Head::Number(_) => Task::Number,
            Head::Novelty(..) => Task::Novelty,
            Head::Outputs => Task::Outputs,
        }
    }

    /// The number that one of its decisions stands for, in the label's own units, if its task is
    /// [`Task::Number`]. It takes one multiplication and one addition of floats.
    pub fn value(&self, decision: &Decision) -> Option<f32> {
        let (centre, unit) = self.vote.head.scale()?;
        let bits = decision.score.to_bits();
        let steps = if decision.class.0 == 0 {
            bits.wrapping_neg()
        } else {
            bits
        };
        Some(centre + unit * steps as f32)
    }

    /// The file's checksum, which tells one model from another.
    pub fn id(&self) -> u32 {
        self.file.checksum
    }

    /// A checksum of the inputs, categories, classes and regions' names, in order. Firmware written
    /// for one model can run any other that has the same fingerprint. Frames suit a model
    /// whatever size it works at, so that size is left out, as are a signal's window and features.
    pub fn fingerprint(&self) -> u32 {
        // A number is not to be taken for two classes of the same names.
        let whole = self.inputs_and_classes() ^ u32::from(self.vote.head.scale().is_some());
        self.regions().fingerprint(whole)
    }

    /// The parts of a frame that it answers for, in order. With none, it answers for the whole.
    pub fn regions(&self) -> Regions<'a> {
        let section = cfg!(feature = "regions").then(|| self.file.section(tag::REGIONS));
        Regions::new(section.flatten().unwrap_or(&[]))
    }

    /// When its classes start and end. Without a stored one, the ordinary class of novelty is idle.
    ///
    /// This and [`places`](Self::places) are checked here and not on loading, so that firmware
    /// without events links none of their code.
    pub fn trigger(&self) -> Result<Trigger, Error> {
        let classes = self.classes().count();
        match self.file.section(tag::TRIGGER) {
            Some(section) => Trigger::check(section, classes),
            None => Ok(Trigger {
                idle: (self.task() == Task::Novelty && classes == 2).then_some(ClassId(0)),
                ..Trigger::default()
            }),
        }
    }

    /// Whether its trigger is stored, and not the default.
    pub fn has_trigger(&self) -> bool {
        self.file.section(tag::TRIGGER).is_some()
    }

    /// The lines and zones at which a detector counts, in order.
    pub fn places(&self) -> Result<Places<'a>, Error> {
        (self.file.section(tag::PLACES)).map_or(Ok(Places::default()), Places::check)
    }

    /// The name of the line or zone with this index.
    pub fn place_name(&self, index: usize) -> Option<&'a str> {
        Some(
            Places::read(self.file.section(tag::PLACES)?)?
                .nth(index)?
                .name,
        )
    }

    /// The least score of a box that a detector reports by default.
    pub fn threshold(&self) -> Option<Score> {
        Some(Score::from_bits(match self.single_shot() {
            Some(shot) => shot.head.settings.threshold,
            None => self.cascade()?.settings.threshold,
        }))
    }

    fn inputs_and_classes(&self) -> u32 {
        let classes_only = NameLists {
            columns: &[],
            ..self.names
        };
        let (names, input_tag, columns) = match self.body {
            Body::Classifier(FrontEnd::Row(row) | FrontEnd::MarkedRow(row, _)) => {
                (self.names, tag::COLUMNS, row.columns)
            }
            Body::Classifier(FrontEnd::Picture { .. }) => {
                (classes_only, tag::IMAGE, Columns::default())
            }
            Body::Classifier(front_end @ FrontEnd::Trunk { .. }) => match front_end.trunk() {
                Some(trunk) if !trunk.takes_frames() => return trunk.fingerprint(classes_only),
                _ => (classes_only, tag::IMAGE, Columns::default()),
            },
            Body::Classifier(front_end @ FrontEnd::Signal { .. }) => {
                let classes = classes_only.fingerprint(tag::SIGNAL, Columns::default());
                return front_end
                    .signal()
                    .map(|signal| signal.fingerprint(classes))
                    .proved();
            }
            Body::Detector(_) => (classes_only, tag::CASCADE, Columns::default()),
        };
        names.fingerprint(input_tag, columns)
    }

    /// The number of readings in a row; none for a detector. A trunk's outputs, or a signal's
    /// features, are its model's columns.
    pub fn column_count(&self) -> usize {
        self.row().count.into()
    }

    /// The input columns, in the order in which readings are given.
    pub fn columns(&self) -> impl Iterator<Item = ColumnInfo<'a>> + use<'a> {
        self.names.describe(self.encoding())
    }

    /// The numbers that stand for a missing reading in the column with this index. A classifier
    /// takes them so by itself.
    pub fn markers(&self, column: usize) -> impl Iterator<Item = f32> + use<'a> {
        let markers = match self.body {
            Body::Classifier(FrontEnd::MarkedRow(_, markers)) => markers,
            _ => Markers::default(),
        };
        markers.of(column).map(f32::from_bits)
    }

    /// The name of the label column in the training table.
    pub fn label(&self) -> &'a str {
        Names(self.names.label).next().proved()
    }

    /// The names of the classes, in [`ClassId`] order. A detector's first is the background,
    /// and the others are its objects. There are none for [`Task::Outputs`].
    pub fn classes(&self) -> Names<'a> {
        match self.vote.head {
            Head::Outputs => Names(&[]),
            _ => Names(self.names.classes),
        }
    }

    /// The name of `class`, if the model has it.
    pub fn class_name(&self, class: ClassId) -> Option<&'a str> {
        self.classes().nth(class.0.into())
    }

    /// How the model was made, if the file says.
    pub fn provenance(&self) -> Option<Provenance<'a>> {
        record(self.file.section(tag::PROVENANCE)?, Part::Sections).ok()
    }

    /// The release number in its signature, if it has one. This does not check the signature.
    pub fn release(&self) -> Option<u32> {
        self.file.section(tag::SIGNATURE)?;
        Some(Signed::of(self.file.bytes)?.release)
    }

    #[doc(hidden)]
    pub fn encoding(&self) -> Columns<'a> {
        self.row().columns
    }

    #[doc(hidden)]
    pub fn body(&self) -> &Body<'a> {
        &self.body
    }

    #[doc(hidden)]
    pub fn vote(&self) -> &Vote<'a> {
        &self.vote
    }

    #[doc(hidden)]
    pub fn cascade(&self) -> Option<Cascade<'a>> {
        match self.body {
            Body::Classifier(_) => None,
            Body::Detector(cascade) => record(cascade?, Part::Cascade).ok().or_else(broken),
        }
    }

    #[doc(hidden)]
    pub fn is_single_shot(&self) -> bool {
        cfg!(feature = "single-shot") && matches!(self.body, Body::Detector(None))
    }

    #[doc(hidden)]
    pub fn single_shot(&self) -> Option<SingleShot<'a>> {
        self.is_single_shot().then_some(())?;
        let [head, trunk] = [tag::SINGLE_SHOT, tag::TRUNK].map(|tag| self.file.section(tag));
        Some(SingleShot::checked(head?, trunk?))
    }

    #[doc(hidden)]
    pub fn judge(&self) -> Option<Judge<'a>> {
        cfg!(feature = "judge").then_some(())?;
        let section = self.file.section(tag::JUDGE)?;
        record(section, Part::Cascade).ok().or_else(broken)
    }

    /// The cascade for rolled objects, after the degrees that it was trained for.
    #[doc(hidden)]
    pub fn tilted(&self) -> Option<(u8, Cascade<'a>)> {
        cfg!(feature = "judge").then_some(())?;
        let (&degrees, cascade) = self.file.section(tag::TILTED)?.split_first()?;
        Some((
            degrees,
            record(cascade, Part::Cascade).ok().or_else(broken)?,
        ))
    }

    #[doc(hidden)]
    pub fn shortcuts(&self) -> Shortcuts {
        self.shortcuts
    }

    #[doc(hidden)]
    pub fn self_test(&self) -> SelfTest<'a> {
        self.self_test
    }

    fn row(&self) -> Row<'a> {
        match self.body {
            Body::Classifier(front_end) => front_end.row(),
            Body::Detector(_) => Row::default(),
        }
    }
}
