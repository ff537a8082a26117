//! The application's flash, through callbacks.

use crate::status::{Outcome, tv_status};
use core::{ffi::c_void, num::NonZero, slice};
use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use tinyvote_firmware::store::{MappedFlash, RECORD_AREA, Trust};

/// The bytes in each write.
pub const TV_WRITE_SIZE: usize = 64;

/// Two slots of memory-mapped NOR flash. Offsets count from `mapped`. A callback returns whether it
/// succeeded, and only once the change can be read there, so it flushes any cache.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tv_flash {
    /// Where the first slot can be read.
    pub mapped: *const u8,
    /// The size of each slot: whole pages, and a multiple of 256.
    pub slot_size: u32,
    /// The size of what `erase` erases.
    pub page_size: u32,
    /// Passed to the callbacks.
    pub context: *mut c_void,
    /// Erases the page that starts at `offset`.
    pub erase: Option<unsafe extern "C" fn(context: *mut c_void, offset: u32) -> bool>,
    /// Writes `TV_WRITE_SIZE` bytes, which are aligned to 8, at a multiple of that size. No place
    /// is written twice between erases.
    pub write:
        Option<unsafe extern "C" fn(context: *mut c_void, offset: u32, bytes: *const u8) -> bool>,
}

/// A [`tv_flash`] that has been checked.
pub struct Flash(tv_flash, Option<Trust>);

impl Flash {
    pub(crate) fn new(flash: &tv_flash, trust: Option<Trust>) -> Outcome<Self> {
        if flash.mapped.is_null() || flash.erase.is_none() || flash.write.is_none() {
            return Err(tv_status::TV_ERROR_NULL);
        }
        if flash.slot_size.checked_rem(flash.page_size) != Some(0) || flash.slot_size >= 1 << 30 {
            return Err(tv_status::TV_ERROR_GEOMETRY);
        }
        Ok(Self(*flash, trust))
    }
}

fn outcome(succeeded: bool) -> Result<(), NorFlashErrorKind> {
    succeeded.then_some(()).ok_or(NorFlashErrorKind::Other)
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let rest = self.mapped().get(offset as usize..);
        let stored = rest.and_then(|rest| rest.get(..bytes.len()));
        bytes.copy_from_slice(stored.ok_or(NorFlashErrorKind::OutOfBounds)?);
        Ok(())
    }

    fn capacity(&self) -> usize {
        2 * self.0.slot_size as usize
    }
}

/// The trait's sizes are constants, and C's are not. The store erases a slot in order from its
/// start, so it can be told of small pages: a real one is erased along with its first small one.
impl NorFlash for Flash {
    const WRITE_SIZE: usize = TV_WRITE_SIZE;
    const ERASE_SIZE: usize = RECORD_AREA;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        let tv_flash {
            page_size,
            context,
            erase,
            ..
        } = self.0;
        let page_size = NonZero::new(page_size).ok_or(NorFlashErrorKind::NotAligned)?;
        let page_size = page_size.get();
        let mut pages = (from.next_multiple_of(page_size)..to).step_by(page_size as usize);
        // SAFETY: it is the application's own function and context.
        outcome(erase.is_some_and(|erase| pages.all(|page| unsafe { erase(context, page) })))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        /// Vendors' drivers like to cast their source to words.
        #[repr(align(8))]
        struct Aligned([u8; TV_WRITE_SIZE]);
        let tv_flash { context, write, .. } = self.0;
        for (offset, &word) in (offset..).step_by(TV_WRITE_SIZE).zip(bytes.as_chunks().0) {
            let word = Aligned(word);
            // SAFETY: as above, and the bytes outlive the call.
            outcome(write.is_some_and(|write| unsafe { write(context, offset, word.0.as_ptr()) }))?;
        }
        Ok(())
    }
}

impl MappedFlash for Flash {
    fn mapped(&self) -> &[u8] {
        // SAFETY: the application has promised two slots there, which only the callbacks change.
        unsafe { slice::from_raw_parts(self.0.mapped, self.capacity()) }
    }

    fn trust(&self) -> Option<&Trust> {
        self.1.as_ref().filter(|_| cfg!(feature = "signed"))
    }

    fn page_size(&self) -> usize {
        self.0.page_size as usize
    }
}
