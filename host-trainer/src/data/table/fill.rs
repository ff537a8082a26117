//! The last pass: rows of text become a dataset.

use super::{
    Decimal,
    arff::Kind,
    cell::{self, Cell, quoted},
    row::Row,
    source::Format,
    survey::Survey,
    table::Table,
};
use crate::data::{Dataset, Note, Schema};
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, HashMap};

/// Which columns of a file to read, and as what.
pub(super) struct Plan {
    pub schema: Schema,
    /// The file's column for each of the schema's.
    pub inputs: Vec<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
    /// See [`Dataset::declared`].
    pub declared: bool,
    /// Whether the schema is a model's, so that the file may hold categories that it lacks.
    pub for_model: bool,
    pub survey: Survey,
    pub notes: Vec<String>,
}

/// A table that was read.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub dataset: Dataset,
    /// Each row's number, as an editor shows it.
    pub rows: Vec<u32>,
    /// The name and the cells of each column that is passed on as text.
    pub kept: Vec<(String, Vec<String>)>,
    pub notes: Vec<Note>,
}

pub(super) fn fill(table: &Table, plan: Plan) -> Result<Loaded> {
    let mut readers = readers(table, &plan);
    let classes = Names::new(&plan.schema.classes);
    let mut cells = Vec::with_capacity(plan.survey.rows * readers.len());
    let (mut labels, mut numbers) = (Vec::new(), Vec::new());
    let mut groups = Groups::default();
    let mut unlabelled = Tally::default();
    let headers = table.each_row(|row| {
        if let Some(index) = plan.label {
            let text = row.get(index);
            match classes.find(text) {
                Some(class) => labels.push(class as u16),
                None if cell::is_missing(text) => {
                    unlabelled.add(row, text);
                    return Ok(());
                }
                None => bail!(
                    "{}: {} is not one of the {} classes: {}",
                    table.place(row.number, index),
                    quoted(text),
                    if plan.for_model {
                        "model's"
                    } else {
                        "declared"
                    },
                    cell::list(&plan.schema.classes)
                ),
            }
        }
        numbers.push(row.number as u32);
        let place = |index| move || table.place(row.number, index);
        for (reader, &index) in readers.iter_mut().zip(&plan.inputs) {
            cells.push(reader.read(row, index).with_context(place(index))?);
        }
        if let Some(index) = plan.group {
            groups.add(row.get(index)).with_context(place(index))?;
        }
        Ok(())
    })?;
    ensure!(!cells.is_empty(), "no row has a label");

    let mut notes = [table.layout.notes.clone(), plan.notes.clone()].concat();
    if headers > 0 {
        notes.push(format!("skipped {} repeating the header", rows(headers)));
    }
    if let Some(((first, _), label)) = unlabelled.first.zip(plan.label) {
        let count = rows(unlabelled.count);
        notes.push(format!(
            "left out {count} without a label (first: row {first}); the label is {}",
            table.column(label)
        ));
    }
    for (reader, &index) in readers.iter().zip(&plan.inputs) {
        if let Reader::Nominal { unseen, .. } = reader
            && let Some((first, text)) = &unseen.first
        {
            notes.push(format!(
                "{}: categories that the model never saw are read as missing in {} \
                 (first: {} in row {first})",
                table.column(index),
                rows(unseen.count),
                quoted(text)
            ));
        }
    }
    let dataset = Dataset {
        schema: plan.schema,
        cells,
        labels,
        groups: plan.group.map(|_| groups.finish()),
        declared: plan.declared,
    };
    Ok(Loaded {
        dataset,
        rows: numbers,
        kept: Vec::new(),
        notes: notes.into_iter().map(Note::Other).collect(),
    })
}

fn rows(count: usize) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

fn readers<'a>(table: &Table, plan: &'a Plan) -> Vec<Reader<'a>> {
    let columns = || plan.schema.columns.iter().zip(&plan.inputs);
    let numeric = columns().filter(|(column, _)| column.categories.is_none());
    let numeric: Vec<_> = numeric.map(|(_, &index)| index).collect();
    let mut decimals = plan.survey.decimals(table, &numeric).into_iter();
    let point_is_usual = !matches!(
        table.source.format,
        Format::Delimited(b';') | Format::Workbook(_)
    );
    let readers = columns().map(|(column, &index)| match &column.categories {
        None => Reader::Numeric {
            decimal: decimals.next().flatten(),
            point_is_usual,
        },
        Some(categories) => Reader::Nominal {
            names: Names::new(categories),
            closed: !plan.for_model && matches!(table.declared(index), Some(Kind::Nominal(_))),
            unseen: Tally::default(),
        },
    });
    readers.collect()
}

