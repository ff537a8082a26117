//! The one error of the library.

use super::{
    DeviceFault, ExportFault, ImportFault, ModelFault, OptionFault, ReadFault, ShardFault,
    TrainFault,
};
use crate::base::text::shown;
use std::io;
use std::path::{Path, PathBuf};

/// What the library's calls return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table, picture or other input cannot be read.
    #[error("cannot read {}: {fault}", if path == "-" { "standard input".into() } else { shown(path) })]
    Read {
        /// The file or folder; `-` is standard input.
        path: PathBuf,
        /// Why.
        fault: ReadFault,
    },
    /// An output cannot be written.
    #[error("cannot write {}: {fault}", shown(path))]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// Why.
        fault: WriteFault,
    },
    /// A file is not a model that can be loaded.
    #[error("cannot load {}: {fault}", shown(path))]
    Load {
        /// The file.
        path: PathBuf,
        /// Why.
        fault: ModelFault,
    },
    /// A network from another tool cannot be imported.
    #[error("cannot import {}: {fault}", path.as_deref().map_or("the network".into(), shown))]
    Import {
        /// Its file, if it came from one.
        path: Option<PathBuf>,
        /// Why.
        fault: ImportFault,
    },
    /// A model is damaged, or does not suit what was asked of it.
    #[error(transparent)]
    Model(#[from] ModelFault),
    /// An option is out of range, or does not go with the others.
    #[error(transparent)]
    Options(#[from] OptionFault),
    /// No model can be learnt from these examples.
    #[error(transparent)]
    Train(#[from] TrainFault),
    /// Some shards are not the whole of one run.
    #[error(transparent)]
    Shard(#[from] ShardFault),
    /// A device is out of reach, or refused.
    #[error(transparent)]
    Device(#[from] DeviceFault),
    /// An image or source file cannot be made.
    #[error(transparent)]
    Export(#[from] ExportFault),
    /// A picture cannot be scanned.
    #[error("cannot scan {}, which is {}x{}: {error}", shown(path), size.0, size.1)]
    Scan {
        /// Its file.
        path: PathBuf,
        /// Its width and height.
        size: (u16, u16),
        /// Why.
        error: Box<Error>,
    },
    /// The library was built without the cargo feature of this name.
    #[error("this needs tinyvote's cargo feature \"{0}\"")]
    Feature(&'static str),
}

impl Error {
    /// A temporary file cannot be written.
    pub(crate) fn temporary(cause: io::Error) -> Self {
        Self::Write {
            path: std::env::temp_dir(),
            fault: cause.into(),
        }
    }

    /// Whether a device has refused, for this reason.
    pub(crate) fn is_refusal(&self, why: tinyvote_firmware::device::Error) -> bool {
        matches!(self, Self::Device(DeviceFault::Refused { reason, .. }) if *reason == why)
    }

    pub(crate) fn read(path: &Path, fault: impl Into<ReadFault>) -> Self {
        Self::Read {
            path: path.into(),
            fault: fault.into(),
        }
    }
}

impl From<ImportFault> for Error {
    fn from(fault: ImportFault) -> Self {
        Self::Import { path: None, fault }
    }
}

impl From<tinyvote_format::Error> for Error {
    fn from(error: tinyvote_format::Error) -> Self {
        ModelFault::Format(error).into()
    }
}

impl From<tinyvote_firmware::Error> for Error {
    fn from(error: tinyvote_firmware::Error) -> Self {
        ModelFault::Run(error).into()
    }
}

/// Why an output cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteFault {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The operating system refused to make a folder.
    #[error("cannot make the folder: {0}")]
    NoFolder(io::Error),
    /// The path is a folder.
    #[error("it is a folder")]
    Folder,
    /// The path is an input, a table or a picture.
    #[error("it would be overwritten; write to another file")]
    Overwrites,
    /// The drawings of these two pictures have the same name.
    #[error("{} and {} would both be drawn there", shown(.0), shown(.1))]
    DrawnTwice(PathBuf, PathBuf),
    /// The file is a picture or its labels, which may have been corrected.
    #[error(
        "it is taken, and labels are never replaced; choose another folder, or rename the picture"
    )]
    Labelled,
    /// The file names other classes than the model's.
    #[error("it lists other classes than this model's; choose another folder")]
    OtherClasses,
    /// The file exists, and may be the only copy of a key.
    #[error("it exists, and a key is never replaced; choose another name")]
    Exists,
    /// The table there has other columns than the rows to be added.
    #[error(
        "its columns are not the device's: column {column} is {found}, not {expected}. Rows are added with commas, in UTF-8"
    )]
    OtherColumns {
        /// The first that differs, from 1.
        column: usize,
        /// The table's name for it, in quotes, or `absent`.
        found: String,
        /// The device's.
        expected: String,
    },
}
