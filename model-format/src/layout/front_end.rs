//! How a classifier's raw input becomes the codes that its vote reads.

use super::columns::Columns;
use super::head::Grid;
use super::markers::Markers;
use super::regions::Regions;
use super::signal::{Measure, Signal};
use super::trunk::Trunk;
use super::vote::Shape;
use crate::error::{Error, Part};

/// A classifier's front end. Matches on it have no wildcard, so the compiler finds each place that
/// a new one must fill in.
#[derive(Clone, Copy, Debug)]
pub enum FrontEnd<'a> {
    /// A row of readings.
    Row(Row<'a>),
    /// A row in which some numbers stand for missing readings. It is a front end of its own, so
    /// that a plain row spends no instruction on asking.
    MarkedRow(Row<'a>, Markers<'a>),
    /// A frame, which is resized and then read as a row of pixels.
    Picture {
        /// The width that it is resized to.
        width: u8,
        /// The height.
        height: u8,
        /// The encoding of the pixels.
        pixels: Row<'a>,
        /// Whether it takes only the model's regions of a frame.
        has_regions: bool,
    },
    /// A frame or a tensor, which goes through layers whose outputs are read as a row.
    Trunk {
        /// The checked section of a [`Trunk`](super::trunk::Trunk).
        section: &'a [u8],
        /// The encoding of its outputs.
        outputs: Row<'a>,
        /// Whether it takes only the model's regions of a frame.
        has_regions: bool,
    },
    /// A stream of samples, whose features are read as a row, or go through layers first.
    Signal {
        /// The checked section of a [`Signal`].
        section: &'a [u8],
        /// The checked section of a [`Trunk`], or nothing.
        trunk: &'a [u8],
        /// The encoding of the features, or of the trunk's outputs.
        row: Row<'a>,
    },
}

/// The checked columns of a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row<'a> {
    /// Each one's encoding.
    pub columns: Columns<'a>,
    /// How many there are.
    pub count: u16,
    /// Whether they are all the same straight line, and feed networks.
    pub alike: bool,
}

impl Row<'_> {
    fn are_numbers(&self) -> bool {
        { self.columns }.all(|column| column.categories() == 0)
    }
}

impl<'a> FrontEnd<'a> {
    /// Checks the sections of a front end. Returns it, and the codes that it gives a vote.
    pub(crate) fn check(columns: &'a [u8], image: Option<&[u8]>) -> Result<(Self, Shape), Error> {
        let columns = Columns(columns);
        let (count, shape) = columns.check()?;
        let row = Row {
            columns,
            count: count as u16,
            alike: columns.are_alike(),
        };
        let front_end = match image {
            None => Self::Row(row),
            Some(&[width, height])
                if usize::from(width) * usize::from(height) == count && row.are_numbers() =>
            {
                Self::Picture {
                    width,
                    height,
                    pixels: row,
                    has_regions: false,
                }
            }
            Some(_) => return Err(Part::Inputs.into()),
        };
        Ok((front_end, shape))
    }

    /// Puts the trunk in `section` before this row, for a vote between so many classes. With a
    /// `grid`, each pixel that it makes is such a row.
    #[inline(never)]
    pub(crate) fn after_trunk(
        self,
        section: &'a [u8],
        grid: Grid,
        classes: usize,
    ) -> Result<Self, Error> {
        let Self::Row(outputs) = self else {
            return Err(Part::Inputs.into());
        };
        let are_numbers = outputs.are_numbers();
        Part::Trunk.require(
            are_numbers && Trunk::check(section)?.feeds(outputs.count.into(), grid, classes),
        )?;
        Ok(Self::Trunk {
            section,
            outputs,
            has_regions: false,
        })
    }

    /// Has this front end, which must take frames, take only the regions in `section`.
    pub(crate) fn keep_to_regions(&mut self, section: &[u8]) -> Result<(), Error> {
        Part::Inputs.require(self.trunk().is_none_or(|trunk| trunk.takes_frames()))?;
        match self {
            Self::Picture { has_regions, .. } | Self::Trunk { has_regions, .. } => {
                *has_regions = true;
                Regions::check(section)
            }
            Self::Row(_) | Self::MarkedRow(..) | Self::Signal { .. } => Err(Part::Inputs.into()),
        }
    }

    /// Gives this row the markers in `section`.
    #[inline(never)]
    pub(crate) fn with_markers(self, section: &'a [u8]) -> Result<Self, Error> {
        match self {
            Self::Row(row) => Ok(Self::MarkedRow(row, Markers::check(section, row.columns)?)),
            _ => Err(Part::Inputs.into()),
        }
    }

    /// Puts the signal in `section` before this row or trunk.
    #[inline(never)]
    pub(crate) fn after_signal(self, section: &'a [u8]) -> Result<Self, Error> {
        let (signal, row) = (Signal::check(section)?, self.row());
        let features = signal.features().len();
        let (trunk, fits) = match self {
            Self::Row(_) => (
                &[][..],
                features == usize::from(row.count) && row.are_numbers() && signal.slices.is_none(),
            ),
            Self::Trunk { section, .. } => {
                let size = self.trunk().map(|trunk| trunk.input());
                let size = size.map(|size| (size.row(), size.height));
                let are_bands = signal
                    .features()
                    .all(|it| it.measure == Measure::Energy && it.channel == 0);
                (
                    section,
                    are_bands && size == Some((features, signal.frames())),
                )
            }
            Self::MarkedRow(..) | Self::Picture { .. } | Self::Signal { .. } => (section, false),
        };
        Part::Inputs.require(fits)?;
        Ok(Self::Signal {
            section,
            trunk,
            row,
        })
    }

    /// Its signal, if it has one. A build without signals can see that none has.
    #[inline(always)]
    pub fn signal(&self) -> Option<Signal<'a>> {
        match *self {
            Self::Row(_) | Self::MarkedRow(..) | Self::Picture { .. } | Self::Trunk { .. } => None,
            Self::Signal { section, .. } => {
                cfg!(feature = "signal").then(|| Signal::checked(section))
            }
        }
    }

    /// Its trunk, if it has one. A build without trunks can see that none has.
    #[inline(always)]
    pub fn trunk(&self) -> Option<Trunk<'a>> {
        match *self {
            Self::Row(_)
            | Self::MarkedRow(..)
            | Self::Picture { .. }
            | Self::Signal { trunk: [], .. } => None,
            Self::Trunk { section, .. } | Self::Signal { trunk: section, .. } => {
                cfg!(feature = "conv").then(|| Trunk::checked(section))
            }
        }
    }

    /// The row that its vote is given.
    pub fn row(&self) -> Row<'a> {
        match *self {
            Self::Row(row)
            | Self::MarkedRow(row, _)
            | Self::Picture { pixels: row, .. }
            | Self::Trunk { outputs: row, .. }
            | Self::Signal { row, .. } => row,
        }
    }
}
