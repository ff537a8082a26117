//! The one spelling of a column's, category's or class's name, and which names match.

use super::cell::{Decimal, all_digits, ambiguous_mark, is_missing, split_sign};
use std::{borrow::Cow, collections::HashMap};
use unicode_normalization::UnicodeNormalization;

/// The column in which `capture` numbers its sittings, and the start of its frames' names.
pub(crate) const SITTING: &str = "sitting";
/// The table that `capture` keeps in a folder, and its label's column.
pub(crate) const CAPTURED: (&str, &str) = ("readings.csv", "label");

/// Up to this many names are searched more quickly than one is hashed.
pub(super) const FEW_TO_HASH: usize = 8;

/// Trimmed, and with one spelling for what looks the same: accents composed, no-break spaces plain.
#[inline]
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    if text.is_ascii() {
        return text.into();
    }
    let plain = |c| if c == '\u{a0}' { ' ' } else { c };
    text.nfc().map(plain).collect::<String>().into()
}

/// Without spaces at either end, the invisible ones from web pages and joined files included.
#[inline]
pub(super) fn trim(text: &str) -> &str {
    let shows = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
    if shows(text.as_bytes().first()) && shows(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}

/// `true` or `false` in any letter case, as a spreadsheet saves it.
pub(super) fn truth(text: &str) -> Option<&'static str> {
    let mut both = ["TRUE", "FALSE"].into_iter();
    both.find(|truth| truth.eq_ignore_ascii_case(text))
}

/// The one spelling of a category or class: `1.0` is `1`, `0,5` is `0.5` and `True` is `TRUE`.
///
/// Other numbers stay as they are, since `007` and `1.10` are often codes.
pub(super) fn category(text: &str) -> Cow<'_, str> {
    if let Some(truth) = truth(text) {
        return truth.into();
    }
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

/// `name` without regard to letter case or width, a final full stop, the `# ` that NumPy puts
/// before a header, or the kind of gap between words.
pub(super) fn fold(name: &str) -> String {
    let name: String = name
        .trim_start_matches("# ")
        .trim_end_matches('.')
        .nfkc()
        .collect();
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

/// The first two of `names` that [`fold`] alike.
pub(super) fn twins(names: &[String]) -> Option<[String; 2]> {
    let mut folded = HashMap::new();
    let twin =
        |name| Some([folded.insert(fold(String::as_str(name)), name)?, name].map(String::clone));
    names.iter().find_map(twin)
}

/// As [`twins`], but for letters and symbols such as Co and CO, which differ by their case.
pub(super) fn twin_words(names: &[String]) -> Option<[String; 2]> {
    twins(&Vec::from_iter(
        names
            .iter()
            .filter(|name| name.chars().count() > 2)
            .cloned(),
    ))
}

/// The index meant by a number from 1 to `count`.
pub(super) fn position(text: &str, count: usize) -> Option<usize> {
    let index = text.parse::<usize>().ok()?.checked_sub(1)?;
    (index < count).then_some(index)
}

/// Categories or classes, for looking up.
pub(crate) struct Names<'a> {
    pub all: &'a [String],
    exact: HashMap<&'a str, usize>,
    /// By [`Self::loose_key`]; `None` where two share a key.
    loose: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(all: &'a [String]) -> Self {
        let mut loose = HashMap::new();
        for (index, name) in all.iter().enumerate() {
            let entry = loose.entry(Self::loose_key(name));
            entry
                .and_modify(|shared| *shared = None)
                .or_insert(Some(index));
        }
        let exact = all.iter().map(String::as_str).zip(0..).collect();
        Self { all, exact, loose }
    }

    /// Spreadsheets turn `true` into `TRUE` and `01` into `1`.
    fn loose_key(text: &str) -> String {
        match category(text).parse::<f64>() {
            // Longer codes would be rounded into each other.
            Ok(value) if value.abs() < 1e15 => value.to_string(),
            _ => fold(text),
        }
    }

    /// An exact match comes first, so a declared `NA` is a category and not a missing value.
    pub fn find(&self, text: &str) -> Option<usize> {
        let exact = |text: &str| match self.all.len() <= FEW_TO_HASH {
            true => self.all.iter().rposition(|name| name == text),
            false => self.exact.get(text).copied(),
        };
        match exact(text).or_else(|| exact(&category(text))) {
            None if !is_missing(text) => *self.loose.get(&Self::loose_key(text))?,
            found => found,
        }
    }
}
