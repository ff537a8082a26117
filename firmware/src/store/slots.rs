//! The two slots, and the steps of an update.

use super::error::Error;
use super::flash::MappedFlash;
use super::memory_map::former_slot;
use super::record::{self, RECORD_AREA, Record};
use crate::run::runner;
use tinyvote_format::proved::Proved;
use tinyvote_format::{Model, link::Stored};

/// The largest `WRITE_SIZE` that a store works with.
const MAX_WORD: usize = 64;

/// The two slots, and the state of an update.
pub struct Store<F> {
    flash: F,
    fingerprint: Option<u32>,
    /// The record of each slot that is confirmed and whose model passed every check.
    confirmed: [Option<Record>; 2],
    /// Where slot 1 starts: half way, unless it still lies where it did before the slots grew.
    second: usize,
    update: Update,
    /// The bytes of an upload that do not yet fill a flash word.
    word: [u8; MAX_WORD],
}

/// An update always happens in the spare slot.
#[derive(Clone, Copy)]
enum Update {
    None,
    Writing { length: usize, written: usize },
    OnTrial(Stored),
}

impl<F: MappedFlash> Store<F> {
    /// Finds the newest model that loads, has the `fingerprint` (if one is given) and passes its
    /// self-test in `scratch`. Writes nothing. Blank or damaged flash gives an empty store.
    #[inline(never)]
    pub fn open(flash: F, fingerprint: Option<u32>, scratch: &mut [u8]) -> Result<Self, Error> {
        const {
            assert!(
                MAX_WORD.is_multiple_of(F::WRITE_SIZE),
                "WRITE_SIZE must be a power of two, at most 64"
            );
        }
        let mut store = Self {
            second: flash.mapped().len() / 2,
            flash,
            fingerprint,
            confirmed: [None; 2],
            update: Update::None,
            word: [0; MAX_WORD],
        };
        if store.slot_size() <= RECORD_AREA || !store.slot_size().is_multiple_of(F::ERASE_SIZE) {
            return Err(Error::Geometry);
        }
        store.second = store.former_second().unwrap_or(store.second);
        for slot in 0..2 {
            store.confirmed[slot] = store.record(slot).filter(|record| {
                store.check(slot, record.model.length as usize, scratch) == Ok(record.model)
            });
        }
        Ok(store)
    }

