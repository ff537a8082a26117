//! Finds the examples that belong together: those of one sitting, copies, and neighbours in time.

use super::dataset::Dataset;
use super::examples::{Examples, Origins};
use super::note::{FileNote, Note};
use super::{names::SITTING, order::Order};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};

/// A class is *mostly* in one group, or in one stretch of time, with more than this share of its
/// examples there. Holding that out whole would leave too little of the class to learn.
pub(crate) const MOSTLY: f64 = 0.75;
/// Two pictures of a class are copies if they differ by less than this share of what its pictures
/// usually do. Saving or resizing one again changes it less, and so does a camera's noise.
const COPY: f32 = 0.08;
/// The pairs of pictures from which the usual difference is taken.
const PAIRS: usize = 400;
/// The most pictures that each is compared with, the nearest in brightness first.
const MOST_COMPARED: usize = 2000;

impl Examples {
    /// Sets the groups and the order that every split then respects, and notes what was found.
    /// Groups that the user `named` say all there is to know.
    pub(super) fn tie(&mut self, named: bool) {
        if named {
            return;
        }
        let data = &mut self.dataset;
        let mut sets = Sets::new(data.row_count());
        let (mut in_sittings, mut what) = (data.groups.is_some(), "row");
        match &self.origins {
            Origins::Recordings(all) => {
                let copies = sets.join_equal(all.iter().map(|it| Some(&it.values)));
                self.notes.extend(Note::merged(
                    copies.iter().map(|&row| FileNote::Copy.on(&all[row].path)),
                ));
                data.groups = sets.groups();
                return;
            }
            Origins::Pictures(paths, _) => {
                what = "picture";
                in_sittings = paths.iter().all(|path| sitting(path).is_some());
                sets.join_equal(paths.iter().map(|path| sitting(path)));
                let mut copies = sets.join_equal(paths.iter().map(|path| original(path)));
                copies.extend(
                    near_copies(data)
                        .into_iter()
                        .filter(|&(a, b)| sets.join(a, b))
                        .map(|(a, b)| a.max(b)),
                );
                copies.sort_unstable();
                self.notes.extend(Note::merged(
                    copies.iter().map(|&row| FileNote::Copy.on(&paths[row])),
                ));
                data.groups = sets.groups();
            }
            Origins::Memory
            | Origins::Rows(_)
            | Origins::Tensors(_)
            | Origins::Windows(_)
            | Origins::Regions(..) => {}
        }
        let serial = super::serial::order(data);
        if in_sittings {
            let count = data
                .groups
                .iter()
                .flatten()
                .max()
                .map_or(data.row_count(), |&last| last as usize + 1);
            self.notes.push(Note::Sittings(count));
            let order = serial.unwrap_or_else(|| Order::of_rows(data.row_count()));
            data.order = Some(Order {
                is_serial: false,
                ..order
            });
        } else if let Some(order) = serial {
            self.notes.push(Note::Serial {
                what,
                gap: order.gap as usize - 1,
            });
            data.order = Some(order);
        } else {
            data.order = data
                .groups
                .as_ref()
                .map(|_| Order::of_rows(data.row_count()));
        }
        let lone = recorded_once(data);
        self.notes
            .extend((!lone.is_empty()).then_some(Note::RecordedOnce(lone)));
    }
}

/// The classes that were mostly recorded in one sitting, or in one stretch of a log that drifts.
fn recorded_once(data: &Dataset) -> Vec<String> {
    let (Some(labels), Some(order)) = (data.targets.classes(), &data.order) else {
        return Vec::new();
    };
    let units = match (&data.groups, order.is_serial) {
        (Some(groups), false) => groups.clone(),
        _ => runs(labels),
    };
    let mut sizes = vec![BTreeMap::<u32, usize>::new(); data.schema.classes.len()];
    for (&label, unit) in labels.iter().zip(units) {
        *sizes[usize::from(label)].entry(unit).or_default() += 1;
    }
    let is_lone = |sizes: &BTreeMap<u32, usize>| {
        let all: usize = sizes.values().sum();
        all > 1
            && sizes
                .values()
                .any(|&size| size as f64 > MOSTLY * all as f64)
    };
    // With one class there is nothing that the time could be mistaken for.
    let each = data
        .schema
        .classes
        .iter()
        .zip(&sizes)
        .filter(|_| sizes.len() > 1);
    Vec::from_iter(
        each.filter(|(_, sizes)| is_lone(sizes))
            .map(|(name, _)| name.clone()),
    )
}

