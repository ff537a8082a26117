//! The real device loop, in this process, on simulated NOR flash.

use super::replay::Replay;
use super::sim_board::{Sensors, Watcher, watcher};
use super::target::Options;
use crate::base::error::{DeviceFault, Result};
use crate::base::file::{check_writable, followed, read_file, replace_file};
use crate::model::{PublicKey, Trained, file_kind::is_slot};
use std::collections::VecDeque;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::{fs, io};
use tinyvote_firmware::device::{Board, Link};
use tinyvote_firmware::store::{Keyed, MappedFlash, RamFlash, Store, Trust};
use tinyvote_format::link::Span;

/// That of the larger emulated cores.
const SLOT_SIZE: usize = 1 << 20;
/// The largest image that `export` writes.
const MAX_FILE_SIZE: u64 = 64 << 20;
/// Enough for the largest picture that a PC reads. Pages that are never touched cost nothing.
const WORK_SIZE: usize = 256 << 20;

/// A device in this process, as a [`Port`](super::Port): what is written to it is answered at once.
pub struct Simulator<F, B> {
    link: Link<Wire>,
    store: Store<F>,
    work: Vec<u8>,
    board: B,
    /// If it has a camera, this answers in the board's place.
    watcher: Option<Watcher>,
    file: Option<FlashFile>,
}

impl<F: MappedFlash, B: Board> Simulator<F, B> {
    /// Runs `board` on `store`, with a work buffer of `work_size` bytes.
    pub fn new(store: Store<F>, work_size: usize, board: B) -> Self {
        Self {
            link: Link::new(Wire::default()),
            store,
            work: vec![0; work_size],
            board,
            watcher: None,
            file: None,
        }
    }
}

/// What becomes of changes to a simulator's file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Changes {
    Saved,
    Forgotten,
}

/// Boots `sim`, or `sim:FILE`.
pub(super) fn boot(
    file: Option<&Path>,
    options: &Options,
    replay: Option<Replay>,
    changes: Changes,
) -> Result<Simulator<Keyed<RamFlash<Vec<u8>>>, Sensors>> {
    let known = match file {
        Some(file) if file.exists() => Some(read_flash(file)?),
        Some(file) => check_writable(file, []).map(|()| None)?,
        None => None,
    };
    let flash = known.clone().unwrap_or_else(|| vec![0xFF; 2 * SLOT_SIZE]);
    let key = options.public_key.as_deref().map(PublicKey::load);
    let flash = Keyed(
        RamFlash(flash),
        key.transpose()?.map(|key| Trust::new(key.0, 0)),
    );
    let work_size = options.ram.map_or(WORK_SIZE, |ram| ram as usize);
    let store = Store::open(flash, None, &mut vec![0; work_size])
        .map_err(|_| DeviceFault::NotAStore(file.unwrap_or("sim".as_ref()).into()))?;
    let saved = file.filter(|_| changes == Changes::Saved);
    let (watcher, table) = match replay {
        Some(Replay::Frames(film)) => (Some(watcher(film)), None),
        Some(Replay::Readings(table)) => (None, Some(table)),
        None => (None, None),
    };
    Ok(Simulator {
        watcher,
        file: saved.map(|path| FlashFile {
            path: path.into(),
            known,
        }),
        ..Simulator::new(store, work_size, Sensors { table, shown: 0 })
    })
}

/// The model that a device would boot from the image of a store at `path`.
pub fn stored_model(path: &Path) -> Result<Trained> {
    let store = boot(Some(path), &Options::default(), None, Changes::Forgotten)?.store;
    let bytes = store
        .model_bytes()
        .ok_or_else(|| DeviceFault::NoModel(path.display().to_string()))?;
    Ok(Trained::from_bytes(bytes.into())?)
}

/// The file will be written, so anything that does not look like two slots is refused.
fn read_flash(file: &Path) -> Result<Vec<u8>> {
    let size = fs::metadata(file).map_or(0, |found| found.len());
    let flash = match size <= MAX_FILE_SIZE && size.is_multiple_of(2048) {
        true => read_file(file)?,
        false => Vec::new(),
    };
    if !is_slot(&flash) && !flash.starts_with(&[0xFF; 4]) {
        Err(DeviceFault::NotAStore(file.into()))?;
    }
    Ok(flash)
}

/// The file that keeps a simulator's flash.
struct FlashFile {
    path: PathBuf,
    /// What it held when this process last read or wrote it.
    known: Option<Vec<u8>>,
}

impl FlashFile {
    /// Writes `flash`, unless that would undo what another process has written.
    fn save(&mut self, flash: &[u8]) -> io::Result<()> {
        // Each write replaces the file, so the lock is on its folder. Windows cannot open one.
        let folder = fs::File::open(std::path::absolute(followed(&self.path)?)?.with_file_name(""));
        if let Ok(folder) = &folder {
            folder.lock()?;
        }
        if fs::read(&self.path).ok() != self.known {
            return Err(io::Error::other(
                "another command has just changed its file; try again",
            ));
        }
        replace_file(&self.path, flash).map_err(io::Error::other)?;
        self.known = Some(flash.into());
        Ok(())
    }
}

impl<F: MappedFlash, B: Board> io::Write for Simulator<F, B> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let models = |store: &Store<F>| {
            let learnt = Span::of(store.learnt());
            (store.active(), store.previous(), store.on_trial(), learnt)
        };
        let before = models(&self.store);
        self.link.port_mut().incoming.extend(bytes);
        while !self.link.port_mut().incoming.is_empty() {
            let (link, store, work) = (&mut self.link, &mut self.store, &mut self.work);
            match &mut self.watcher {
                Some(app) => app.run(link, store, work),
                None => drop(link.serve(store, work, &mut self.board)),
            }
        }
        // The many writes of an upload change nothing that a boot would find.
        if let Some(file) = &mut self.file
            && before != models(&self.store)
        {
            file.save(self.store.flash().mapped())?;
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
