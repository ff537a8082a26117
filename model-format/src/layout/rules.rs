//! Rules, in which every test is `operand >= bound`.
//!
//! A numeric column fills two operands, `code` and `254 - code`, for lower and upper bounds. A
//! nominal column of `k` categories fills `k`, operand `j` with `(code - j) mod k`, so that one
//! test rules out any run of categories. A missing value puts 255 in all its operands, and passes.
//!
//! ```text
//! group: | operand: index | length: u16 | rules, `length` bytes |
//! rule:  | bound | weight | class: index | count: index | test * count |
//! test:  | operand: index | bound |
//! ```
//!
//! The rules of a group share the operand of their first test and come by rising bound, so the
//! first of them to fail that test ends the group. An index is one byte, or two if [`is_wide`].

use crate::error::{Error, Part};

/// What failing a test adds to a rule's distance, beside the amount by which it fails.
pub const FAILED_TEST: u32 = 16;

/// Whether an index takes two bytes.
#[inline]
pub fn is_wide(operands: usize, classes: usize) -> bool {
    operands > 256 || classes > 256
}

/// Splits an index off the front of `bytes`.
#[inline(always)]
pub fn index(bytes: &[u8], wide: bool) -> Option<(usize, &[u8])> {
    if wide {
        bytes
            .split_first_chunk()
            .map(|(&index, rest)| (u16::from_le_bytes(index).into(), rest))
    } else {
        bytes
            .split_first()
            .map(|(&index, rest)| (index.into(), rest))
    }
}

/// Splits a group off the front of `bytes`: its operand, its rules, and what follows.
#[inline(always)]
pub fn group(bytes: &[u8], wide: bool) -> Option<(usize, &[u8], &[u8])> {
    let (operand, rest) = index(bytes, wide)?;
    let (length, rest) = index(rest, true)?;
    let (rules, rest) = rest.split_at_checked(length)?;
    Some((operand, rules, rest))
}

/// The test `operands[operand] >= bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Test {
    /// The operand that it reads.
    pub operand: usize,
    /// The least value that passes.
    pub bound: u8,
}

/// One rule: it votes `weight` for `class` if all its tests pass.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'a> {
    /// The class that it votes for.
    pub class: usize,
    /// The size of its vote.
    pub weight: u8,
    /// The test that places it in its group.
    pub first: Test,
    others: &'a [u8],
    wide: bool,
}

impl<'a> Rule<'a> {
    /// Splits a rule off the front of the rules of the group on `operand`.
    #[inline(always)]
    pub fn split(bytes: &'a [u8], operand: usize, wide: bool) -> Option<(Self, &'a [u8])> {
        let (&[bound, weight], rest) = bytes.split_first_chunk()?;
        let (class, rest) = index(rest, wide)?;
        let (count, rest) = index(rest, wide)?;
        let (others, rest) = rest.split_at_checked(count * (2 + usize::from(wide)))?;
        Some((
            Self {
                class,
                weight,
                first: Test { operand, bound },
                others,
                wide,
            },
            rest,
        ))
    }

    /// The tests after the first.
    #[inline(always)]
    pub fn others(&self) -> impl Iterator<Item = Test> + use<'a> {
        let (mut rest, wide) = (self.others, self.wide);
        core::iter::from_fn(move || {
            let (operand, after) = index(rest, wide)?;
            let (&bound, after) = after.split_first()?;
            rest = after;
            Some(Test { operand, bound })
        })
    }

    /// All its tests.
    pub fn tests(&self) -> impl Iterator<Item = Test> + use<'a> {
        core::iter::once(self.first).chain(self.others())
    }

    /// Where it lies in `rules`, the bytes that it came from. No two rules share a position.
    pub fn position(&self, rules: &[u8]) -> usize {
        self.others
            .as_ptr()
            .addr()
            .wrapping_sub(rules.as_ptr().addr())
    }
}

/// An iterator over all rules of a vote, in stored order.
#[derive(Clone, Debug)]
pub struct Rules<'a> {
    groups: &'a [u8],
    group: &'a [u8],
    operand: usize,
    wide: bool,
}

impl<'a> Rules<'a> {
    /// The rules in `bytes`.
    pub fn new(bytes: &'a [u8], wide: bool) -> Self {
        Self {
            groups: bytes,
            group: &[],
            operand: 0,
            wide,
        }
    }

    pub(crate) fn check(mut self, operands: usize, classes: usize) -> Result<(), Error> {
        let mut floor = 0;
        while let Some(rule) = self.next() {
            Part::Rules.require(
                rule.class < classes
                    && rule.first.bound >= floor
                    && rule.first.operand < operands
                    && rule.others().all(|test| test.operand < operands),
            )?;
            floor = if self.group.is_empty() {
                0
            } else {
                rule.first.bound
            };
        }
        Part::Rules.require(self.groups.is_empty() && self.group.is_empty())
    }
}

impl<'a> Iterator for Rules<'a> {
    type Item = Rule<'a>;

    fn next(&mut self) -> Option<Rule<'a>> {
        if self.group.is_empty() {
            (self.operand, self.group, self.groups) =
                group(self.groups, self.wide).filter(|(_, rules, _)| !rules.is_empty())?;
        }
        let rule;
        (rule, self.group) = Rule::split(self.group, self.operand, self.wide)?;
        Some(rule)
    }
}
