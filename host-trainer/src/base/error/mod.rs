//! What can go wrong. Each [`Error`] holds a fault, which says why.
//!
//! The text of an error is a whole message, and names no command-line flag.

mod all;
mod boxes;
mod device;
mod export;
mod import;
mod key;
mod model;
mod options;
mod picture;
mod read;
mod released;
mod signal;
mod table;
mod train;
mod video;

pub use all::{Error, Result, WriteFault};
pub use boxes::{BoxFault, BoxPlace};
pub use device::{DeviceFault, Silence};
pub use export::{ExportFault, FirmwareFault};
pub use import::ImportFault;
pub use key::KeyFault;
pub use model::{ModelFault, Stranger};
pub use options::OptionFault;
pub use picture::PictureFault;
pub use read::ReadFault;
pub(crate) use released::untyped;
pub use signal::SignalFault;
pub use table::{ArffFault, CellFault, ColumnFault, RowFault, TableColumn, TableFault, Unfit};
pub use train::{ShardFault, TrainFault};
pub use video::VideoFault;