    /// The active model. This loads it again, which reads the whole file, so keep the result.
    #[inline(never)]
    pub fn model(&self) -> Option<Model<'_>> {
        Model::load(self.model_bytes()?).ok()
    }

    /// The active model's file, in place.
    pub fn model_bytes(&self) -> Option<&[u8]> {
        let slot = self.spare() ^ usize::from(!self.on_trial());
        Some(self.file(slot, self.active()?.length as usize))
    }

    /// The length and ID of the active model.
    pub fn active(&self) -> Option<Stored> {
        match self.update {
            Update::OnTrial(model) => Some(model),
            _ => self.confirmed_in(self.spare() ^ 1),
        }
    }

    /// The length and ID of the model that [`rollback`](Self::rollback) would bring back.
    pub fn previous(&self) -> Option<Stored> {
        self.confirmed_in(self.spare() ^ usize::from(self.on_trial()))
    }

    /// Whether the active model is finished but not confirmed.
    pub fn on_trial(&self) -> bool {
        matches!(self.update, Update::OnTrial(_))
    }

    /// The fingerprint that every model must have.
    pub fn fingerprint(&self) -> Option<u32> {
        self.fingerprint
    }

    /// The largest model file that a slot holds.
    pub fn max_model_bytes(&self) -> u32 {
        (self.slot_size() - RECORD_AREA) as u32
    }

    /// The flash under the store.
    pub fn flash(&self) -> &F {
        &self.flash
    }

    /// Starts an update of `length` bytes. This gives up the previous model, and any that is on
    /// trial or half written; the confirmed one stays active.
    pub fn begin(&mut self, length: u32) -> Result<(), Error> {
        let capacity = self.max_model_bytes();
        if length > capacity {
            return Err(Error::TooLarge { length, capacity });
        }
        self.update = Update::None;
        self.move_second()?;
        self.erase_record(self.spare())?;
        // What a long model left there must not look like a former slot 1 to a short one.
        if let (0, Some(former)) = (self.spare(), former_slot(self.slot_size() as u32)) {
            self.erase(former as usize, RECORD_AREA)?;
        }
        self.update = Update::Writing {
            length: length as usize,
            written: 0,
        };
        Ok(())
    }

    /// Adds the next piece, of any size, which lies at `offset` in the file.
    ///
    /// Pages are erased as they are reached, so a small piece costs at most one erase. A piece out
    /// of order changes nothing, and its error says where to go on.
    pub fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Error> {
        let Update::Writing { length, written } = self.update else {
            return Err(Error::NotBegun);
        };
        if offset as usize != written {
            let expected = written as u32;
            return Err(Error::OutOfOrder { expected });
        }
        if bytes.len() > length - written {
            let length = length as u32;
            return Err(Error::PastTheEnd { length });
        }
        // If the flash fails, the update is over: its last word may not be written again.
        self.update = Update::None;
        for (at, &byte) in (written..).zip(bytes) {
            let filled = at % MAX_WORD + 1;
            self.word[filled - 1] = byte;
            if filled == MAX_WORD || at + 1 == length {
                self.program_word(RECORD_AREA + at + 1 - filled, filled)?;
            }
        }
        let written = written + bytes.len();
        self.update = Update::Writing { length, written };
        Ok(())
    }

    /// The uploaded file as it lies in flash, once all of it is written and until it is confirmed.
    ///
    /// A CRC is not authentication: check a signature over these bytes before calling
    /// [`finish`](Self::finish), and veto the update by not calling it.
    pub fn staged(&self) -> Result<&[u8], Error> {
        let length = match self.update {
            Update::None => return Err(Error::NotBegun),
            Update::OnTrial(model) => model.length as usize,
            Update::Writing { length, written } if written == length => length,
            Update::Writing { length, written } => {
                let (length, written) = (length as u32, written as u32);
                return Err(Error::Incomplete { length, written });
            }
        };
        Ok(self.file(self.spare(), length))
    }

    /// Checks the uploaded model, self-tests it in `scratch`, and makes it active until the next
    /// reset. If it is refused, the old model stays.
    pub fn finish(&mut self, scratch: &mut [u8]) -> Result<(), Error> {
        let model = self.check(self.spare(), self.staged()?.len(), scratch)?;
        self.update = Update::OnTrial(model);
        Ok(())
    }

    /// Keeps the model on trial across resets. The old one becomes the previous model.
    pub fn confirm(&mut self) -> Result<(), Error> {
        let Update::OnTrial(model) = self.update else {
            return Err(Error::NothingOnTrial);
        };
        self.update = Update::None;
        let slot = self.spare();
        // Outrank the other record even if this firmware refused its model: another may not.
        let other = self.record(slot ^ 1);
        let sequence = other.map_or(0, |other| other.sequence).wrapping_add(1);
        let record = Record { sequence, model };
        self.word[..record::SIZE].copy_from_slice(&record.to_bytes());
        self.program(self.start(slot), record::SIZE)?;
        if self.record(slot) != Some(record) {
            return Err(Error::Flash);
        }
        self.confirmed[slot % 2] = Some(record);
        Ok(())
    }

    /// Drops the active model for good, and goes back to the one before it.
    pub fn rollback(&mut self) -> Result<(), Error> {
        if self.on_trial() {
            self.update = Update::None;
            return Ok(());
        }
        self.previous().ok_or(Error::NoPrevious)?;
        self.erase_record(self.spare() ^ 1)
    }

    /// The slot that does not hold the newest confirmed model.
    fn spare(&self) -> usize {
        match self.confirmed {
            [Some(first), Some(second)] => usize::from(!second.is_later_than(first)),
            [first, _] => usize::from(first.is_some()),
        }
    }

    fn slot_size(&self) -> usize {
        self.flash.mapped().len() / 2
    }

    fn start(&self, slot: usize) -> usize {
        slot * self.second
    }

    /// Where slot 1 is, if that is where it was before the slots grew. It then has a record there, or
    /// the zeros of a factory image beside one in slot 0.
    fn former_second(&self) -> Option<usize> {
        let former = former_slot(self.slot_size() as u32)? as usize;
        let (first, area) = (self.record(0), self.flash.mapped().get(former..)?);
        let is_clear =
            first.is_none_or(|first| first.model.length as usize <= former - RECORD_AREA);
        let is_blanked = first.is_some() && area.starts_with(&[0; record::SIZE]);
        (is_clear && (is_blanked || Record::read(area).is_some())).then_some(former)
    }

    /// Gives up a former slot 1, after copying its model to the present one if that is the active
    /// model. Until its record is erased, which comes last, a reset finds everything as it was.
    #[inline(never)]
    fn move_second(&mut self) -> Result<(), Error> {
        let (former, present) = (self.second, self.slot_size());
        if former == present {
            return Ok(());
        }
        let kept = self.confirmed[1].filter(|_| self.spare() == 0);
        let length = kept.map_or(0, |record| RECORD_AREA + record.model.length as usize);
        self.erase(present, length.max(RECORD_AREA))?;
        // Backwards, so that the record is the last word.
        let words = (0..length.div_ceil(MAX_WORD))
            .rev()
            .map(|word| word * MAX_WORD);
        for at in words.filter(|&at| at == 0 || at >= RECORD_AREA) {
            let word = self.slot(1).get(at..).and_then(<[u8]>::first_chunk);
            self.word = *word.ok_or(Error::Flash)?;
            self.program(present + at, MAX_WORD)?;
            if !self
                .flash
                .mapped()
                .get(present + at..)
                .proved()
                .starts_with(&self.word)
            {
                return Err(Error::Flash);
            }
        }
        (self.second, self.confirmed[1]) = (present, kept);
        self.erase(former, RECORD_AREA)
    }

    fn slot(&self, slot: usize) -> &[u8] {
        let start = self.start(slot);
        self.flash
            .mapped()
            .get(start..start + self.slot_size())
            .proved()
    }

    /// Empty if no slot is that long, as a forged record may claim. No model is empty.
    fn file(&self, slot: usize, length: usize) -> &[u8] {
        let files = self.slot(slot).get(RECORD_AREA..).proved();
        files.get(..length).unwrap_or(&[])
    }

    fn record(&self, slot: usize) -> Option<Record> {
        Record::read(self.slot(slot))
    }

    fn confirmed_in(&self, slot: usize) -> Option<Stored> {
        self.confirmed[slot % 2].map(|record| record.model)
    }

    // Not inlined, so that the model is on the stack only while it is checked.
    #[inline(never)]
    fn check(&self, slot: usize, length: usize, scratch: &mut [u8]) -> Result<Stored, Error> {
        let model = Model::load(self.file(slot, length)).map_err(Error::Model)?;
        admit(&model, self.fingerprint, scratch.len())?;
        self_test(&model, scratch)?;
        Ok(Stored::of(&model))
    }

    fn erase_record(&mut self, slot: usize) -> Result<(), Error> {
        self.confirmed[slot % 2] = None;
        self.erase(self.start(slot), RECORD_AREA)
    }

    /// Writes the word buffer at `offset` in the spare slot, erasing the page that it is first in.
    fn program_word(&mut self, offset: usize, filled: usize) -> Result<(), Error> {
        let start = self.spare() * self.slot_size();
        let erased = offset.next_multiple_of(F::ERASE_SIZE);
        if erased < offset + filled {
            self.erase(start + erased, offset + filled - erased)?;
        }
        self.program(start + offset, filled)
    }

    fn program(&mut self, address: usize, filled: usize) -> Result<(), Error> {
        self.word.get_mut(filled..).proved().fill(0xFF);
        let words = self
            .word
            .get(..filled.next_multiple_of(F::WRITE_SIZE))
            .proved();
        let written = self.flash.write(address as u32, words);
        written.map_err(|_| Error::Flash)
    }

    fn erase(&mut self, start: usize, length: usize) -> Result<(), Error> {
        let end = start + length.next_multiple_of(F::ERASE_SIZE);
        let erased = self.flash.erase(start as u32, end as u32);
        erased.map_err(|_| Error::Flash)
    }
}

// Not inlined, so that its stack does not lie under that of the other checks.
#[inline(never)]
fn self_test(model: &Model, scratch: &mut [u8]) -> Result<(), Error> {
    runner::self_test(model, scratch).map_err(Error::SelfTest)
}

/// Whether firmware that expects `fingerprint` and has `ram` bytes of scratch would take `model`.
///
/// Whoever sends an update can ask this first, and so spare the device its previous model.
#[inline(never)]
pub fn admit(model: &Model, fingerprint: Option<u32>, ram: usize) -> Result<(), Error> {
    let found = model.fingerprint();
    if let Some(expected) = fingerprint.filter(|&expected| expected != found) {
        return Err(Error::Fingerprint { expected, found });
    }
    let needed = runner::scratch_size(model);
    if needed > ram {
        let (needed, available) = (needed as u32, ram as u32);
        return Err(Error::Ram { needed, available });
    }
    Ok(())
}
