//! Labelled rows in memory: what readers make and learners take.

use super::order::Order;
use super::targets::{LabelKind, Targets, pick};
use crate::base::error::TrainFault;
use serde::{Deserialize, Serialize};
use tinyvote_format::{Body, Model, Reading, Task, limits};

/// Tells one set of training data from another.
pub static HASH: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::CRC_64_XZ);

/// The inputs and classes of a model, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// The input columns.
    pub columns: Vec<Column>,
    /// The name of the label column.
    pub label: String,
    /// The class names; none for a number.
    pub classes: Vec<String>,
    /// What the label holds.
    #[serde(skip)]
    pub kind: LabelKind,
    /// Whether the last class stands for every label that is none of the others.
    #[serde(skip)]
    pub catch_all: bool,
    /// The class that means that nothing is happening, if the model's trigger names one.
    #[serde(skip)]
    pub idle: Option<u16>,
}

impl Schema {
    /// A schema with these inputs, and these `classes` in a column called `label`.
    pub fn new(columns: Vec<Column>, label: impl Into<String>, classes: Vec<String>) -> Self {
        Self {
            columns,
            label: label.into(),
            classes,
            kind: LabelKind::Classes,
            catch_all: false,
            idle: None,
        }
    }

    /// The inputs and classes of `model`.
    pub fn of(model: &Model<'_>) -> Self {
        let columns = model.columns().enumerate().map(|(index, column)| Column {
            name: column.name.into(),
            categories: column
                .categories
                .map(|names| names.map(String::from).collect()),
            markers: model.markers(index).collect(),
        });
        // A row holds all that a trunk makes: the columns, once for each patch.
        let columns = Vec::from_iter(columns);
        let columns = columns.iter().cycle().take(model.output_count()).cloned();
        let classes = Vec::from_iter(model.classes().map(String::from));
        let (kind, classes) = match model.task() {
            Task::Number => (LabelKind::Values, Vec::new()),
            Task::Outputs => (LabelKind::Optional, classes),
            Task::Novelty if classes.len() == 2 => (LabelKind::Optional, classes),
            _ if is_wake_word(model) => (LabelKind::Names, classes),
            _ => (LabelKind::Classes, classes),
        };
        Self {
            columns: columns.collect(),
            label: model.label().into(),
            classes,
            kind,
            catch_all: model.task() == Task::Novelty,
            idle: (model.trigger().ok().filter(|_| model.has_trigger()))
                .and_then(|it| Some(it.idle?.0)),
        }
    }

    /// The class of a label that is none of its own, if it has such a class.
    pub(crate) fn other_class(&self) -> Option<u16> {
        let last = self.catch_all.then(|| self.classes.len() as u16 - 1);
        last.or(self.idle.filter(|_| self.kind == LabelKind::Names))
    }

    /// A row's cells as a device is given them.
    pub fn readings<'a>(&'a self, cells: &'a [f32]) -> impl Iterator<Item = Reading> + 'a {
        self.columns
            .iter()
            .zip(cells)
            .map(|(column, &cell)| match column.categories {
                _ if cell.is_nan() => Reading::Missing,
                Some(_) => Reading::Category(cell as u16),
                None => Reading::Number(cell),
            })
    }
}

/// Whether `model` tells one word from all other sound, with a streaming trunk.
pub(crate) fn is_wake_word(model: &Model<'_>) -> bool {
    let Body::Classifier(front_end) = model.body() else {
        return false;
    };
    let streams = front_end.signal().is_some_and(|it| it.slices.is_some());
    streams && model.task() == Task::Classes && model.classes().count() == 2
}

/// One input column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// Its name in the header.
    pub name: String,
    /// The categories of a nominal column, or `None` for a numeric one.
    pub categories: Option<Vec<String>>,
    /// The numbers that stand for a missing reading in a numeric column, such as -999. Its cells
    /// hold NaN in their place. The model stores them, and a device takes them as missing.
    pub markers: Vec<f32>,
}

impl Column {
    /// A column of numbers.
    pub fn numeric(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            categories: None,
            markers: Vec::new(),
        }
    }

    /// A column whose cells are indices into `categories`.
    pub fn nominal(name: impl Into<String>, categories: Vec<String>) -> Self {
        Self {
            name: name.into(),
            categories: Some(categories),
            markers: Vec::new(),
        }
    }
}

