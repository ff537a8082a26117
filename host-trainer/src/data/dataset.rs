//! Labelled rows in memory: what readers make and learners take.

use crate::base::error::TrainFault;
use serde::{Deserialize, Serialize};
use tinyvote_format::{Model, Reading, limits};

/// Tells one set of training data from another.
pub static HASH: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::CRC_64_XZ);

/// What a model is to answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Task {
    /// The label's class
    #[default]
    Classes,
    /// The label's value, in its own units
    Number,
    /// Whether an example is unlike the ordinary ones
    Novelty,
}

/// The inputs and classes of a model, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// The input columns.
    pub columns: Vec<Column>,
    /// The name of the label column.
    pub label: String,
    /// The class names.
    pub classes: Vec<String>,
    /// What the label is. For a number the classes are `low` and `high`, and for novelty the last
    /// class stands for all that is none of the others.
    #[serde(skip)]
    pub task: Task,
}

impl Schema {
    /// A schema with these inputs, and these `classes` in a column called `label`.
    pub fn new(columns: Vec<Column>, label: impl Into<String>, classes: Vec<String>) -> Self {
        Self {
            columns,
            label: label.into(),
            classes,
            task: Task::Classes,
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
        let classes = model.classes().map(String::from).collect();
        Self {
            columns: columns.collect(),
            label: model.label().into(),
            classes,
            task: match model.task() {
                tinyvote_format::Task::Number => Task::Number,
                tinyvote_format::Task::Novelty => Task::Novelty,
                _ => Task::Classes,
            },
        }
    }

    /// Whether it only tells the ordinary from the novel.
    pub(crate) fn is_only_novelty(&self) -> bool {
        self.task == Task::Novelty && self.classes.len() == 2
    }

    /// Whether it has classes, and "none of these" after them.
    pub(crate) fn has_none_of_these(&self) -> bool {
        self.task == Task::Novelty && !self.is_only_novelty()
    }

    /// The class of a label that is none of its own, if it has such a class.
    pub(crate) fn other_class(&self) -> Option<u16> {
        (self.task == Task::Novelty).then(|| self.classes.len() as u16 - 1)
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

/// Rows of readings with their classes.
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
    /// Each row's index into the schema's classes. Empty for rows read without labels.
    pub labels: Vec<u16>,
    /// For [`Task::Number`], each row's label as a number; its class is then 0. Otherwise empty.
    pub values: Vec<f32>,
    /// Each row's person or recording, which no split may separate.
    pub groups: Option<Vec<u32>>,
    /// Whether the categories were declared (ARFF, an earlier model) rather than found in the rows.
    pub(crate) declared: bool,
}

impl Dataset {
    /// Rows that are not grouped, with the categories that `schema` declares.
    pub fn new(schema: Schema, cells: Vec<f32>, labels: Vec<u16>) -> Self {
        Self {
            schema,
            cells,
            labels,
            values: Vec::new(),
            groups: None,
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

    /// Checks that the fields agree and that a model can be learnt and can hold the schema.
    pub(crate) fn check(&self) -> Result<(), TrainFault> {
        let require =
            |holds: bool, rule: String| holds.then_some(()).ok_or(TrainFault::Malformed(rule));
        let Schema {
            columns,
            label,
            classes,
            task,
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
        require(
            self.cells.len() == self.labels.len() * columns.len()
                && self
                    .groups
                    .as_ref()
                    .is_none_or(|groups| groups.len() == self.labels.len())
                && self
                    .labels
                    .iter()
                    .all(|&label| usize::from(label) < classes.len()), "each row needs a cell for every column, one of the classes, and a group if any has one".into())?;
        let sizes = self.class_sizes();
        match task {
            Task::Classes => {
                let present = sizes.iter().filter(|&&size| size > 0).count();
                (present >= 2).then_some(()).ok_or(TrainFault::OneClass)
            }
            _ if sizes.len() != 2 => require(false, "a number or novelty has two classes".into()),
            Task::Number => {
                let values = &self.values;
                let whole =
                    values.len() == self.labels.len() && values.iter().all(|v| v.is_finite());
                require(whole, "each row needs a finite value".into())?;
                let varies = values.iter().any(|&value| value != values[0]);
                varies.then_some(()).ok_or(TrainFault::OneValue)
            }
            Task::Novelty => (sizes[0] >= 2)
                .then_some(())
                .ok_or(TrainFault::FewOrdinary(sizes[0])),
        }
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
            labels: rows
                .iter()
                .filter_map(|&row| self.labels.get(row))
                .copied()
                .collect(),
            values: rows
                .iter()
                .filter_map(|&row| self.values.get(row))
                .copied()
                .collect(),
            groups: self
                .groups
                .as_ref()
                .map(|groups| rows.iter().map(|&row| groups[row]).collect()),
            declared: self.declared,
        }
    }

    /// The rows that training may see: for novelty the ordinary ones, and else all.
    pub(crate) fn to_learn_from(&self) -> Vec<usize> {
        let is_seen = |&row: &usize| self.schema.task != Task::Novelty || self.labels[row] == 0;
        (0..self.row_count()).filter(is_seen).collect()
    }

    /// The number of rows in each class.
    pub(crate) fn class_sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.schema.classes.len()];
        self.labels
            .iter()
            .for_each(|&label| sizes[usize::from(label)] += 1);
        sizes
    }

    /// A CRC-64 of the schema, cells and labels: the same for every form of the same table.
    pub(crate) fn hash(&self) -> u64 {
        let mut digest = HASH.digest();
        digest.update(&tinyvote_format::write::record(&self.schema));
        for &cell in self.cells.iter().chain(&self.values) {
            // NaNs and zeros have several bit patterns.
            let bits = if cell.is_nan() {
                u32::MAX
            } else {
                (cell + 0.0).to_bits()
            };
            digest.update(&bits.to_le_bytes());
        }
        self.labels
            .iter()
            .for_each(|label| digest.update(&label.to_le_bytes()));
        digest.finalize()
    }
}
