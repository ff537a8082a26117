//! The last pass: rows of text become a dataset.

use super::{
    arff::Kind,
    layout::positional_name,
    outliers::{Screening, screen_labels},
    row::{Result, Row},
    shape::named_number,
    source::Format,
    survey::Survey,
    table::Table,
};
use crate::base::error::{CellFault, TableFault};
use crate::data::cell::{self, Cell, Decimal};
use crate::data::dataset::{Column, Dataset, Schema};
use crate::data::names::{self, Names};
use crate::data::note::Note;
use crate::data::targets::{LabelKind, Targets};
use std::collections::BTreeMap;

/// Which columns of a file to read, and as what.
pub(super) struct Plan {
    pub schema: Schema,
    /// The file's column for each of the schema's.
    pub inputs: Vec<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
    /// The columns to pass on as text.
    pub keep: Vec<usize>,
    /// See [`Dataset::declared`].
    pub declared: bool,
    /// Whether the schema is a model's, so that the file may hold categories that it lacks.
    pub for_model: bool,
    pub screening: Screening,
    pub survey: Survey,
    pub notes: Vec<Note>,
}

/// A table that was read.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub dataset: Dataset,
    /// Each row's number, as an editor shows it.
    pub rows: Vec<u32>,
    /// The file's column for each of the schema's.
    pub places: Vec<usize>,
    /// The name and the cells of each column that is passed on as text.
    pub kept: Vec<(String, Vec<String>)>,
    /// How many inputs held each of the user's missing-value markers.
    pub marked: Vec<usize>,
    pub notes: Vec<Note>,
}

pub(super) fn fill(table: &Table, mut plan: Plan) -> Result<Loaded> {
    let Some(label) = plan
        .label
        .take_if(|_| plan.schema.kind == LabelKind::Values)
    else {
        return fill_cells(table, plan);
    };
    // A number is read as one more input, and then taken off.
    plan.schema
        .columns
        .push(Column::numeric(&plan.schema.label));
    plan.inputs.push(label);
    let screening = plan.screening;
    let mut loaded = fill_cells(table, plan)?;
    loaded.places.pop();
    let data = &mut loaded.dataset;
    let mut values = Vec::from_iter(data.rows().map(|row| row[row.len() - 1]));
    data.cells = data
        .rows()
        .flat_map(|row| &row[..row.len() - 1])
        .copied()
        .collect();
    data.schema.columns.pop();
    let missing = Vec::from_iter((0..values.len()).filter(|&row| values[row].is_nan()));
    loaded
        .notes
        .extend(missing.first().map(|&first| Note::Unlabelled {
            column: table.column(label),
            rows: missing.len(),
            first: loaded.rows[first] as usize,
            word: None,
        }));
    loaded.notes.extend(screen_labels(
        &mut values,
        &loaded.rows,
        table.column(label),
        screening,
    ));
    let kept = Vec::from_iter((0..values.len()).filter(|&row| !values[row].is_nan()));
    if kept.is_empty() {
        return Err(TableFault::NoLabels.into());
    }
    data.targets = Targets::Values(values);
    if kept.len() < data.row_count() {
        *data = data.select(&kept);
        loaded.rows = kept.iter().map(|&row| loaded.rows[row]).collect();
        for (_, cells) in &mut loaded.kept {
            *cells = kept.iter().map(|&row| cells[row].clone()).collect();
        }
    }
    Ok(loaded)
}

