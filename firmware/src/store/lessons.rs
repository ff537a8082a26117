//! What a device has learnt, in two areas at the end of its model's slot.
//!
//! ```text
//! slot: | record area | model file ...      | area 1 | area 0 |
//! area: | record area | what has been learnt ...              |
//! ```
//!
//! As with the slots, the area with the later sound record counts, and a record is written last. Its ID
//! is the CRC of what was learnt, exclusive-or the model's ID.

use super::error::Error;
use super::flash::MappedFlash;
use super::record::{self, RECORD_AREA, Record};
use super::slots::{MAX_WORD, Store};
use crate::run::lesson::{Learning, Lesson};
use core::ops::Range;
use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::header::{self, tag};
use tinyvote_format::link::{Span, Stored};
use tinyvote_format::{Model, limits, proved::Proved};

/// The most bytes of an area, unless a page has more. Two stay clear of a former slot 1.
const MOST_BYTES: usize = 28 << 10;

/// An area with a sound record.
#[derive(Clone, Copy)]
struct Found<'a> {
    area: usize,
    record: Record,
    learnt: &'a [u8],
}

impl<F: MappedFlash> Store<F> {
    /// Keeps `lesson` beside the active model, whose file and signature stay as they are. A power cut
    /// leaves what the device knew before, or all of this. Load the [model](Self::model) again afterwards.
    #[inline(never)]
    pub fn keep(&mut self, lesson: &Lesson<'_>) -> Result<(), Error> {
        let examples = lesson.progress().examples;
        let (header, bounds) = lesson.state().ok_or(Error::FewExamples { examples })?;
        let before = self.known(lesson)?;
        let first = [lesson.is_afresh().into()];
        let first = &first[..usize::from(before.is_empty())];
        self.write_learnt(before, [first, &header], bounds)
    }

    /// Goes back to the active model as it was shipped.
    pub fn forget(&mut self) -> Result<(), Error> {
        match self.learnt() {
            [] => Ok(()),
            _ => self.write_learnt(0..0, [&[]; 2], &[]),
        }
    }

    /// What the device has learnt beside the active model, as it lies in flash. It is empty if nothing.
    #[inline(never)]
    pub fn learnt(&self) -> &[u8] {
        self.latest().map_or(&[], |found| found.learnt)
    }

    /// Fails unless a lesson for the active `model` could be kept.
    pub(crate) fn has_room(&self, model: &Model<'_>, learning: Learning) -> Result<(), Error> {
        let known = usize::from(learning == Learning::Add) * model.vote().learnt.0.len();
        self.room_for(known.max(1) + Lesson::state_size(model))
            .map(drop)
    }

    /// Where in the flash the states lie that `lesson` adds to.
    #[inline(never)]
    fn known(&self, lesson: &Lesson<'_>) -> Result<Range<usize>, Error> {
        let model = &self.model();
        let model = model.as_ref().filter(|it| it.id() == lesson.model_id());
        let model = model.ok_or(Error::OtherLesson)?;
        Ok(match model.vote().learnt.0 {
            [_, ..] if !lesson.is_afresh() && model.learnt_states() >= limits::STATES => {
                return Err(Error::OtherLesson);
            }
            known @ [_, ..] if !lesson.is_afresh() => {
                let start = known.as_ptr().addr() - self.flash().mapped().as_ptr().addr();
                start..start + known.len()
            }
            _ => 0..0,
        })
    }

    /// The bytes of each area for the `model` in `slot`: a quarter of what it leaves free, in whole
    /// pages, or one page. A model that cannot learn has none.
    #[inline(never)]
    pub(super) fn lesson_area(&self, slot: usize, model: Stored) -> usize {
        let (length, page) = (model.length as usize, self.flash().page_size().max(1));
        let has_boxes = || header::section(self.file(slot, length), tag::NOVELTY).is_some();
        if !cfg!(feature = "learn") || !has_boxes() {
            return 0;
        }
        let free = self.slot_size().saturating_sub(RECORD_AREA + length);
        let pages = (free / 4).min(MOST_BYTES) / page;
        pages.max((free / 2 >= page).into()) * page
    }

