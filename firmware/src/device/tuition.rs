//! A lesson that lasts over many requests or rounds. It lies at the end of the work buffer.

use super::error::Error;
use super::work::split;
use crate::run::lesson::{Learning, Lesson};
use crate::store::{MappedFlash, Store};
use tinyvote_format::link::{Reply, Span};
use tinyvote_format::{Model, proved::Proved};

/// Who started a lesson, and where its examples come from.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Teacher {
    /// A PC, whose jobs they are.
    #[default]
    Jobs,
    /// A PC, and they are the application's.
    Pc,
    /// The application itself, which keeps it once it has seen enough.
    Board,
}

/// The lesson that is under way, if one is.
#[derive(Default)]
pub(crate) struct Tuition {
    /// Its share of the work buffer, or none.
    bytes: u32,
    /// The CRC of that after the last job, since an application may use the buffer in between.
    crc: u32,
    teacher: Teacher,
}

impl Tuition {
    /// Who teaches, if a lesson is under way.
    #[inline(always)]
    pub fn teacher(&self) -> Option<Teacher> {
        (cfg!(feature = "learn") && self.bytes > 0).then_some(self.teacher)
    }

    /// Drops the lesson.
    pub fn end(&mut self) {
        self.bytes = 0;
    }

    /// The part of `work` that is left for all else, and the lesson's.
    #[inline(always)]
    pub fn divide<'w>(&self, work: &'w mut [u8]) -> (&'w mut [u8], &'w mut [u8]) {
        let own = usize::from(cfg!(feature = "learn")) * self.bytes as usize;
        let left = work.len().saturating_sub(own);
        work.split_at_mut_checked(left).proved()
    }

    /// Starts a lesson for the `model` of `store`, if `work` holds it beside the `busy` bytes in which that runs.
    #[inline(never)]
    pub fn begin(
        &mut self,
        (store, model): (&Store<impl MappedFlash>, &Model<'_>),
        (teacher, learning): (Teacher, Learning),
        work: &mut [u8],
        busy: usize,
    ) -> Result<(), Error> {
        self.end();
        let (bytes, left) = (Lesson::memory_size(model), work.len());
        model
            .vote()
            .boxes()
            .ok_or(crate::error::Error::NotNovelty)?;
        split(work, busy.saturating_add(bytes))?;
        Lesson::new(model, learning, split(work, left - bytes)?.1)?;
        store.has_room(model, learning).map_err(Error::Store)?;
        (self.bytes, self.teacher) = (bytes as u32, teacher);
        self.seal(work);
        Ok(())
    }

    /// Notes what a job has left in `work`.
    #[inline(never)]
    pub fn seal(&mut self, work: &mut [u8]) {
        self.crc = Span::of(self.divide(work).1).crc;
    }

    /// Fails unless a lesson is under way, and lies in `work` as the last job left it.
    #[inline(never)]
    pub fn check(&mut self, work: &mut [u8]) -> Result<(), Error> {
        if self.teacher == Teacher::Jobs && self.crc != Span::of(self.divide(work).1).crc {
            self.end();
        }
        self.teacher().map(drop).ok_or(Error::NoLesson)
    }

    /// Ends the lesson, and has `store` keep it.
    #[inline(never)]
    pub fn keep(
        &mut self,
        store: &mut Store<impl MappedFlash>,
        work: &mut [u8],
    ) -> Result<(), Error> {
        self.check(work)?;
        let lesson = Lesson::resume(self.divide(work).1);
        self.end();
        store
            .keep(&lesson.ok_or(Error::NoLesson)?)
            .map_err(Error::Store)
    }

    /// What `store` has learnt, and how far the lesson is.
    pub fn reply(&self, store: &Store<impl MappedFlash>, work: &mut [u8]) -> Reply<'static> {
        Reply::Learning {
            lesson: Lesson::resume(self.divide(work).1).map(|it| it.progress()),
            learnt: Span::of(store.learnt()),
        }
    }
}
