//! What can go wrong. Each [`Error`] holds a fault, which says why.
//!
//! Each fault is defined beside the code that raises it. The text of an error is a whole message, and names no command-line flag.

mod all;
mod options;

pub use crate::data::error::ReadFault;
pub use crate::data::pictures::boxes::error::{BoxFault, BoxPlace};
pub use crate::data::pictures::error::PictureFault;
pub use crate::data::pictures::video_error::VideoFault;
pub use crate::data::signals::error::SignalFault;
pub use crate::data::table::error::{
    ArffFault, CellFault, ColumnFault, RowFault, TableColumn, TableFault, Unfit,
};
pub use crate::deliver::error::{DeviceFault, Silence};
pub use crate::deliver::export::error::{ExportFault, FirmwareFault};
pub use crate::model::error::{FileKind, ModelFault};
pub use crate::model::key_error::KeyFault;
pub use crate::model::tflite::error::ImportFault;
pub use crate::task::error::{ShardFault, TrainFault};
pub use all::{Error, Result, WriteFault};
pub use options::OptionFault;
