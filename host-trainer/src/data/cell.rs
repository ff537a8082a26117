//! What the text of one cell means.

/// A decimal mark. The other mark groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// A cell, as far as its own text tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Missing,
    /// A number, perhaps infinite, with the decimal mark that its spelling proves.
    Number(f32, Option<Decimal>),
    /// Such as `1,234`: a fraction if this is the decimal mark, otherwise thousands.
    Ambiguous(Decimal),
    Word,
}

impl Cell {
    pub fn read(text: &str) -> Self {
        if is_missing(text) {
            return Self::Missing;
        }
        if let Some(mark) = ambiguous_mark(text) {
            return Self::Ambiguous(mark);
        }
        if let Ok(value) = text.parse() {
            return Self::Number(
                value,
                text.bytes()
                    .any(|byte| byte == b'.')
                    .then_some(Decimal::Point),
            );
        }
        if !text.ends_with(|c: char| c.is_ascii_digit()) {
            return Self::Word;
        }
        match (number(text, Decimal::Point), number(text, Decimal::Comma)) {
            (Some(value), Some(_)) => Self::Number(value, None),
            (Some(value), None) => Self::Number(value, Some(Decimal::Point)),
            (None, Some(value)) => Self::Number(value, Some(Decimal::Comma)),
            (None, None) => Self::Word,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(..) | Self::Ambiguous(_))
    }
}

#[inline]
pub(crate) fn is_missing(text: &str) -> bool {
    if text.as_bytes().last().is_some_and(u8::is_ascii_digit) {
        return false;
    }
    matches!(text, "" | "?" | "NA" | "<NA>" | "#N/A")
        || ["nan", "-nan", "+nan", "null", "n/a"]
            .iter()
            .any(|marker| text.eq_ignore_ascii_case(marker))
}

pub(super) fn split_sign(text: &str) -> (&str, &str) {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(digits) => ("-", digits),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

pub(super) fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The mark of a number that has one, with one to three digits before it and three after.
pub(super) fn ambiguous_mark(text: &str) -> Option<Decimal> {
    text.bytes()
        .nth_back(3)
        .filter(|mark| matches!(mark, b'.' | b','))?;
    let (_, digits) = split_sign(text);
    let at = digits.len().checked_sub(4).filter(|&at| at <= 3)?;
    let mark = match digits.as_bytes()[at] {
        b'.' => Decimal::Point,
        b',' => Decimal::Comma,
        _ => return None,
    };
    let fits = all_digits(&digits[..at]) && all_digits(&digits[at + 1..]);
    (fits && !digits.starts_with('0')).then_some(mark)
}

/// The value of `text` with this decimal mark. Thousands may be grouped by the other mark, a
/// space or an apostrophe.
pub(super) fn number<T: std::str::FromStr>(text: &str, decimal: Decimal) -> Option<T> {
    let (mark, other) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    if decimal == Decimal::Point
        && let Ok(value) = text.parse()
    {
        return Some(value);
    }
    let (sign, digits) = split_sign(text);
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let mut groups = whole.split([other, ' ', '\u{202f}', '\'', '\u{2019}']);
    let first = groups.next()?;
    let mut plain = format!("{sign}{first}");
    for group in groups {
        let leads = all_digits(first) && first.len() <= 3 && !first.starts_with('0');
        if !(leads && group.len() == 3 && all_digits(group)) {
            return None;
        }
        plain.push_str(group);
    }
    if whole.len() < digits.len() {
        plain.push('.');
        plain.push_str(fraction);
    }
    plain.parse().ok()
}
