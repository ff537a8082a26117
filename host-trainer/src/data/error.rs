//! Why an input cannot be read.

use crate::base::error::BoxFault;
use crate::base::error::KeyFault;
use crate::base::error::PictureFault;
use crate::base::error::SignalFault;
use crate::base::error::VideoFault;
use crate::base::error::{ArffFault, CellFault, ColumnFault, RowFault, TableColumn, TableFault};
use crate::base::text::quoted;
use std::io;

/// Why a table, picture or other input cannot be read. Rows are numbered as an editor shows them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadFault {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The fault of a table as a whole.
    #[error(transparent)]
    Table(#[from] TableFault),
    /// The fault of one row.
    #[error("row {row} {fault}")]
    Row {
        /// Its number.
        row: usize,
        /// What is wrong.
        fault: RowFault,
    },
    /// The fault of one column.
    #[error("{column} {fault}")]
    Column {
        /// The column.
        column: TableColumn,
        /// What is wrong.
        fault: ColumnFault,
    },
    /// The fault of one cell.
    #[error("row {row}, {column}: {} {fault}", quoted(text))]
    Cell {
        /// Its row.
        row: usize,
        /// Its column.
        column: TableColumn,
        /// What it holds.
        text: String,
        /// What is wrong.
        fault: CellFault,
    },
    /// A line breaks the rules of ARFF.
    #[error("row {row}: {fault}")]
    Arff {
        /// Its number.
        row: usize,
        /// What is wrong.
        fault: ArffFault,
    },
    /// The fault of a picture, or of a folder of them.
    #[error(transparent)]
    Picture(#[from] PictureFault),
    /// The fault of a file or folder of boxes.
    #[error(transparent)]
    Boxes(#[from] BoxFault),
    /// The fault of a recording.
    #[error(transparent)]
    Signal(#[from] SignalFault),
    /// The fault of a video.
    #[error(transparent)]
    Video(#[from] VideoFault),
    /// The file is not a `.npy` array, and the model takes nothing else.
    #[error(
        "it is not a .npy array as numpy.save writes it, and this model takes tensors, not pictures or tables"
    )]
    NotAnArray,
    /// An array cannot be given to a network, for this reason.
    #[error("{0}")]
    Array(String),
    /// An array does not hold inputs of a network.
    #[error(
        "its shape is {given:?}, and the network takes one or more inputs of {needed:?} along the first axis"
    )]
    Shape {
        /// The array's.
        given: Vec<u64>,
        /// One input's, without sides of 1.
        needed: Vec<u64>,
    },
    /// The file is not what a paper's experiment is run on.
    #[error("{0}")]
    NotThePapersData(String),
    /// The fault of a key's file.
    #[error(transparent)]
    Key(#[from] KeyFault),
}

impl RowFault {
    /// This fault, in the row of this number.
    pub(crate) fn at(self, row: usize) -> ReadFault {
        ReadFault::Row { row, fault: self }
    }
}

impl ArffFault {
    /// This fault, in the row of this number.
    pub(crate) fn at(self, row: usize) -> ReadFault {
        ReadFault::Arff { row, fault: self }
    }
}
