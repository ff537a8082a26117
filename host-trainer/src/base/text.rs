//! Users' text kept as text, and the small phrases that messages share.

use std::{borrow::Cow, path::Path};

/// `text` with control characters escaped, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `path`, as [`printable`] text.
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// `text` as a CSV cell that a spreadsheet will not run as a formula.
///
/// Numbers such as `-1` and lone signs such as `+` are common class names and are harmless.
pub fn spreadsheet_cell(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['=', '+', '-', '@']) && text.len() > 1;
    if formula && !text.parse::<f64>().is_ok_and(f64::is_finite) {
        format!("'{}", printable(text)).into()
    } else if text.contains(char::is_control) {
        printable(text).into()
    } else {
        text.into()
    }
}

/// "1 rule", "2 rules".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c", with `last` in the place of "and".
pub fn listed(items: impl IntoIterator<Item = String>, last: &str) -> String {
    match Vec::from_iter(items).as_slice() {
        [others @ .., item] if !others.is_empty() => format!("{} {last} {item}", others.join(", ")),
        items => items.concat(),
    }
}

/// Users' text for a message: in quotes, escaped, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of `names`, each [`quoted`].
pub fn first_few(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(|name| quoted(name)));
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `value` to so many significant `digits`.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
