//! What a store needs of its flash.

use super::trust::Trust;
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use tinyvote_format::proved::Proved;

/// NOR flash that can also be read in place, as models are.
///
/// The borrow of [`mapped`](Self::mapped) keeps a model from being held across an erase.
pub trait MappedFlash: NorFlash {
    /// Both slots. The first byte is offset 0 of `erase` and `write`.
    fn mapped(&self) -> &[u8];

    /// The key that every model in this flash must be signed with; by default there is none. A
    /// type that wraps another flash must pass this on.
    fn trust(&self) -> Option<&Trust> {
        None
    }

    /// What is really erased at once, where that is known only at run time.
    #[doc(hidden)]
    fn page_size(&self) -> usize {
        Self::ERASE_SIZE
    }
}

impl<F: MappedFlash> MappedFlash for &mut F {
    fn mapped(&self) -> &[u8] {
        F::mapped(self)
    }

    fn trust(&self) -> Option<&Trust> {
        F::trust(self)
    }

    fn page_size(&self) -> usize {
        F::page_size(self)
    }
}

/// Memory that behaves as NOR flash, for simulators and for boards that keep their models in RAM.
#[derive(Debug)]
pub struct RamFlash<B>(pub B);

impl<B> ErrorType for RamFlash<B> {
    type Error = NorFlashErrorKind;
}

impl<B: AsRef<[u8]>> ReadNorFlash for RamFlash<B> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        let stored = self.0.as_ref().get(offset as usize..).proved();
        bytes
            .iter_mut()
            .zip(stored)
            .for_each(|(byte, cell)| *byte = *cell);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.as_ref().len()
    }
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> NorFlash for RamFlash<B> {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        self.0
            .as_mut()
            .get_mut(from as usize..to as usize)
            .proved()
            .fill(0xFF);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        for (cell, byte) in self
            .0
            .as_mut()
            .get_mut(offset as usize..)
            .proved()
            .iter_mut()
            .zip(bytes)
        {
            *cell &= byte;
        }
        Ok(())
    }
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> MappedFlash for RamFlash<B> {
    fn mapped(&self) -> &[u8] {
        self.0.as_ref()
    }
}
