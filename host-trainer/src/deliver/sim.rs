//! The real device loop, in this process, on simulated NOR flash.

use crate::output::{check_writable, replace_file};
use anyhow::{Context, Result, ensure};
use std::collections::VecDeque;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::{fs, io};
use tinyvote_firmware::device::{Board, Link};
use tinyvote_firmware::store::{MappedFlash, RamFlash, Store};

const SLOT_SIZE: usize = 1 << 20;
const MAX_FILE_SIZE: u64 = 64 << 20;
/// Enough for the largest picture that a PC reads. Pages that are never touched cost nothing.
const WORK_SIZE: usize = 256 << 20;

/// A device in this process, as a [`Port`](super::Port): what is written to it is answered at once.
pub struct Simulator<F, B> {
    link: Link<Wire>,
    store: Store<F>,
    work: Vec<u8>,
    board: B,
    file: Option<PathBuf>,
}

impl<F: MappedFlash, B: Board> Simulator<F, B> {
    /// Runs `board` on `store`, with a work buffer of `work_size` bytes.
    pub fn new(store: Store<F>, work_size: usize, board: B) -> Self {
        Self {
            link: Link::new(Wire::default()),
            store,
            work: vec![0; work_size],
            board,
            file: None,
        }
    }
}

pub(super) struct Plain;

impl Board for Plain {
    fn name(&self) -> &str {
        "sim"
    }
}

/// Boots `sim`, or `sim:FILE`.
pub(super) fn boot(
    file: Option<&Path>,
    ram: Option<u32>,
) -> Result<Simulator<RamFlash<Vec<u8>>, Plain>> {
    let flash = match file.filter(|file| file.exists()) {
        Some(file) => read_flash(file)
            .with_context(|| format!("cannot use {} as simulated flash", file.display()))?,
        None => {
            file.map_or(Ok(()), |file| check_writable(file, []))?;
            vec![0xFF; 2 * SLOT_SIZE]
        }
    };
    let work_size = ram.map_or(WORK_SIZE, |ram| ram as usize);
    let store = Store::open(RamFlash(flash), None, &mut vec![0; work_size])?;
    Ok(Simulator {
        file: file.map(Path::to_owned),
        ..Simulator::new(store, work_size, Plain)
    })
}

/// The file will be written, so anything that does not look like two slots is refused.
fn read_flash(file: &Path) -> Result<Vec<u8>> {
    const ADVICE: &str =
        "name a new file, or a model-only image from `tinyvote export --format bin`";
    let size = fs::metadata(file)?.len();
    ensure!(
        (1..=MAX_FILE_SIZE).contains(&size) && size.is_multiple_of(2048),
        "it is not the size of a store; {ADVICE}"
    );
    let flash = fs::read(file)?;
    let start = &flash[..4];
    ensure!(
        start == b"TVS1" || start == [0xFF; 4],
        "it does not start as a store does; {ADVICE}"
    );
    Ok(flash)
}

impl<F: MappedFlash, B: Board> io::Write for Simulator<F, B> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let models = |store: &Store<F>| (store.active(), store.previous(), store.on_trial());
        let before = models(&self.store);
        self.link.port_mut().incoming.extend(bytes);
        while !self.link.port_mut().incoming.is_empty() {
            let Ok(_) = self
                .link
                .serve(&mut self.store, &mut self.work, &mut self.board);
        }
        // The many writes of an upload change nothing that a boot would find.
        if let Some(file) = &self.file
            && before != models(&self.store)
        {
            replace_file(file, self.store.flash().mapped())
                .map_err(|error| io::Error::other(format!("{error:#}")))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F: MappedFlash, B: Board> io::Read for Simulator<F, B> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.link.port_mut().outgoing.read(buffer)? {
            0 => Err(io::ErrorKind::TimedOut.into()),
            count => Ok(count),
        }
    }
}

/// The device's end of the line.
#[derive(Default)]
struct Wire {
    incoming: VecDeque<u8>,
    outgoing: VecDeque<u8>,
}

impl embedded_io::ErrorType for Wire {
    type Error = Infallible;
}

impl embedded_io::ReadReady for Wire {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.incoming.is_empty())
    }
}

impl embedded_io::Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        embedded_io::Read::read(&mut self.incoming, buffer)
    }
}

impl embedded_io::Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.outgoing.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