/// Rows of readings with their labels.
///
/// ```
/// use tinyvote::data::{Column, Dataset, Schema};
///
/// let columns = vec![Column::numeric("lux"), Column::nominal("door", vec!["shut".into(), "open".into()])];
/// let schema = Schema::new(columns, "lamp", vec!["off".into(), "on".into()]);
/// let data = Dataset::new(schema, vec![900.0, 0.0, 12.5, 1.0], vec![0, 1]);
/// assert_eq!(data.row(1), [12.5, 1.0]);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dataset {
    /// What the cells and labels mean.
    pub schema: Schema,
    /// Row after row. A nominal cell holds its category's index; NaN is missing.
    pub cells: Vec<f32>,
    /// Each row's label.
    pub targets: Targets,
    /// Each row's person or recording, which no split may separate.
    pub groups: Option<Vec<u32>>,
    /// When each row was recorded, if that bears on how they may be split.
    pub(crate) order: Option<Order>,
    /// Whether the categories were declared (ARFF, an earlier model) rather than found in the rows.
    pub(crate) declared: bool,
}

impl Dataset {
    /// Rows that are not grouped, with the categories that `schema` declares. `labels` are indices
    /// into its classes, or empty for rows without labels.
    pub fn new(schema: Schema, cells: Vec<f32>, labels: Vec<u16>) -> Self {
        Self {
            schema,
            cells,
            targets: if labels.is_empty() {
                Targets::None
            } else {
                Targets::Classes(labels)
            },
            groups: None,
            order: None,
            declared: true,
        }
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.cells.len() / self.schema.columns.len()
    }

    /// The cells of each row.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.cells.chunks_exact(self.schema.columns.len())
    }

    /// Checks that the fields agree and that a model can hold the schema.
    pub(crate) fn check(&self) -> Result<(), TrainFault> {
        let require =
            |holds: bool, rule: String| holds.then_some(()).ok_or(TrainFault::Malformed(rule));
        let Schema {
            columns,
            label,
            classes,
            ..
        } = &self.schema;
        require(
            (1..=limits::COLUMNS).contains(&columns.len()),
            format!("a model has from 1 to {} columns", limits::COLUMNS),
        )?;
        require(
            classes.len() <= limits::CLASSES,
            format!("a model has at most {} classes", limits::CLASSES),
        )?;
        let categories = || {
            columns
                .iter()
                .filter_map(|column| column.categories.as_ref())
        };
        require(
            categories().all(|names| (1..=limits::CATEGORIES).contains(&names.len())),
            format!(
                "a nominal column has from 1 to {} categories",
                limits::CATEGORIES
            ),
        )?;
        let mut names = columns
            .iter()
            .map(|column| &column.name)
            .chain(categories().flatten())
            .chain(classes)
            .chain([label]);
        require(
            names.all(|name| name.len() <= limits::NAME_BYTES),
            format!("a name has at most {} bytes", limits::NAME_BYTES),
        )?;
        let rows = self.row_count();
        let counts = [self.targets.count(), self.groups.as_ref().map(Vec::len)];
        require(
            self.cells.len() == rows * columns.len()
                && counts.iter().flatten().all(|&count| count == rows),
            "each row needs a cell for every column, and a label and a group if any has one".into(),
        )?;
        let labels = self.targets.classes().unwrap_or_default();
        require(
            labels
                .iter()
                .all(|&label| usize::from(label) < classes.len()),
            "each label must be one of the classes".into(),
        )
    }

    /// The cells of one row.
    pub fn row(&self, row: usize) -> &[f32] {
        let width = self.schema.columns.len();
        &self.cells[row * width..][..width]
    }

    /// A copy of some rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            schema: self.schema.clone(),
            cells: rows
                .iter()
                .flat_map(|&row| self.row(row))
                .copied()
                .collect(),
            targets: self.targets.select(rows),
            groups: self.groups.as_ref().map(|groups| pick(groups, rows)),
            order: self.order.as_ref().map(|order| order.select(rows)),
            declared: self.declared,
        }
    }

    /// A copy without one `column`.
    pub(crate) fn without(&self, column: usize) -> Self {
        let mut fewer = self.clone();
        fewer.cells = Vec::from_iter(
            self.rows()
                .flat_map(|row| [&row[..column], &row[column + 1..]].concat()),
        );
        fewer.schema.columns.remove(column);
        fewer
    }

    /// The number of rows in each class.
    pub(crate) fn class_sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.schema.classes.len()];
        for &label in self.targets.classes().unwrap_or_default() {
            sizes[usize::from(label)] += 1;
        }
        sizes
    }

    /// A CRC-64 of the schema, cells and labels: the same for every form of the same table.
    pub(crate) fn hash(&self) -> u64 {
        let mut digest = HASH.digest();
        digest.update(&tinyvote_format::write::record(&self.schema));
        for &cell in self
            .cells
            .iter()
            .chain(self.targets.values().unwrap_or_default())
        {
            // NaNs and zeros have several bit patterns.
            let bits = if cell.is_nan() {
                u32::MAX
            } else {
                (cell + 0.0).to_bits()
            };
            digest.update(&bits.to_le_bytes());
        }
        for label in self.targets.classes().unwrap_or_default() {
            digest.update(&label.to_le_bytes());
        }
        digest.finalize()
    }
}
