//! What the text of one cell means, and how messages show it.

use super::Decimal;
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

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
            return Self::Number(value, text.contains('.').then_some(Decimal::Point));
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

pub(super) fn is_missing(text: &str) -> bool {
    matches!(text, "" | "?" | "NA" | "<NA>" | "#N/A")
        || ["nan", "-nan", "+nan", "null", "n/a"]
            .iter()
            .any(|marker| text.eq_ignore_ascii_case(marker))
}

fn split_sign(text: &str) -> (&str, &str) {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(digits) => ("-", digits),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The mark of a number that has one, with one to three digits before it and three after.
fn ambiguous_mark(text: &str) -> Option<Decimal> {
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
pub(super) fn number(text: &str, decimal: Decimal) -> Option<f32> {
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

/// `value` spelt so that it cannot be taken for thousands.
pub(super) fn spell(value: f64) -> String {
    let mut text = value.to_string();
    if ambiguous_mark(&text).is_some() {
        text.push('0');
    }
    text
}

/// The one spelling of a category or class: `1.0` is `1`, and `0,5` is `0.5`.
///
/// Other numbers stay as they are, since `007` and `1.10` are often codes.
pub(super) fn category(text: &str) -> Cow<'_, str> {
    let Some((whole, fraction)) = text.split_once(['.', ',']) else {
        return text.into();
    };
    let plain = all_digits(split_sign(whole).1) && all_digits(fraction);
    if !plain || ambiguous_mark(text) == Some(Decimal::Comma) {
        text.into()
    } else if fraction.bytes().all(|digit| digit == b'0') {
        whole.into()
    } else if text.contains(',') {
        format!("{whole}.{fraction}").into()
    } else {
        text.into()
    }
}

/// Sorts numbers by value, and words after them.
pub(super) fn sort_categories(names: &mut [String]) {
    let value = |name: &str| name.parse().ok().filter(|v: &f64| v.is_finite());
    names.sort_by(|a, b| {
        let [x, y] = [a, b].map(|name| value(name).unwrap_or(f64::INFINITY));
        x.total_cmp(&y).then_with(|| a.cmp(b))
    });
}

/// `name` without regard to letter case or width, a final full stop, or the kind of gap between words.
pub(super) fn fold(name: &str) -> String {
    let name: String = name.trim_end_matches('.').nfkc().collect();
    let words = name.split(|c: char| c.is_whitespace() || c == '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// The first of `names` that is `wanted`, or else the only one that [`fold`]s like it. `folded`
/// holds the names folded.
pub(super) fn find_name(names: &[String], folded: &[String], wanted: &str) -> Option<usize> {
    names.iter().position(|name| name == wanted).or_else(|| {
        let wanted = fold(wanted);
        let mut found = (0..folded.len()).filter(|&index| folded[index] == wanted);
        found.next().filter(|_| found.next().is_none())
    })
}

/// The index meant by a number from 1 to `count`.
pub(super) fn position(text: &str, count: usize) -> Option<usize> {
    let index = text.parse::<usize>().ok()?.checked_sub(1)?;
    (index < count).then_some(index)
}

/// Users' text for a message: in quotes, escaped, and cut short if it is long.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of `names`, for a message.
pub(super) fn list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names
        .iter()
        .take(SHOWN)
        .map(|n| quoted(n.as_ref()))
        .collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