fn fill_cells(table: &Table, plan: Plan) -> Result<Loaded> {
    let columns = plan.schema.columns.iter().zip(&plan.inputs);
    let numeric = columns.filter(|(column, _)| column.categories.is_none());
    let numeric = Vec::from_iter(numeric.map(|(_, &index)| index));
    let mut readers = readers(table, &plan, &numeric);
    let mut labels = plan.label.map(|index| LabelReader::new(&plan, index));
    let mut cells = Vec::with_capacity(plan.survey.rows * readers.len());
    let mut rows = Vec::with_capacity(plan.survey.rows);
    let mut kept = vec![Vec::new(); plan.keep.len()];
    let mut marked = vec![0; table.markers.all().count()];
    let mut groups = Groups::default();
    let skipped = table.each_row(|row| {
        let at = |index| move |fault| table.cell_fault(row.number, index, row.get(index), fault);
        if let Some(labels) = &mut labels
            && !labels.read(row).map_err(at(labels.index))?
        {
            return Ok(());
        }
        rows.push(row.number as u32);
        let inputs = plan.inputs.iter().zip(&plan.schema.columns);
        for (reader, (&index, column)) in readers.iter_mut().zip(inputs) {
            let text = row.get(index);
            cells.push(match table.markers.find(text) {
                Some(marker) => {
                    marked[marker] += 1;
                    f32::NAN
                }
                None => match reader.read(row, text).map_err(at(index))? {
                    value if column.markers.contains(&value) => f32::NAN,
                    value => value,
                },
            });
        }
        if let Some(index) = plan.group {
            groups.add(row.get(index)).map_err(at(index))?;
        }
        for (texts, &index) in kept.iter_mut().zip(&plan.keep) {
            texts.push(row.get(index).to_owned());
        }
        Ok(())
    })?;
    if cells.is_empty() {
        return Err(TableFault::NoLabels.into());
    }

    let mut notes = [&table.layout.notes[..], &plan.notes, &skipped].concat();
    let labels = labels.map_or(Vec::new(), |labels| labels.finish(table, &mut notes));
    for (reader, &index) in readers.into_iter().zip(&plan.inputs) {
        if let Reader::Nominal { unseen, .. } = reader
            && let Some((first, text)) = unseen.first.filter(|_| plan.for_model)
        {
            let (column, rows) = (table.column(index), unseen.count);
            notes.push(Note::UnseenCategories {
                column,
                rows,
                first,
                text,
            });
        }
    }
    let name = |&index: &usize| match table.names()[index].as_str() {
        "" => positional_name(index),
        name => name.into(),
    };
    Ok(Loaded {
        dataset: Dataset {
            groups: plan.group.map(|_| groups.finish()),
            declared: plan.declared,
            ..Dataset::new(plan.schema, cells, labels)
        },
        rows,
        places: plan.inputs,
        kept: plan.keep.iter().map(name).zip(kept).collect(),
        marked,
        notes,
    })
}

/// The class that `label` is the start of, should its line have been cut. `1` may well not be `10`.
pub(super) fn completed<'a>(
    label: &str,
    classes: impl IntoIterator<Item = &'a String>,
) -> Option<&'a String> {
    let longer = classes
        .into_iter()
        .filter(|class| class.len() > label.len() && class.starts_with(label));
    longer.min().filter(|_| Cell::read(label) == Cell::Word)
}

/// Turns the label column into classes.
struct LabelReader<'a> {
    index: usize,
    classes: Names<'a>,
    /// The class of any other label, if there is such a class.
    other: Option<u16>,
    for_model: bool,
    labels: Vec<u16>,
    unlabelled: Tally,
    /// The first missing label that could be meant as a class.
    word: Option<String>,
    cut: Option<Note>,
}

impl<'a> LabelReader<'a> {
    fn new(plan: &'a Plan, index: usize) -> Self {
        Self {
            index,
            classes: Names::new(&plan.schema.classes),
            other: plan.schema.other_class(),
            for_model: plan.for_model,
            labels: Vec::with_capacity(plan.survey.rows),
            unlabelled: Tally::default(),
            word: None,
            cut: None,
        }
    }