/// For each of `labels`, the number of the unbroken run of one label that it is in.
pub(crate) fn runs(labels: &[u16]) -> Vec<u32> {
    let each = (0..).zip(labels.chunk_by(|a, b| a == b));
    each.flat_map(|(number, run)| std::iter::repeat_n(number, run.len()))
        .collect()
}

/// What all frames of one run of `capture` share: `class/sitting-0003`.
fn sitting(path: &Path) -> Option<PathBuf> {
    let (sitting, _) = path.file_name()?.to_str()?.rsplit_once('-')?;
    (sitting.strip_prefix(SITTING)?.starts_with('-')).then(|| path.with_file_name(sitting))
}

/// What Roboflow's augmented versions of one photo share: all before `.rf.` in their names.
fn original(path: &Path) -> Option<PathBuf> {
    let (name, _) = path.file_name()?.to_str()?.split_once(".rf.")?;
    Some(path.with_file_name(name))
}

/// The pairs of rows of one class that are all but the same.
fn near_copies(data: &Dataset) -> Vec<(usize, usize)> {
    let mut classes = BTreeMap::<u16, Vec<usize>>::new();
    for (row, class) in data
        .targets
        .strata(data.row_count())
        .into_iter()
        .enumerate()
    {
        classes.entry(class).or_default().push(row);
    }
    let width = data.schema.columns.len() as f32;
    let squares = |a: usize, b: usize| {
        data.row(a)
            .iter()
            .zip(data.row(b))
            .map(|(a, b)| (a - b) * (a - b))
    };
    let pairs = |rows: Vec<usize>| {
        // Two primes, so that the pairs are spread over all distances in the list.
        let pair = |at: usize| {
            (
                rows[at * 7919 % rows.len()],
                rows[(at * at * 104_729 + 1 + at / 2) % rows.len()],
            )
        };
        let mut usual = Vec::from_iter(
            (0..PAIRS)
                .map(pair)
                .map(|(a, b)| squares(a, b).sum::<f32>()),
        );
        usual.sort_unstable_by(f32::total_cmp);
        let limit = COPY * COPY * usual[PAIRS * 3 / 4];
        let mut by_level = Vec::from_iter(
            rows.iter()
                .map(|&row| (data.row(row).iter().sum::<f32>(), row)),
        );
        by_level.sort_by(|a, b| a.0.total_cmp(&b.0));
        let first_copy = |at: usize| {
            let (level, row) = by_level[at];
            // Pictures whose sums differ by more cannot be within the limit.
            let near = by_level[at + 1..].iter().take(MOST_COMPARED);
            let mut near = near.take_while(|other| (other.0 - level).powi(2) <= limit * width);
            let is_copy = |other: usize| {
                squares(row, other)
                    .try_fold(0.0, |sum, more| {
                        Some(sum + more).filter(|&sum| sum <= limit)
                    })
                    .is_some()
            };
            near.find(|other| is_copy(other.1))
                .map(|other| (row, other.1))
        };
        (0..rows.len())
            .into_par_iter()
            .filter_map(first_copy)
            .collect::<Vec<_>>()
    };
    classes.into_values().flat_map(pairs).collect()
}

/// Disjoint sets of rows, each known by its first.
struct Sets(Vec<usize>);

impl Sets {
    fn new(rows: usize) -> Self {
        Self((0..rows).collect())
    }

    fn first(&mut self, mut row: usize) -> usize {
        while self.0[row] != row {
            self.0[row] = self.0[self.0[row]];
            row = self.0[row];
        }
        row
    }

    /// Joins the sets of two rows, and returns whether they were apart.
    fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b)] = a.min(b);
        a != b
    }

    /// Joins the rows that have equal `keys`, and returns those that joined an earlier one.
    fn join_equal<K: Eq + Hash>(&mut self, keys: impl Iterator<Item = Option<K>>) -> Vec<usize> {
        let mut firsts = HashMap::new();
        let keyed = keys.enumerate().filter_map(|(row, key)| Some((row, key?)));
        let joined = keyed.filter_map(|(row, key)| {
            self.join(*firsts.entry(key).or_insert(row), row)
                .then_some(row)
        });
        joined.collect()
    }

    /// The number of each row's set, unless each row is alone.
    fn groups(mut self) -> Option<Vec<u32>> {
        let (mut groups, mut count) = (Vec::new(), 0);
        for row in 0..self.0.len() {
            let first = self.first(row);
            groups.push(if first == row { count } else { groups[first] });
            count += u32::from(first == row);
        }
        ((count as usize) < groups.len()).then_some(groups)
    }
}
