//! Model files: making them from floats, loading them, and running them on the PC or a device.

pub(crate) mod cycles;
pub(crate) mod detect;
pub(crate) mod error;
mod event;
pub(crate) mod file_kind;
mod front_end;
mod heat;
pub(crate) mod key_error;
mod keys;
mod places;
pub(crate) mod quantize;
pub(crate) mod runner;
pub(crate) mod sections;
mod settings;
pub(crate) mod summary;
pub(crate) mod tflite;
pub(crate) mod threshold;
pub(crate) mod tracks;
mod trained;
pub(crate) mod trunk;
mod watcher;

pub use cycles::Cpu;
#[doc(hidden)]
pub use detect::detect_in_video;
pub use detect::{ScanOptions, Scanned, detect};
pub use event::Event;
pub use heat::Heat;
pub use keys::{PublicKey, SecretKey};
pub use places::{Counted, Place, Places};
pub use runner::{Found, Pc, Runner};
pub use settings::Settings;
pub use tflite::{ImportOptions, ImportTask, import, import_bytes, import_trunk};
pub use tinyvote_format::Outline;
pub use trained::Trained;
pub use watcher::Watcher;
