//! Any flash, with a key or without.

use super::{flash::MappedFlash, trust::Trust};
use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash};

/// A flash, and the key that its models must be signed with, for a flash whose
/// [`trust`](MappedFlash::trust) you cannot write yourself.
#[derive(Debug)]
pub struct Keyed<F>(pub F, pub Option<Trust>);

impl<F: ErrorType> ErrorType for Keyed<F> {
    type Error = F::Error;
}

impl<F: ReadNorFlash> ReadNorFlash for Keyed<F> {
    const READ_SIZE: usize = F::READ_SIZE;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), F::Error> {
        self.0.read(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

impl<F: NorFlash> NorFlash for Keyed<F> {
    const WRITE_SIZE: usize = F::WRITE_SIZE;
    const ERASE_SIZE: usize = F::ERASE_SIZE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), F::Error> {
        self.0.erase(from, to)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), F::Error> {
        self.0.write(offset, bytes)
    }
}

impl<F: MappedFlash> MappedFlash for Keyed<F> {
    fn mapped(&self) -> &[u8] {
        self.0.mapped()
    }

    fn trust(&self) -> Option<&Trust> {
        self.1.as_ref().or(self.0.trust())
    }

    fn page_size(&self) -> usize {
        self.0.page_size()
    }
}
