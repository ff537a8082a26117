//! The two slots, and the steps of an update.

use super::error::Error;
use super::flash::MappedFlash;
use super::memory_map::former_slot;
use super::record::{self, RECORD_AREA, Record};
use super::trust::not_older;
use crate::run::runner;
use tinyvote_format::layout::signature::Signed;
use tinyvote_format::proved::Proved;
use tinyvote_format::{Model, link::Stored};

/// The largest `WRITE_SIZE` that a store works with.
pub(super) const MAX_WORD: usize = 64;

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
    pub(super) word: [u8; MAX_WORD],
}

/// An update ends in the spare slot, and starts there unless it is put [`aside`](Store::aside).
#[derive(Clone, Copy)]
enum Update {
    None,
    Writing { length: usize, written: usize },
    OnTrial(Stored),
}

impl<F: MappedFlash> Store<F> {
    /// Finds the newest model that is signed (if the flash has a key), loads, has the `fingerprint`
    /// (if one is given) and passes its self-test in `scratch`. Writes nothing. Blank or damaged
    /// flash gives an empty store.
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
                let file = store.file(slot, record.model.length as usize);
                store.check(file, scratch) == Ok(record.model)
            });
        }
        for _ in 0..2 {
            let active = store.spare() ^ 1;
            if store.check_release(active).is_err() {
                store.confirmed[active % 2] = None;
            }
        }
        Ok(store)
    }

    /// The active model, with what the device has learnt. This loads it again, which reads the whole file, so keep the result.
    #[inline(never)]
    pub fn model(&self) -> Option<Model<'_>> {
        let mut model = Model::reload(self.model_bytes()?).ok();
        if let (Some(model), learnt @ [_, ..]) = (&mut model, self.learnt()) {
            // It was checked before it was kept, and if it no longer passes, the model's own boxes do.
            let _ = model.take_up(learnt);
        }
        model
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

    /// The lowest release number that a store with a key takes: that of its newest confirmed
    /// model, unless the firmware asks for a higher one.
    pub fn oldest_release(&self) -> Option<u32> {
        let oldest = self.flash.trust()?.oldest_release();
        let held = |slot| self.release_in(slot).max(self.mark(slot));
        Some(oldest).max(held(0)).max(held(1))
    }

    /// The flash under the store.
    pub fn flash(&self) -> &F {
        &self.flash
    }

    /// Starts an update of `length` bytes. This gives up the previous model, and any that is on
    /// trial or half written; the confirmed one stays active. A store with a key keeps the
    /// previous model too until the update has passed, if either slot has room for it to wait in.
    pub fn begin(&mut self, length: u32) -> Result<(), Error> {
        let capacity = self.max_model_bytes();
        if length > capacity {
            return Err(Error::TooLarge { length, capacity });
        }
        self.update = Update::None;
        self.move_second()?;
        if self.aside(length as usize).is_none() {
            self.clear_spare()?;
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
        let start = self.upload_start(length);
        for (at, &byte) in (written..).zip(bytes) {
            let filled = at % MAX_WORD + 1;
            self.word[filled - 1] = byte;
            if filled == MAX_WORD || at + 1 == length {
                self.program_word(start + at + 1 - filled, filled)?;
            }
        }
        let written = written + bytes.len();
        self.update = Update::Writing { length, written };
        Ok(())
    }

    /// The uploaded file as it lies in flash, once all of it is written and until it is confirmed.
    ///
    /// An application may check these bytes in its own way, and veto the update by not calling
    /// [`finish`](Self::finish).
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
        let start = self.upload_start(length);
        Ok(self.flash.mapped().get(start..start + length).proved())
    }

    /// Checks the uploaded model, self-tests it in `scratch`, and makes it active until the next
    /// reset. If it is refused, the old model stays.
    pub fn finish(&mut self, scratch: &mut [u8]) -> Result<(), Error> {
        self.authenticated()?;
        self.put_on_trial(scratch)
    }

    /// The first half of [`finish`](Self::finish): the upload, if it is signed and new enough for
    /// any key. Nothing of it is parsed before that.
    #[inline(never)]
    pub(crate) fn authenticated(&self) -> Result<&[u8], Error> {
        let file = self.staged()?;
        if let Some((trust, oldest)) = self.flash.trust().zip(self.oldest_release()) {
            not_older(trust.signed_release(file)?, oldest)?;
        }
        Ok(file)
    }

    /// The second half, for an upload that has passed the first.
    pub(crate) fn put_on_trial(&mut self, scratch: &mut [u8]) -> Result<(), Error> {
        let model = self.check_model(self.staged()?, scratch)?;
        if let Some(start) = self.aside(model.length as usize) {
            self.move_in(start, model.length as usize)?;
        }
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
        self.clear_lessons(slot, model)?;
        // Outrank the other record even if this firmware refused its model: another may not.
        let other = self.record(slot ^ 1);
        let sequence = other.map_or(0, |other| other.sequence).wrapping_add(1);
        let record = Record { sequence, model };
        let signed = || Signed::of(self.file(slot, model.length as usize));
        let size = if let Some(trust) = self.flash.trust() {
            let marked = record.marked(signed().map(|it| it.release).proved(), trust.key());
            self.word[..record::MARKED_SIZE].copy_from_slice(&marked);
            record::MARKED_SIZE
        } else {
            self.word[..record::SIZE].copy_from_slice(&record.to_bytes());
            record::SIZE
        };
        self.program(self.start(slot), size)?;
        if self.record(slot) != Some(record) {
            return Err(Error::Flash);
        }
        self.confirmed[slot % 2] = Some(record);
        Ok(())
    }

    /// Drops the active model for good, and goes back to the one before it. A store with a key
    /// does not go back to a lower release number, except from a trial.
    pub fn rollback(&mut self) -> Result<(), Error> {
        if self.on_trial() {
            self.update = Update::None;
            return Ok(());
        }
        self.previous().ok_or(Error::NoPrevious)?;
        self.check_release(self.spare())?;
        self.update = Update::None;
        self.erase_record(self.spare() ^ 1)
    }

    /// Gives up an upload that is half written, since its last word is about to be overwritten.
    pub(super) fn drop_upload(&mut self) {
        self.update = Update::None;
    }

    /// The slot that does not hold the newest confirmed model.
    pub(super) fn spare(&self) -> usize {
        match self.confirmed {
            [Some(first), Some(second)] => usize::from(!second.is_later_than(first)),
            // The higher mark must outlive an update that fails.
            [None, None] => usize::from(self.mark(0) > self.mark(1)),
            [first, _] => usize::from(first.is_some()),
        }
    }

    fn mark(&self, slot: usize) -> Option<u32> {
        let key = self.flash.trust()?.key();
        Record::mark(self.slot(slot), key)
    }

    fn release_in(&self, slot: usize) -> Option<u32> {
        let file = self.file(slot, self.confirmed_in(slot)?.length as usize);
        Some(Signed::of(file)?.release)
    }

    /// Whether the model in `slot` is new enough to run.
    fn check_release(&self, slot: usize) -> Result<(), Error> {
        match (self.oldest_release()).and_then(|oldest| Some((self.release_in(slot)?, oldest))) {
            Some((release, oldest)) => not_older(release, oldest).map(drop),
            None => Ok(()),
        }
    }

    /// Where a store with a key lets an upload wait, so that a refused one costs no model: in the
    /// last pages of a slot that does not need them.
    fn aside(&self, length: usize) -> Option<usize> {
        self.flash.trust()?;
        let (spare, size) = (self.spare(), self.slot_size());
        let pages = length.checked_next_multiple_of(self.flash.page_size())?;
        let former = former_slot(size as u32).unwrap_or(0) as usize;
        let fits = |slot: usize, coming: usize| {
            // No upload may pose as the record of a former slot 1.
            let held = self.confirmed_in(slot)?;
            let kept = (held.length as usize).max(former * (slot ^ 1));
            // Nor as what that slot's model has learnt.
            let free = size.checked_sub(pages + 2 * self.lesson_area(slot, held))?;
            (RECORD_AREA + kept.max(coming) <= free).then_some(slot * size + free)
        };
        self.confirmed_in(spare)?;
        fits(spare, length).or_else(|| fits(spare ^ 1, 0))
    }

    fn upload_start(&self, length: usize) -> usize {
        let in_place = || self.spare() * self.slot_size() + RECORD_AREA;
        self.aside(length).unwrap_or_else(in_place)
    }

    /// Copies an upload that has passed from where it waited into the spare slot.
    #[inline(never)]
    fn move_in(&mut self, from: usize, length: usize) -> Result<(), Error> {
        self.update = Update::None;
        self.clear_spare()?;
        let to = self.upload_start(length);
        for at in (0..length).step_by(MAX_WORD) {
            self.word = self.word_at(from + at)?;
            self.program_word(to + at, MAX_WORD.min(length - at))?;
        }
        let at = |start: usize| self.flash.mapped().get(start..start + length);
        (at(from) == at(to)).then_some(()).ok_or(Error::Flash)
    }

    fn word_at(&self, address: usize) -> Result<[u8; MAX_WORD], Error> {
        let word = (self.flash.mapped().get(address..)).and_then(<[u8]>::first_chunk);
        word.copied().ok_or(Error::Flash)
    }

    fn clear_spare(&mut self) -> Result<(), Error> {
        let spare = self.spare();
        self.erase_record(spare)?;
        // What a long model left there must not look like a former slot 1 to a short one.
        match (spare, former_slot(self.slot_size() as u32)) {
            (0, Some(former)) => self.erase(former as usize, RECORD_AREA),
            _ => Ok(()),
        }
    }

    pub(super) fn slot_size(&self) -> usize {
        self.flash.mapped().len() / 2
    }

    fn start(&self, slot: usize) -> usize {
        slot * self.second
    }

    /// Where slot 1 is, if that is where it was before the slots grew. It then has a record there, or
    /// the zeros of a factory image beside one in slot 0.
    fn former_second(&self) -> Option<usize> {
        let former = former_slot(self.slot_size() as u32)? as usize;
        // Or an unsigned upload into slot 0 could forge one, and so hide the model in slot 1.
        if self.flash.trust().is_some() && self.record(1).is_some() {
            return None;
        }
        let (first, area) = (self.record(0), self.flash.mapped().get(former..)?);
        let is_clear =
            first.is_none_or(|first| first.model.length as usize <= former - RECORD_AREA);
        let is_blanked = first.is_some() && area.starts_with(&[0; record::SIZE]);
        (is_clear && (is_blanked || Record::read(area).is_some())).then_some(former)
    }

    /// Gives up a former slot 1, after copying its model to the present one if the update must
    /// not cost it. Until its record is erased, which comes last, a reset finds everything as it was.
    #[inline(never)]
    fn move_second(&mut self) -> Result<(), Error> {
        let (former, present) = (self.second, self.slot_size());
        if former == present {
            return Ok(());
        }
        let kept = self.confirmed[1].filter(|_| self.spare() == 0 || self.flash.trust().is_some());
        let length = kept.map_or(0, |record| RECORD_AREA + record.model.length as usize);
        self.erase(present, length.max(RECORD_AREA))?;
        // Backwards, so that the record is the last word.
        let words = (0..length.div_ceil(MAX_WORD))
            .rev()
            .map(|word| word * MAX_WORD);
        for at in words.filter(|&at| at == 0 || at >= RECORD_AREA) {
            self.word = self.word_at(former + at)?;
            self.program(present + at, MAX_WORD)?;
            if self.word_at(present + at)? != self.word {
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
    pub(super) fn file(&self, slot: usize, length: usize) -> &[u8] {
        let files = self.slot(slot).get(RECORD_AREA..).proved();
        files.get(..length).unwrap_or(&[])
    }

    fn record(&self, slot: usize) -> Option<Record> {
        Record::read(self.slot(slot))
    }

    pub(super) fn confirmed_in(&self, slot: usize) -> Option<Stored> {
        self.confirmed[slot % 2].map(|record| record.model)
    }

    /// The signature comes first: the store neither parses nor runs an unknown sender's file.
    fn check(&self, file: &[u8], scratch: &mut [u8]) -> Result<Stored, Error> {
        if let Some(trust) = self.flash.trust() {
            trust.check(file)?;
        }
        self.check_model(file, scratch)
    }

    // Not inlined, so that the model is on the stack only while it is checked.
    #[inline(never)]
    fn check_model(&self, file: &[u8], scratch: &mut [u8]) -> Result<Stored, Error> {
        let model = Model::load(file).map_err(Error::Model)?;
        admit(&model, self.fingerprint, scratch.len())?;
        self_test(&model, scratch)?;
        Ok(Stored::of(&model))
    }

    fn erase_record(&mut self, slot: usize) -> Result<(), Error> {
        self.confirmed[slot % 2] = None;
        self.erase(self.start(slot), RECORD_AREA)
    }

    /// Writes the word buffer at `address`, erasing the page that it is first in.
    pub(super) fn program_word(&mut self, address: usize, filled: usize) -> Result<(), Error> {
        let erased = address.next_multiple_of(F::ERASE_SIZE);
        if erased < address + filled {
            self.erase(erased, address + filled - erased)?;
        }
        self.program(address, filled)
    }

    pub(super) fn program(&mut self, address: usize, filled: usize) -> Result<(), Error> {
        self.word.get_mut(filled..).proved().fill(0xFF);
        let words = self
            .word
            .get(..filled.next_multiple_of(F::WRITE_SIZE))
            .proved();
        let written = self.flash.write(address as u32, words);
        written.map_err(|_| Error::Flash)
    }

    pub(super) fn erase(&mut self, start: usize, length: usize) -> Result<(), Error> {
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
