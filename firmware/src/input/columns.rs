//! Raw readings to codes, and codes to what networks and rules read. No float arithmetic.

use super::codes::Codes;
use crate::error::Error;
use tinyvote_format::layout::front_end::Row;

use tinyvote_format::Reading;
use tinyvote_format::layout::columns::{
    Column, INFINITE, Knot, MISSING, MISSING_FEATURE, knot, rank,
};

/// Encodes a reading for each column of `row`.
pub fn encode(
    row: &Row<'_>,
    readings: &mut dyn Iterator<Item = Reading>,
    codes: &mut Codes<'_>,
) -> Result<(), Error> {
    let (for_networks, for_rules) = (!codes.features.is_empty(), !codes.slots.is_empty());
    let mut next_features: &mut [i8] = bytemuck::cast_slice_mut(codes.features);
    let mut next_slots = &mut *codes.slots;
    let mut count = 0;
    for (column, reading) in row.columns.zip(&mut *readings) {
        let code = code(&column, reading).ok_or(Error::WrongKind { column: count })?;
        match next_features.split_off_mut(..column.features()) {
            Some(to) => features(&column, code, to),
            None => debug_assert!(!for_networks),
        }
        match next_slots.split_off_mut(..column.slots()) {
            Some(to) => slots(&column, code, to),
            None => debug_assert!(!for_rules),
        }
        count += 1;
    }
    // Counting all of an endless iterator would never return.
    count += readings.take((u16::MAX - count).into()).count() as u16;
    if count != row.count {
        return Err(Error::Readings {
            have: count,
            need: row.count,
        });
    }
    Ok(())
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

/// Follows the broken line through `knots`, rounding to nearest; it is level past either end.
fn number(knots: &[Knot], bits: u32) -> u8 {
    let value = rank(bits);
    if value.unsigned_abs() > INFINITE {
        return MISSING;
    }
    let above = knots.partition_point(|k| rank(knot(k).0) <= value);
    match (
        knots.get(above.wrapping_sub(1)).map(knot),
        knots.get(above).map(knot),
    ) {
        (Some((low, from)), Some((high, to))) => {
            let scale = exponent(low).max(exponent(high));
            let [low, high, value] = [low, high, bits].map(|bits| fixed(bits, scale));
            // Spans reach 2^25; two bits less leaves room to multiply by 254.
            let coarse = if high - low >= 1 << 23 { 2 } else { 0 };
            let (span, part) = (
                (high - low) as u32 >> coarse,
                (value - low) as u32 >> coarse,
            );
            from + ((part * u32::from(to - from) + span / 2) / span.max(1)) as u8
        }
        (Some((_, code)), None) | (None, Some((_, code))) => code,
        (None, None) => MISSING,
    }
}

fn exponent(bits: u32) -> u32 {
    (bits >> 23 & 0xFF).max(1)
}

/// The significand of an `f32` whose exponent is at most `scale`, shifted to that exponent
/// and cut towards zero.
fn fixed(bits: u32, scale: u32) -> i32 {
    let significand = (bits & 0x7FFF_FFFF) - ((exponent(bits) - 1) << 23);
    let magnitude = (significand >> (scale - exponent(bits)).min(31)) as i32;
    if bits >> 31 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

/// Fills the column's network inputs, `column.features()` bytes, from its code.
#[inline]
pub fn features(column: &Column<'_>, code: u8, features: &mut [i8]) {
    debug_assert!(features.len() == column.features());
    let (values, flag) = features.split_at_mut(column.value_features().min(features.len()));
    match values {
        [value] if code == MISSING => *value = 0,
        [value] if column.categories() == 0 => *value = code.wrapping_sub(127) as i8,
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

/// Fills the column's slots, `column.slots()` bytes, from its code.
#[inline]
pub fn slots(column: &Column<'_>, code: u8, slots: &mut [u8]) {
    debug_assert!(slots.len() == column.slots());
    match (column.categories(), slots) {
        (_, slots) if code == MISSING => slots.iter_mut().for_each(|slot| *slot = MISSING),
        (0, [rising, falling]) => (*rising, *falling) = (code, 254 - code),
        (count, slots) => {
            let mut value = code;
            for slot in slots {
                *slot = value;
                value = value
                    .checked_sub(1)
                    .unwrap_or((count as u8).wrapping_sub(1));
            }
        }
    }
}
