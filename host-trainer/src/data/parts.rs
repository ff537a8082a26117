//! A data set's own parts: `train`, `valid` and `test`. They are never merged.

use super::examples::Examples;
use super::names::fold;
use super::note::Note;
use std::collections::BTreeSet;
use std::path::Path;

/// One of the parts that a data set comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Training,
    Validation,
    Test,
}

impl Part {
    /// The part that a folder or a cell is called after. COCO adds a year: `val2017`.
    pub fn named(name: &str) -> Option<Self> {
        match fold(name).trim_end_matches(|c: char| c.is_ascii_digit()) {
            "train" | "training" => Some(Self::Training),
            "val" | "valid" | "validation" | "dev" => Some(Self::Validation),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }

    /// The part that some folder of `path` is called after, and that folder's name.
    fn of(path: &Path) -> Option<(Self, String)> {
        let mut names = path.parent()?.iter().filter_map(|name| name.to_str());
        names.find_map(|name| Some((Self::named(name)?, name.into())))
    }

    /// Keeps those of `items` that are in this part, or else in the nearest to it, if their `path`s
    /// are in several. Those that are in none are for training.
    pub fn keep<T>(self, items: &mut Vec<T>, path: impl Fn(&T) -> &Path) -> Option<Note> {
        let found = BTreeSet::from_iter(items.iter().filter_map(|item| Self::of(path(item))));
        let parts = found.iter().map(|(part, _)| *part);
        let kept = parts.min_by_key(|&part| (part as u8).abs_diff(self as u8))?;
        let (own, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.0 == kept);
        if others.is_empty() {
            return None;
        }
        items.retain(|item| Self::of(path(item)).map_or(self == Self::Training, |it| it.0 == kept));
        let [own, others] =
            [own, others].map(|some| Vec::from_iter(some.into_iter().map(|it| it.1)));
        Some(Note::OnePart { own, others })
    }
}

impl Examples {
    /// Where a column of a table says which part each row is in: the rows to train on, without that column.
    pub(super) fn training_part(self) -> Self {
        let parts = |names: &Vec<String>| {
            let parts: Vec<_> = names
                .iter()
                .map(|name| Part::named(name))
                .collect::<Option<_>>()?;
            (parts.contains(&Part::Training) && parts.len() > 1).then_some(parts)
        };
        let mut columns = self.dataset.schema.columns.iter().enumerate();
        let Some((at, parts)) =
            columns.find_map(|(at, it)| Some((at, parts(it.categories.as_ref()?)?)))
        else {
            return self;
        };
        let is_training = |cell: f32| cell.is_nan() || parts[cell as usize] == Part::Training;
        let rows =
            (0..self.dataset.row_count()).filter(|&row| is_training(self.dataset.row(row)[at]));
        let mut some = self.select(&Vec::from_iter(rows));
        some.dataset = some.dataset.without(at);
        let names = self.dataset.schema.columns[at]
            .categories
            .clone()
            .unwrap_or_default();
        let (own, others) = names
            .into_iter()
            .partition(|name| Part::named(name) == Some(Part::Training));
        some.notes = [self.notes, vec![Note::OnePart { own, others }]].concat();
        some
    }
}
