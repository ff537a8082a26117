//! What a cell that is not a plain number looks like.

use crate::data::cell::Cell;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const DAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// The two parts of `ax:1.64` or `ax = 1.64`, as a board prints for a serial plotter. The value may
/// be a missing one, such as `nan`.
pub(super) fn named_number(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.split_once([':', '='])?;
    let (name, value) = (name.trim_end(), value.trim_start());
    // Teleplot's names start with `>`.
    let named = name.starts_with(|c: char| c.is_alphabetic() || c == '>');
    // In `Mon 10:30`, the colon is a clock's.
    let clock = name
        .rsplit_once(' ')
        .is_some_and(|(_, last)| last.parse::<u8>().is_ok());
    (named && !clock && Cell::read(value) != Cell::Word).then_some((name, value))
}

/// Whether `text` has a decimal fraction somewhere in it.
pub(super) fn holds_fraction(text: &str) -> bool {
    let fraction = |run: &[u8]| matches!(run, [b'0'..=b'9', b'.', b'0'..=b'9']);
    text.as_bytes().windows(3).any(fraction)
}

/// Whether `text` is a number: in hexadecimal, or perhaps with a name, a currency or a unit.
pub(super) fn is_quantity(text: &str) -> bool {
    if named_number(text).is_some() {
        return true;
    }
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).is_ok();
    }
    let bare = text
        .trim_start_matches(['$', '€', '£', '¥', '(', '[', '<', '>', '\'', ' '])
        .trim_end_matches(|c: char| !c.is_ascii_digit());
    let bare = bare.replacen(['$', '€', '£', '¥'], "", 1);
    Cell::read(&bare).is_number()
}

/// Whether `text` starts like a date, is one with a month's name, or holds a time of day.
pub(super) fn is_timestamp(text: &str) -> bool {
    let shape: String = text
        .chars()
        .map(|c| if c.is_ascii_digit() { '9' } else { c })
        .collect();
    let date = shape.split([' ', 'T']).next().unwrap_or("");
    let is_date = ['-', '/', '.'].into_iter().any(|mark| {
        matches!(
            date.split(mark).collect::<Vec<_>>()[..],
            ["9999", "9" | "99", "9" | "99"]
                | ["9" | "99", "9" | "99", "9999"]
                | ["99", "99", "99"]
        )
    });
    let is_short_date = matches!(date, "9/9/99" | "9/99/99" | "99/9/99");
    is_date
        || is_short_date
        || shape.starts_with("99999999T9999")
        || shape.contains("9:99")
        || is_worded_date(text)
}

/// Such as `1 Mar 2024`, `Friday, March 1st, 2024`, `01-MAR-24` or `March 2024`.
///
/// `3-May` is not one: it is what a spreadsheet makes of the category `3-5`.
fn is_worded_date(text: &str) -> bool {
    let text = text.to_lowercase();
    let runs = |part: fn(char) -> bool| text.split(move |c| !part(c)).filter(|run| !run.is_empty());
    let among = |names: &[&str], word: &str| {
        word.len() >= 3 && names.iter().any(|name| name.starts_with(word))
    };
    let is_filler =
        |word: &str| among(&DAYS, word) || ["st", "nd", "rd", "th", "of"].contains(&word);
    let words = Vec::from_iter(runs(char::is_alphabetic).filter(|word| !is_filler(word)));
    let digits = Vec::from_iter(runs(|c| c.is_ascii_digit()).map(str::len));
    matches!(words[..], [month] if among(&MONTHS, month))
        && matches!(digits[..], [4] | [1 | 2, 2 | 4] | [4, 1 | 2])
}
