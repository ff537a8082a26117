//! Two model slots in NOR flash, updated so that a power cut leaves the old model or the new.
//!
//! ```text
//! slot 0: | record area, 256 bytes | model file ... |    the first half of the flash
//! slot 1: | record area, 256 bytes | model file ... |    the second half
//! ```
//!
//! A slot counts only once its record is written, which is the last step of an update. Boot only
//! reads: it takes the sound slot with the later record. If its flash gives a [`Trust`], a slot is
//! sound only with a model that is signed with that key.
//!
//! ```
//! use tinyvote_firmware::store::{Error, MappedFlash, Store};
//!
//! fn update(store: &mut Store<impl MappedFlash>, file: &[u8], scratch: &mut [u8]) -> Result<(), Error> {
//!     store.begin(file.len() as u32)?;
//!     for (index, packet) in file.chunks(20).enumerate() {
//!         store.write(20 * index as u32, packet)?;
//!     }
//!     store.finish(scratch)?;
//!     // The new model is now active, but a reset would bring back the old one.
//!     store.confirm()
//! }
//! ```

mod error;
mod flash;
mod keyed;
mod lessons;
mod memory_map;
mod record;
mod slots;
mod trust;

pub use error::Error;
pub use flash::{MappedFlash, RamFlash};
pub use keyed::Keyed;
pub use memory_map::MemoryMap;
pub use slots::Store;
pub use trust::Trust;

// For the trainer, which writes images of a store and foresees its refusals.
#[doc(hidden)]
pub use {
    memory_map::former_slot,
    record::{RECORD_AREA, factory_record},
    slots::admit,
};
