//! The user's marks of a missing value.

use super::shape::named_number;
use crate::data::cell::Cell;

/// The markers that the user gave, each with its value if it is a number.
pub(super) struct Markers(Vec<(String, Option<f64>)>);

impl Markers {
    /// A comma separates markers, unless it is part of a number.
    pub fn new(given: &[String]) -> Self {
        let parts = given.iter().flat_map(|text| {
            let whole = Cell::read(text.trim()).is_number();
            text.split(move |c| c == ',' && !whole).map(str::trim)
        });
        Self(parts.map(|text| (text.into(), value(text))).collect())
    }

    /// Each marker's text.
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(text, _)| text)
    }

    /// The markers that are numbers, as a device is given them.
    pub fn numbers(&self) -> impl Iterator<Item = f32> {
        let values = self.0.iter().filter_map(|(_, value)| *value);
        values
            .map(|value| value as f32)
            .filter(|value| value.is_finite())
    }

    /// The place in [`all`](Self::all) of the marker that `text` is. `-999.00` is `-999`.
    #[inline]
    pub fn find(&self, text: &str) -> Option<usize> {
        if self.0.is_empty() {
            None
        } else {
            self.search(text)
        }
    }

    fn search(&self, text: &str) -> Option<usize> {
        let number = value(named_number(text).map_or(text, |(_, number)| number));
        (self.0.iter()).position(|(marker, marks)| {
            marker.eq_ignore_ascii_case(text) || (number.is_some() && number == *marks)
        })
    }

    /// `text`, or nothing if it is a marker.
    #[inline]
    pub fn blanked<'a>(&self, text: &'a str) -> &'a str {
        if self.find(text).is_some() { "" } else { text }
    }
}

/// An `f32` would take the neighbours of 4294967295 for it.
fn value(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| match Cell::read(text) {
        Cell::Number(value, _) => value.to_string().parse().ok(),
        Cell::Ambiguous(_) => text.replace(',', ".").parse().ok(),
        _ => None,
    })
}
