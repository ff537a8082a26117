//! NOR flash at its least forgiving, with a power switch.

use super::models::{Random, random};
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_write,
};
use rand::RngExt;
use tinyvote_firmware::store::MappedFlash;

/// How far a write or an erase had got when the power went.
#[derive(Clone, Copy, Debug)]
pub enum Tear {
    /// No bit had changed yet.
    Untouched,
    /// A few bits had.
    Early,
    /// Every bit is random.
    Random,
    /// All but a few bits had.
    Late,
    /// All had, though the caller never heard so.
    Complete,
}

impl Tear {
    pub const ALL: [Self; 5] = [
        Self::Untouched,
        Self::Early,
        Self::Random,
        Self::Late,
        Self::Complete,
    ];
}

/// Panics on a misaligned call, and on a write to a word that has not been wholly erased since it
/// was last touched, however blank it looks.
#[derive(Clone)]
pub struct StrictFlash<const WORD: usize, const PAGE: usize> {
    pub bytes: Vec<u8>,
    writable: Vec<bool>,
    /// The writes and page erases so far.
    pub steps: usize,
    /// The step at which the power goes.
    cut: Option<(usize, Tear)>,
    random: Random,
}

impl<const WORD: usize, const PAGE: usize> StrictFlash<WORD, PAGE> {
    /// Two slots of at least 2 KiB, full of noise.
    pub fn new() -> Self {
        Self::of_size(2 * 2048_usize.next_multiple_of(PAGE))
    }

    /// So many bytes of noise.
    pub fn of_size(size: usize) -> Self {
        let mut random = random(1);
        Self {
            bytes: (0..size).map(|_| random.random()).collect(),
            writable: vec![false; size / WORD],
            steps: 0,
            cut: None,
            random,
        }
    }

    /// A copy whose power goes after `steps` more whole steps.
    pub fn cut_after(&self, steps: usize, tear: Tear) -> Self {
        Self {
            cut: Some((self.steps + steps, tear)),
            random: random((self.steps + steps) as u64),
            ..self.clone()
        }
    }

    /// Restores the power, and says whether it had gone.
    pub fn power_on(&mut self) -> bool {
        self.cut.take().is_some_and(|(step, _)| self.steps > step)
    }

    /// Takes the bytes from `start` to `goal`, or part of the way.
    fn step(&mut self, start: usize, goal: &[u8]) -> Result<(), NorFlashErrorKind> {
        let tear = match self.cut {
            Some((step, _)) if self.steps > step => return Err(NorFlashErrorKind::Other),
            Some((step, tear)) if self.steps == step => Some(tear),
            _ => None,
        };
        self.steps += 1;
        self.writable[start / WORD..][..goal.len() / WORD].fill(false);
        for (byte, &goal) in self.bytes[start..].iter_mut().zip(goal) {
            let noise: u8 = self.random.random();
            let rare = if self.random.random_ratio(1, 32) {
                noise
            } else {
                0
            };
            *byte = match tear {
                Some(Tear::Untouched) => *byte,
                Some(Tear::Early) => *byte ^ ((*byte ^ goal) & rare),
                Some(Tear::Random) => noise,
                Some(Tear::Late) => goal ^ ((*byte ^ goal) & rare),
                Some(Tear::Complete) | None => goal,
            };
        }
        tear.map_or(Ok(()), |_| Err(NorFlashErrorKind::Other))
    }
}

impl<const WORD: usize, const PAGE: usize> ErrorType for StrictFlash<WORD, PAGE> {
    type Error = NorFlashErrorKind;
}

impl<const WORD: usize, const PAGE: usize> ReadNorFlash for StrictFlash<WORD, PAGE> {
    const READ_SIZE: usize = WORD;

    fn read(&mut self, _: u32, _: &mut [u8]) -> Result<(), Self::Error> {
        panic!("a store reads in place")
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const WORD: usize, const PAGE: usize> NorFlash for StrictFlash<WORD, PAGE> {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = PAGE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        for page in (from as usize..to as usize).step_by(PAGE) {
            self.step(page, &[0xFF; PAGE])?;
            self.writable[page / WORD..][..PAGE / WORD].fill(true);
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).unwrap();
        let words = &self.writable[offset as usize / WORD..][..bytes.len() / WORD];
        assert!(!words.contains(&false), "{offset:#x} is not erased");
        self.step(offset as usize, bytes)
    }
}

impl<const WORD: usize, const PAGE: usize> MappedFlash for StrictFlash<WORD, PAGE> {
    fn mapped(&self) -> &[u8] {
        &self.bytes
    }
}
