//! What grows with the training data, kept in a temporary file once it is large.

use crate::base::error::{Error, Result};
use image::GrayImage;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};
use tempfile::SpooledTempFile;

/// The bytes that a spool keeps in memory. A run has up to eight at once.
const IN_MEMORY: usize = 24 << 20;

/// Bytes that are added to, and read at any place. Its clones share them.
#[derive(Clone, Debug)]
pub(crate) struct Spool(Arc<Mutex<SpooledTempFile>>);

impl Default for Spool {
    fn default() -> Self {
        Self(Arc::new(SpooledTempFile::new(IN_MEMORY).into()))
    }
}

impl Spool {
    /// Adds `bytes`, and returns where they start.
    pub fn append(&self, bytes: &[u8]) -> Result<u64> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0)).map_err(Error::temporary)?;
        file.write_all(bytes).map_err(Error::temporary)?;
        Ok(start)
    }

    /// The `length` bytes from `start`, which were appended.
    pub fn read(&self, start: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let read = (file.seek(SeekFrom::Start(start))).and_then(|_| file.read_exact(&mut bytes));
        read.expect("a file without a name keeps what was written to it");
        bytes
    }

    pub fn store(&self, picture: &GrayImage) -> Result<Stored> {
        Ok(Stored {
            spool: self.clone(),
            start: self.append(picture)?,
            size: picture.dimensions(),
        })
    }
}

/// A picture in a spool.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    spool: Spool,
    start: u64,
    size: (u32, u32),
}

impl Stored {
    pub fn load(&self) -> GrayImage {
        let (width, height) = self.size;
        let pixels = self
            .spool
            .read(self.start, width as usize * height as usize);
        GrayImage::from_raw(width, height, pixels).expect("it has a byte a pixel")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_come_back_from_memory_and_from_the_file() {
        let picture = |shade: u8| GrayImage::from_pixel(2048, 2048, [shade].into());
        let spool = Spool::default();
        let stored = Vec::from_iter((0..8).map(|shade| spool.store(&picture(shade)).unwrap()));
        assert!(spool.0.lock().unwrap().is_rolled());
        assert!(
            (0..)
                .zip(stored)
                .all(|(shade, stored)| stored.load() == picture(shade))
        );
    }
}
