//! Raw readings to codes, and codes to what networks and rules read. No float arithmetic.

use super::codes::Codes;
use crate::error::Error;
use crate::math::kernel::{self, Unfilled};
use crate::math::line::{Line, number, numeric};
use crate::math::pixels::signed;
use core::hint::black_box;
use tinyvote_format::Reading;
use tinyvote_format::layout::columns::{Column, INFINITE, MISSING, MISSING_FEATURE};
use tinyvote_format::layout::front_end::Row;
use tinyvote_format::proved::{Proved, broken};

/// Readings are gathered this many at a time, so that one copy of the kernels serves any iterator.
const BATCH: usize = 32;

// A reading as a word is an `f32`. The other kinds hide among the NaNs.
const CATEGORY: u32 = 0xFFFF_0000;
const NO_READING: u32 = CATEGORY - 1;

/// A reading as a word.
#[inline(always)]
pub fn word(reading: Reading) -> u32 {
    match reading {
        Reading::Number(value) if value.to_bits() << 1 <= INFINITE << 1 => value.to_bits(),
        // The barrier keeps this rare case behind a branch.
        Reading::Number(_) => black_box(f32::NAN.to_bits()),
        Reading::Category(index) => CATEGORY | u32::from(index),
        _ => NO_READING,
    }
}

/// The inverse of [`word`].
pub fn reading(word: u32, _: &Column<'_>) -> Reading {
    match word {
        CATEGORY.. => Reading::Category(word as u16),
        NO_READING => Reading::Missing,
        _ => Reading::Number(f32::from_bits(word)),
    }
}

/// A whole number as a word: the nearest `f32`.
#[inline(always)]
pub fn whole(value: i32) -> u32 {
    (value as f32).to_bits()
}

/// An `f32` as a reading of `column`. That of a nominal column is its category.
pub fn float(bits: u32, column: &Column<'_>) -> Reading {
    let value = f32::from_bits(bits);
    match column.categories() {
        0 => Reading::Number(value),
        _ if f32::from(value as u16) == value => Reading::Category(value as u16),
        _ => Reading::Missing,
    }
}

/// What a word stands for in a column, where a kernel has not taken it as a number.
pub type Meaning = fn(u32, &Column<'_>) -> Reading;

/// A row that is being encoded.
pub struct Filler<'r> {
    rest: Unfilled<'r>,
    /// The one line of all the columns, if they are alike and feed networks.
    line: Option<Line>,
    done: usize,
    count: u16,
}

impl<'r> Filler<'r> {
    /// Starts on `row`, whose codes go to `codes`.
    #[inline(always)]
    pub fn new(row: &Row<'r>, codes: &'r mut Codes<'_>) -> Self {
        let line = |column: Column<'_>| column.knots.first_chunk().map(|[a, b]| Line::new(a, b));
        Self {
            line: match row.alike && !codes.features.is_empty() {
                true => { row.columns }.next().and_then(line),
                false => None,
            },
            rest: Unfilled {
                columns: row.columns,
                features: bytemuck::cast_slice_mut(codes.features),
                operands: codes.operands,
            },
            done: 0,
            count: row.count,
        }
    }

    /// Encodes a word for each column, from anywhere.
    #[inline(always)]
    pub fn gathered(
        &mut self,
        words: impl Iterator<Item = u32>,
        meaning: Meaning,
    ) -> Result<(), Error> {
        self.in_batches(words, |row, words| row.words(words, meaning))
    }

    /// Encodes an `f32` for each column.
    #[inline(always)]
    pub fn floats(&mut self, values: &[f32]) -> Result<(), Error> {
        self.all_words(bytemuck::cast_slice(values), float)
    }

    /// Encodes a word for each column, where they lie.
    #[inline(always)]
    pub fn all_words(&mut self, words: &[u32], meaning: Meaning) -> Result<(), Error> {
        self.words(words.get(..self.count.into()).unwrap_or(words), meaning)?;
        self.expect(words.len())
    }

    /// Fails unless the row has `have` columns.
    #[inline(always)]
    fn expect(&self, have: usize) -> Result<(), Error> {
        let (have, need) = (have.min(u16::MAX.into()) as u16, self.count);
        (have == need)
            .then_some(())
            .ok_or(Error::Readings { have, need })
    }

    /// Encodes a whole number for each column. That of a nominal column is its category.
    #[inline(always)]
    pub fn integers(&mut self, values: impl Iterator<Item = i32>) -> Result<(), Error> {
        self.in_batches(values.map(|value| value as u32), Self::whole_numbers)
    }

