//! The user's marks of a missing value, and the usual ones that a user may have forgotten.

use super::shape::named_number;
use crate::data::cell::Cell;

/// What loggers and data sets write for a missing reading. A DS18B20 thermometer gives -127.
const USUAL: [f32; 12] = [
    -127.0, -999.0, -999.9, -999.25, -9999.0, -99999.0, -32768.0, 999.9, 9999.0, 9999.9, 99999.0,
    65535.0,
];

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

/// Watches a column's numbers for a usual marker that lies far from the rest.
#[derive(Default)]
pub(super) struct Outlier {
    marker: Option<f32>,
    others: Option<(f32, f32)>,
}

impl Outlier {
    #[inline]
    pub fn add(&mut self, value: f32) {
        let (low, high) = self.others.unwrap_or((f32::INFINITY, f32::NEG_INFINITY));
        if (low..=high).contains(&value) {
            return;
        }
        if USUAL.contains(&value) {
            self.marker = Some(value);
        } else {
            self.others = Some((low.min(value), high.max(value)));
        }
    }

    /// The marker, if there is one.
    pub fn found(&self) -> Option<f32> {
        let (marker, (low, high)) = self.marker.zip(self.others)?;
        let gap = (low - marker).max(marker - high);
        (gap > 2.0 * (high - low) && gap > marker.abs() / 2.0).then_some(marker)
    }
}