    /// Drops whatever an earlier model, or a refused upload, has left in the areas of a new `model`.
    pub(super) fn clear_lessons(&mut self, slot: usize, model: Stored) -> Result<(), Error> {
        let size = self.lesson_area(slot, model);
        for area in (0..2).filter(|_| size > 0) {
            self.erase(self.area_start(slot, area, size), RECORD_AREA)?;
        }
        Ok(())
    }

    fn area_start(&self, slot: usize, area: usize, size: usize) -> usize {
        (slot + 1) * self.slot_size() - (area + 1) * size
    }

    /// The slot of the active model and that model, unless it is on trial.
    fn pupil(&self) -> Option<(usize, Stored)> {
        let slot = self.spare() ^ 1;
        let is_settled = cfg!(feature = "learn") && !self.on_trial();
        Some((slot, self.confirmed_in(slot).filter(|_| is_settled)?))
    }

    #[inline(never)]
    fn latest(&self) -> Option<Found<'_>> {
        let (slot, model) = self.pupil()?;
        let size = self.lesson_area(slot, model);
        let read = |area: usize| {
            let start = self.area_start(slot, area, size);
            let bytes = self.flash().mapped().get(start..start + size)?;
            let record = Record::read(bytes)?;
            let learnt = bytes
                .get(RECORD_AREA..)?
                .get(..record.model.length as usize)?;
            (record.model == described(learnt, model)).then_some(Found {
                area,
                record,
                learnt,
            })
        };
        (0..2).filter_map(read).reduce(|first, second| {
            match second.record.is_later_than(first.record) {
                true => second,
                false => first,
            }
        })
    }

    /// The active model, and the start of the area that may be overwritten with `length` bytes.
    fn room_for(&self, length: usize) -> Result<(Stored, usize), Error> {
        let (slot, model) = self.pupil().ok_or(Error::OtherLesson)?;
        let size = self.lesson_area(slot, model);
        if RECORD_AREA + length > size {
            let (needed, available) = (length as u32, size.saturating_sub(RECORD_AREA) as u32);
            return Err(Error::NoRoom { needed, available });
        }
        let area = self.latest().map_or(0, |found| found.area ^ 1);
        Ok((model, self.area_start(slot, area, size)))
    }

    /// Writes what lies in the flash at `known`, then `more` bytes, and then `bounds`.
    #[inline(never)]
    fn write_learnt(
        &mut self,
        known: Range<usize>,
        more: [&[u8]; 2],
        bounds: &[u8],
    ) -> Result<(), Error> {
        let length = known.len() + more[0].len() + more[1].len() + bounds.len();
        let (model, start) = self.room_for(length)?;
        let sequence = self.latest().map_or(0, |found| found.record.sequence);
        let bounds = bounds.iter().map(|&it| if it == MISSING { 0 } else { it });
        let mut new = more[0].iter().chain(more[1]).copied().chain(bounds);
        let (mut known, mut digest) = (known, header::CRC.digest());
        self.drop_upload();
        self.erase(start, RECORD_AREA)?;
        for at in 0..length {
            let byte = match known.next() {
                Some(from) => self.flash().mapped().get(from).copied(),
                None => new.next(),
            };
            let filled = at % MAX_WORD + 1;
            self.word[filled - 1] = byte.proved();
            digest.update(&[self.word[filled - 1]]);
            if filled == MAX_WORD || at + 1 == length {
                self.program_word(start + RECORD_AREA + at + 1 - filled, filled)?;
            }
        }
        let record = Record {
            sequence: sequence.wrapping_add(1),
            model: Stored {
                length: length as u32,
                id: digest.finalize() ^ model.id,
            },
        };
        self.word[..record::SIZE].copy_from_slice(&record.to_bytes());
        self.program(start, record::SIZE)?;
        let is_kept = self.latest().is_some_and(|found| found.record == record);
        is_kept.then_some(()).ok_or(Error::Flash)
    }
}

/// What a record says of `learnt`, beside this `model`.
fn described(learnt: &[u8], model: Stored) -> Stored {
    let Span { length, crc } = Span::of(learnt);
    Stored {
        length,
        id: crc ^ model.id,
    }
}