    #[inline(always)]
    fn in_batches(
        &mut self,
        mut items: impl Iterator<Item = u32>,
        encode: impl Fn(&mut Self, &mut [u32]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut batch = [0; BATCH];
        let (need, mut have) = (self.count, 0);
        // Counting all of an endless iterator would never return.
        while have < usize::from(u16::MAX) {
            let mut count = 0;
            while count < BATCH
                && let Some(item) = items.next()
            {
                batch[count] = item;
                count += 1;
            }
            let wanted = count.min(usize::from(need).saturating_sub(have));
            encode(self, batch.get_mut(..wanted).proved())?;
            have += count;
            if count < BATCH {
                break;
            }
        }
        self.expect(have)
    }

    /// Encodes the next columns from words: runs by the kernels, and the rest singly.
    #[inline(never)]
    fn words(&mut self, mut words: &[u32], meaning: Meaning) -> Result<(), Error> {
        loop {
            let done = match &self.line {
                Some(line) => {
                    let done = kernel::along(line, words, self.rest.features);
                    self.passed_along(done)
                }
                None if self.rest.columns.next_is_plain() => kernel::numbers(&mut self.rest, words),
                None => 0,
            };
            self.done += done;
            let Some([word, rest @ ..]) = words.get(done..) else {
                return Ok(());
            };
            self.one(*word, meaning)?;
            words = rest;
        }
    }

    /// The same from the bits of whole numbers.
    #[inline(never)]
    fn whole_numbers(&mut self, mut words: &mut [u32]) -> Result<(), Error> {
        if let Some(line) = &self.line {
            let whole = |line: &Line, word| line.whole(word as i32);
            let done = line.each(words, self.rest.features, whole);
            self.done += self.passed_along(done);
            words = words.get_mut(done..).proved();
        }
        for word in &mut *words {
            *word = whole(*word as i32);
        }
        self.words(words, float)
    }

    /// Moves past `count` columns on the shared line, whose features are set. Returns `count`.
    #[inline(always)]
    fn passed_along(&mut self, count: usize) -> usize {
        let rest = &mut self.rest;
        operands_of(rest.features.get(..count).proved(), rest.operands);
        rest.columns.skip_lines(count);
        rest.advance(count, 2 * count);
        count
    }

    /// Encodes the next column, whatever its kind.
    #[inline(never)]
    fn one(&mut self, word: u32, meaning: Meaning) -> Result<(), Error> {
        let (rest, wrong) = (
            &mut self.rest,
            Error::WrongKind {
                column: self.done as u16,
            },
        );
        let column = rest.columns.next().or_else(broken).ok_or(wrong)?;
        let code = code(&column, meaning(word, &column)).ok_or(wrong)?;
        match rest.features.get_mut(..column.features()) {
            Some(to) => features(&column, code, to),
            None => debug_assert!(rest.features.is_empty()),
        }
        match rest.operands.get_mut(..column.operands()) {
            Some(to) => operands(&column, code, to),
            None => debug_assert!(rest.operands.is_empty()),
        }
        rest.advance(column.features(), column.operands());
        self.done += 1;
        Ok(())
    }
}

/// Encodes a byte for each column of `row`, four at a time, if they share a line that spans the
/// bytes. That seals `codes` too.
#[inline(always)]
pub fn bytes(row: &Row<'_>, bytes: &[u8], codes: &mut Codes<'_>) -> Option<()> {
    // Its knots are at 0.0 with the code 0, and at 255.0 with 254.
    let [_, _, 0, 0, 0, 0, 0, 0, 0, 0x7F, 0x43, 254, ..] = row.columns.0 else {
        return None;
    };
    (row.alike && bytes.len() == usize::from(row.count)).then_some(())?;
    let (fours, rest) = bytes.as_chunks();
    let (whole, last) = codes.features.split_at_mut_checked(fours.len())?;
    if !rest.is_empty() {
        let mut four = [0x80; 4];
        four.iter_mut().zip(rest).for_each(|(to, &byte)| *to = byte);
        *last.first_mut()? = signed(u32::from_ne_bytes(four));
    }
    codes.sum = kernel::sign_and_sum(fours, whole);
    if !last.is_empty() {
        codes.sum += kernel::sum(last);
    }
    let features = bytemuck::cast_slice(codes.features).get(..bytes.len());
    operands_of(features.proved(), codes.operands);
    Some(())
}

/// Sets the `operands`, if there are any, of numeric columns that have these `features`.
#[inline(always)]
fn operands_of(features: &[i8], operands: &mut [u8]) {
    for (pair, &feature) in operands.as_chunks_mut().0.iter_mut().zip(features) {
        *pair = [
            127u8.wrapping_add_signed(feature),
            (127 - i32::from(feature)) as u8,
        ];
    }
}

/// The code of `reading`, or `None` if it is of the wrong kind for `column`.
#[inline]
pub fn code(column: &Column<'_>, reading: Reading) -> Option<u8> {
    match (reading, column.categories()) {
        (Reading::Missing, _) => Some(MISSING),
        (Reading::Number(value), 0) => Some(number(column.knots, value.to_bits())),
        (Reading::Category(index), count @ 1..) => Some(if usize::from(index) < count {
            index as u8
        } else {
            MISSING
        }),
        _ => None,
    }
}

/// Fills the column's network inputs, `column.features()` bytes, from its code.
#[inline]
pub fn features(column: &Column<'_>, code: u8, features: &mut [i8]) {
    debug_assert!(features.len() == column.features());
    let (values, flag) = features.split_at_mut(column.value_features().min(features.len()));
    match values {
        [value] if code == MISSING => *value = 0,
        [value] if column.categories() == 0 => *value = numeric(code).0,
        [value] => *value = if code == 0 { -64 } else { 64 },
        _ => {
            for (category, value) in values.iter_mut().enumerate() {
                *value = if category == usize::from(code) {
                    127
                } else {
                    0
                };
            }
        }
    }
    if let (Some(flag), true) = (flag.first_mut(), column.flags & MISSING_FEATURE != 0) {
        *flag = if code == MISSING { 127 } else { 0 };
    }
}

/// Fills the column's operands, `column.operands()` bytes, from its code.
#[inline]
pub fn operands(column: &Column<'_>, code: u8, operands: &mut [u8]) {
    debug_assert!(operands.len() == column.operands());
    match (column.categories(), operands) {
        (_, operands) if code == MISSING => {
            operands.iter_mut().for_each(|operand| *operand = MISSING)
        }
        (0, [rising, falling]) => [*rising, *falling] = numeric(code).1,
        (count, operands) => {
            let mut value = code;
            for operand in operands {
                *operand = value;
                value = value
                    .checked_sub(1)
                    .unwrap_or((count as u8).wrapping_sub(1));
            }
        }
    }
}
