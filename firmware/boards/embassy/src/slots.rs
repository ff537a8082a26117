//! The store's part of a chip's flash.

use crate::settings::TRUST;
use core::sync::atomic::{Ordering, compiler_fence};
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashError, NorFlashErrorKind, ReadNorFlash, check_erase, check_read,
    check_write,
};
use tinyvote_firmware::store::{MappedFlash, MemoryMap, Trust};

/// The two slots, through a driver for the whole flash.
pub struct Slots<F> {
    flash: F,
    map: MemoryMap,
    feed: fn(),
}

impl<F> Slots<F> {
    /// The slots that `map` describes. One request may copy a whole model, so each change will
    /// `feed` the watchdog.
    ///
    /// # Safety
    /// Offset 0 of `flash` must be mapped at `map.flash`, and nothing else may use the slots.
    pub unsafe fn new(flash: F, map: MemoryMap, feed: fn()) -> Self {
        Self { flash, map, feed }
    }

    /// Runs `change` with the driver's offset of slot 0.
    fn change<E: NorFlashError>(
        &mut self,
        change: impl FnOnce(&mut F, u32) -> Result<(), E>,
    ) -> Result<(), NorFlashErrorKind> {
        (self.feed)();
        let outcome = change(&mut self.flash, self.map.store - self.map.flash);
        // The compiler must not carry what it read from flash across this.
        compiler_fence(Ordering::SeqCst);
        outcome.map_err(|error| error.kind())
    }
}

impl<F> ErrorType for Slots<F> {
    type Error = NorFlashErrorKind;
}

impl<F: NorFlash> ReadNorFlash for Slots<F> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())
            .map(|()| bytes.copy_from_slice(&self.mapped()[offset as usize..][..bytes.len()]))
    }

    fn capacity(&self) -> usize {
        self.map.store_size()
    }
}

impl<F: NorFlash> NorFlash for Slots<F> {
    const WRITE_SIZE: usize = F::WRITE_SIZE;
    const ERASE_SIZE: usize = F::ERASE_SIZE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        (from..to).step_by(F::ERASE_SIZE).try_for_each(|page| {
            self.change(|flash, start| {
                flash.erase(start + page, start + page + F::ERASE_SIZE as u32)
            })
        })
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        self.change(|flash, start| flash.write(start + offset, bytes))
    }
}

impl<F: NorFlash> MappedFlash for Slots<F> {
    fn mapped(&self) -> &[u8] {
        // SAFETY: by `new`, the slots are mapped there and only change through `&mut self`.
        unsafe { core::slice::from_raw_parts(self.map.store as *const u8, self.map.store_size()) }
    }

    fn trust(&self) -> Option<&Trust> {
        const { TRUST.as_ref() }
    }
}