/// Turns the cells of one column into numbers.
enum Reader<'a> {
    Numeric {
        decimal: Option<Decimal>,
        /// Whether `1.234` is a fraction when nothing shows otherwise. It is as likely to be
        /// thousands between semicolons, or typed into a sheet as text.
        point_is_usual: bool,
    },
    Nominal {
        names: Names<'a>,
        /// Whether the file itself says that there are no other categories.
        closed: bool,
        unseen: Tally,
    },
}

impl Reader<'_> {
    fn read(&mut self, row: &Row, index: usize) -> Result<f32> {
        let text = row.get(index);
        match self {
            Self::Numeric {
                decimal,
                point_is_usual,
            } => reading(text, *decimal, *point_is_usual),
            Self::Nominal {
                names,
                closed,
                unseen,
            } => {
                if let Some(category) = names.find(text) {
                    return Ok(category as f32);
                }
                if !cell::is_missing(text) {
                    ensure!(
                        !*closed,
                        "{} is not one of the declared values: {}",
                        quoted(text),
                        cell::list(names.all)
                    );
                    unseen.add(row, text);
                }
                Ok(f32::NAN)
            }
        }
    }
}

fn reading(text: &str, decimal: Option<Decimal>, point_is_usual: bool) -> Result<f32> {
    let value = match Cell::read(text) {
        Cell::Missing => return Ok(f32::NAN),
        Cell::Word => None,
        Cell::Number(value, _) => Some(value),
        Cell::Ambiguous(mark) => {
            let usual = (mark == Decimal::Point && point_is_usual).then_some(mark);
            let Some(decimal) = decimal.or(usual) else {
                bail!(
                    "{} could be a fraction or thousands; pass --decimal comma or --decimal point",
                    quoted(text)
                );
            };
            cell::number(text, decimal)
        }
    };
    match value {
        // Adding zero turns -0 into 0, which is how spreadsheets save it.
        Some(value) if value.is_finite() => Ok(value + 0.0),
        Some(_) => bail!(
            "{} is infinite or beyond 3.4e38; rescale it, or leave the cell empty to mean missing",
            quoted(text)
        ),
        None => bail!("{} is not a number", quoted(text)),
    }
}

/// Categories or classes, for looking up.
struct Names<'a> {
    all: &'a [String],
    exact: HashMap<&'a str, usize>,
    /// By [`Self::loose_key`]; `None` where two share a key.
    loose: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    fn new(all: &'a [String]) -> Self {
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
        match cell::category(text).parse::<f64>() {
            // Longer codes would be rounded into each other.
            Ok(value) if value.abs() < 1e15 => value.to_string(),
            _ => cell::fold(text),
        }
    }

    /// An exact match comes first, so a declared `NA` is a category and not a missing value.
    fn find(&self, text: &str) -> Option<usize> {
        let exact = |text: &str| self.exact.get(text).copied();
        match exact(text).or_else(|| exact(&cell::category(text))) {
            None if !cell::is_missing(text) => *self.loose.get(&Self::loose_key(text))?,
            found => found,
        }
    }
}

/// How often something happened, and where it did first.
#[derive(Default)]
struct Tally {
    count: usize,
    first: Option<(usize, String)>,
}

impl Tally {
    fn add(&mut self, row: &Row, text: &str) {
        self.count += 1;
        self.first.get_or_insert_with(|| (row.number, text.into()));
    }
}

/// Each row's group, numbered as first met.
#[derive(Default)]
struct Groups {
    numbers: BTreeMap<String, u32>,
    rows: Vec<u32>,
}

impl Groups {
    fn add(&mut self, text: &str) -> Result<()> {
        ensure!(!cell::is_missing(text), "the group is missing");
        let next = self.numbers.len() as u32;
        let name = cell::category(text).into_owned();
        self.rows.push(*self.numbers.entry(name).or_insert(next));
        Ok(())
    }

    /// Renumbers them by name, so that row order does not matter.
    fn finish(self) -> Vec<u32> {
        let mut ranks = vec![0; self.numbers.len()];
        for (rank, number) in (0..).zip(self.numbers.into_values()) {
            ranks[number as usize] = rank;
        }
        self.rows.iter().map(|&n| ranks[n as usize]).collect()
    }
}