    /// Takes the class of `row`, and returns whether it has one.
    fn read(&mut self, row: &Row) -> Result<bool, CellFault> {
        let (text, all) = (row.get(self.index), self.classes.all);
        if let Some(class) = self.classes.find(text) {
            self.labels.push(class as u16);
            return Ok(true);
        }
        if cell::is_missing(text) {
            self.unlabelled.add(row, text);
            if self.word.is_none() && text.starts_with(char::is_alphabetic) {
                self.word = Some(text.into());
            }
        } else if let Some(class) = completed(text, all).filter(|_| row.unfinished) {
            self.cut = Some(Note::CutLabel {
                row: row.number,
                label: text.into(),
                class: class.clone(),
            });
        } else if let Some(other) = self.other {
            self.labels.push(other);
            return Ok(true);
        } else if self.for_model {
            return Err(CellFault::UnknownClass(all.into()));
        } else {
            return Err(CellFault::UndeclaredClass(all.into()));
        }
        Ok(false)
    }

    fn finish(self, table: &Table, notes: &mut Vec<Note>) -> Vec<u16> {
        notes.extend(self.unlabelled.first.map(|(first, _)| Note::Unlabelled {
            column: table.column(self.index),
            rows: self.unlabelled.count,
            first,
            word: self.word,
        }));
        notes.extend(self.cut);
        self.labels
    }
}

fn readers<'a>(table: &'a Table, plan: &'a Plan, numeric: &[usize]) -> Vec<Reader<'a>> {
    let mut decimals = plan.survey.decimals(table, numeric).into_iter();
    let semicolons = matches!(table.source.format, Format::Delimited(b';'));
    let columns = plan.schema.columns.iter().zip(&plan.inputs);
    let readers = columns.map(|(column, &index)| match &column.categories {
        None => Reader::Numeric {
            decimal: decimals.next().flatten(),
            point_is_usual: !semicolons && !table.source.is_sheet(),
            named: plan.survey.profiles[index].is_named_numbers(),
        },
        Some(categories) => Reader::Nominal {
            names: Names::new(categories),
            declared: match table.declared(index) {
                Some(Kind::Nominal(declared)) if !plan.for_model => {
                    Some(Names::new(declared).into())
                }
                _ => None,
            },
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
        /// Whether each number follows a name, as in `ax:1.64`.
        named: bool,
    },
    Nominal {
        names: Names<'a>,
        /// All that the column may hold, if the file itself says.
        declared: Option<Box<Names<'a>>>,
        unseen: Tally,
    },
}

impl Reader<'_> {
    fn read(&mut self, row: &Row, text: &str) -> Result<f32, CellFault> {
        match self {
            Self::Numeric {
                decimal,
                point_is_usual,
                named,
            } => {
                let parts = named.then(|| named_number(text)).flatten();
                reading(
                    parts.map_or(text, |(_, number)| number),
                    *decimal,
                    *point_is_usual,
                )
            }
            Self::Nominal {
                names,
                declared,
                unseen,
            } => {
                if let Some(category) = names.find(text) {
                    return Ok(category as f32);
                }
                if !cell::is_missing(text) {
                    if let Some(declared) = declared.as_ref().filter(|all| all.find(text).is_none())
                    {
                        return Err(CellFault::UndeclaredCategory(declared.all.into()));
                    }
                    unseen.add(row, text);
                }
                Ok(f32::NAN)
            }
        }
    }
}

fn reading(text: &str, decimal: Option<Decimal>, point_is_usual: bool) -> Result<f32, CellFault> {
    let value = match Cell::read(text) {
        Cell::Missing => return Ok(f32::NAN),
        Cell::Word => None,
        Cell::Number(value, _) => Some(value),
        Cell::Ambiguous(mark) => {
            let usual = (mark == Decimal::Point && point_is_usual).then_some(mark);
            cell::number(text, decimal.or(usual).ok_or(CellFault::Ambiguous)?)
        }
    };
    match value {
        // Adding zero turns -0 into 0, which is how spreadsheets save it.
        Some(value) if value.is_finite() => Ok(value + 0.0),
        Some(_) => Err(CellFault::Infinite),
        None => Err(CellFault::NotANumber),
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
    fn add(&mut self, text: &str) -> Result<(), CellFault> {
        if cell::is_missing(text) {
            return Err(CellFault::NoGroup);
        }
        let next = self.numbers.len() as u32;
        let name = names::category(text).into_owned();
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
