//! Decides what the columns of a training table are, and says what looks wrong.

use super::{
    Roles,
    arff::Kind,
    cell::{self, Cell, quoted},
    fill::Plan,
    source::Format,
    survey::{Profile, Survey},
    table::Table,
};
use crate::data::{Column, Dataset, Schema};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use tinyvote_format::limits::{CATEGORIES, CLASSES, COLUMNS, NAME_BYTES};

/// Up to this many distinct numbers may well be codes or grades.
const FEW: usize = 10;
/// With fewer values than this, all being different means nothing.
const ENOUGH: usize = 20;

pub(super) fn plan(table: &Table, roles: &Roles) -> Result<Plan> {
    let names = table.names();
    let ignored = resolve_all(table, "--ignore", &roles.ignore)?;
    let nominal = resolve_all(table, "--nominal", &roles.nominal)?;
    let group = roles.group.as_ref().map(|g| table.resolve("--group", g));
    let group = group.transpose()?;
    let mut inputs: Vec<_> = (0..names.len()).collect();
    inputs.retain(|&index| !ignored.contains(&index) && Some(index) != group);
    let label = match &roles.label {
        Some(given) => table.resolve("--label", given)?,
        None => *inputs.last().context("no column is left for the label")?,
    };
    ensure!(
        inputs.contains(&label),
        "{} is the label, so it cannot be given to --ignore or --group",
        table.column(label)
    );
    check_names(table, &inputs)?;
    inputs.retain(|&index| index != label);
    ensure!(
        names.len() > 1,
        "there is only one column; if its cells are separated by something else, \
         pass --delimiter, for example --delimiter space"
    );
    let named = inputs.iter().filter(|&&i| !names[i].is_empty()).count();
    ensure!(
        named <= COLUMNS,
        "there are {named} input columns; the limit is {COLUMNS}"
    );

    let survey = Survey::take(table, &inputs, Some(label))?;
    let mut notes = Vec::new();
    let mut judge = |index| Judge {
        table,
        index,
        profile: &survey.profiles[index],
        forced_nominal: nominal.contains(&index),
    };
    let classes = judge(label).classes(&mut notes)?;
    let (mut columns, mut kept) = (Vec::new(), Vec::new());
    for judge in inputs.into_iter().map(&mut judge) {
        if let Some(column) = judge.input(&mut notes)? {
            columns.push(column);
            kept.push(judge.index);
        }
    }
    if columns.is_empty() {
        notes.insert(0, "no input column is left".into());
        bail!(notes.join("; "));
    }
    let is_declared = |(&index, column): (&usize, &Column)| match table.declared(index) {
        Some(Kind::Nominal(_)) => true,
        declared => declared.is_some() && column.categories.is_none(),
    };
    Ok(Plan {
        declared: kept.iter().zip(&columns).all(is_declared),
        schema: Schema {
            columns,
            label: names[label].clone(),
            classes,
        },
        inputs: kept,
        label: Some(label),
        group,
        for_model: false,
        survey,
        notes,
    })
}

/// Refuses rows that all have one class.
pub(super) fn check_classes(dataset: &Dataset) -> Result<()> {
    let (schema, labels) = (&dataset.schema, &dataset.labels);
    ensure!(
        labels.iter().any(|&label| label != labels[0]),
        "every row has the one class {} in column {}; training needs two or more \
         (--label chooses another column)",
        quoted(&schema.classes[usize::from(labels[0])]),
        quoted(&schema.label)
    );
    Ok(())
}

/// The columns given to `option`. A comma separates them, unless it is part of a name.
fn resolve_all(table: &Table, option: &str, given: &[String]) -> Result<Vec<usize>> {
    let mut indices = Vec::new();
    for text in given {
        if let Some(index) = table.find(text)? {
            indices.push(index);
            continue;
        }
        for part in text.split(',') {
            indices.push(table.resolve(option, part)?);
        }
    }
    Ok(indices)
}

fn check_names(table: &Table, used: &[usize]) -> Result<()> {
    let mut seen = HashMap::new();
    for &index in used {
        let name = &table.names()[index];
        ensure!(
            name.len() <= NAME_BYTES,
            "the name of column {} is longer than {NAME_BYTES} bytes, the limit",
            index + 1
        );
        if let Some(first) = seen.insert(name, index).filter(|_| !name.is_empty()) {
            let repeated = table.repeated(first, index);
            bail!("{repeated}, or pass --ignore {}", index + 1);
        }
    }
    Ok(())
}

/// All that bears on the type of one column.
struct Judge<'a> {
    table: &'a Table<'a>,
    index: usize,
    profile: &'a Profile,
    forced_nominal: bool,
}

impl Judge<'_> {
    fn shown(&self) -> String {
        self.table.column(self.index)
    }

    fn classes(&self, notes: &mut Vec<String>) -> Result<Vec<String>> {
        let (profile, shown) = (self.profile, self.shown());
        let advice = "choose another column with --label";
        if let Some(Kind::Nominal(declared)) = self.table.declared(self.index) {
            return self.checked(declared.clone(), CLASSES, "classes", advice);
        }
        ensure!(profile.values() > 0, "{shown} holds no labels; {advice}");
        let distinct = profile.distinct.len();
        let seldom_repeat = 2 * distinct > profile.gathered;
        let continuous = if profile.fractions {
            distinct > FEW || (distinct > 2 && seldom_repeat)
        } else {
            distinct > ENOUGH && seldom_repeat
        };
        ensure!(
            self.forced_nominal || !continuous || profile.numbers <= profile.words,
            "the label, {shown}, looks like a continuous measurement, not classes; {advice}, \
             or pass --nominal {} if each value is a class",
            self.index + 1
        );
        if self.all_differ() {
            notes.push(format!(
                "the label, {shown}, looks like an identifier; {advice}"
            ));
        }
        self.checked(self.found(notes), CLASSES, "classes", advice)
    }

    /// The column as an input, or `None` if it is left out.
    fn input(&self, notes: &mut Vec<String>) -> Result<Option<Column>> {
        let (profile, shown) = (self.profile, self.shown());
        let name = self.table.names()[self.index].clone();
        let declared = self.table.declared(self.index);
        if name.is_empty() {
            if profile.values() > 0 {
                // pandas and R write their row index first, under no name.
                ensure!(
                    self.index == 0,
                    "{shown} has values but no name; name it, or pass --ignore {}",
                    self.index + 1
                );
                notes.push(format!(
                    "{shown} has no name, like a row index, and is left out"
                ));
            }
            return Ok(None);
        }
        let categories = match declared {
            Some(Kind::Nominal(declared)) if !declared.is_empty() => Some(declared.clone()),
            _ if profile.values() == 0 => {
                let hint = match self.table.source.format {
                    Format::Workbook(_) => {
                        "; formulas count once a spreadsheet has saved their results"
                    }
                    _ => "",
                };
                notes.push(format!("{shown} has no values and is left out{hint}"));
                return Ok(None);
            }
            _ if self.forced_nominal => Some(self.found(notes)),
            Some(Kind::Numeric) => None,
            None if profile.words == 0 => None,
            _ => {
                if let Some(kind) = self.unlearnable_text()? {
                    notes.push(format!(
                        "{shown} looks like {kind} and is left out; --nominal keeps it"
                    ));
                    return Ok(None);
                }
                Some(self.found(notes))
            }
        };
        if let Some(kind) = self.suspect(&name, categories.is_none()) {
            notes.push(format!(
                "{shown} looks like {kind}, which will not help with new rows; \
                 --ignore leaves it out"
            ));
        }
        let advice = "leave it out with --ignore, or merge its rare values";
        let categories = categories.map(|c| self.checked(c, CATEGORIES, "categories", advice));
        let categories = categories.transpose()?;
        Ok(Some(Column { name, categories }))
    }

    /// For a column with words: what it is, if not categories. Fails if it is numbers gone wrong.
    fn unlearnable_text(&self) -> Result<Option<&'static str>> {
        let profile = self.profile;
        let distinct = &profile.distinct;
        let mostly = |test: fn(&str) -> bool| {
            2 * distinct.iter().filter(|text| test(text)).count() > distinct.len()
        };
        if mostly(is_timestamp) {
            return Ok(Some("a timestamp"));
        }
        // "2, 3, 4, 5more" are categories: few values, and the word is as usual as the others.
        let usual_word = profile.words > 1 && 10 * profile.words >= profile.values();
        let stray = profile.numbers >= profile.words && !usual_word;
        let measured = distinct.len() > FEW && mostly(is_quantity);
        if let Some((row, word)) = &profile.first_word
            && (stray || measured)
            && self.table.declared(self.index).is_none()
        {
            let named = *row == self.table.layout.first_row && !self.table.layout.has_header;
            bail!(
                "{}: {} is not a number; correct it, or pass {}--nominal {} if the column holds \
                 categories",
                self.table.place(*row, self.index),
                quoted(word),
                if named {
                    "--header if this row names the columns, or "
                } else {
                    ""
                },
                self.index + 1
            );
        }
        Ok(self.all_differ().then_some("an identifier"))
    }

    fn all_differ(&self) -> bool {
        let distinct = self.profile.distinct.len();
        distinct >= ENOUGH && 20 * distinct >= 19 * self.profile.gathered
    }

    /// What a column that is kept seems to be, if not a reading.
    fn suspect(&self, name: &str, numeric: bool) -> Option<&'static str> {
        /// Seconds since 1970, from 2001 to 2065.
        const EPOCH: std::ops::Range<f32> = 1e9..3e9;
        let profile = self.profile;
        let folded = cell::fold(name);
        let last_word = folded.rsplit([' ', '-', '.']).next().unwrap_or("");
        let range = profile.range.filter(|_| numeric && self.all_differ());
        let (low, high) = range.unwrap_or((f32::NAN, f32::NAN));
        let rising = range.is_some() && !profile.falls;
        let epoch = [1.0, 1e3, 1e6, 1e9]
            .iter()
            .any(|unit| EPOCH.contains(&(low / unit)) && EPOCH.contains(&(high / unit)));
        let counts = high - low + 1.0 == profile.numbers as f32;
        if folded.contains("timestamp") || (rising && (epoch || folded.contains("time"))) {
            Some("a timestamp")
        } else if matches!(last_word, "id" | "uuid") || (!profile.fractions && (rising || counts)) {
            Some("an identifier")
        } else {
            None
        }
    }

    /// The values found in the rows, sorted.
    fn found(&self, notes: &mut Vec<String>) -> Vec<String> {
        let (profile, shown) = (self.profile, self.shown());
        let mut names: Vec<_> = profile.distinct.iter().cloned().collect();
        cell::sort_categories(&mut names);
        if let Some((_, word)) = &profile.first_word
            && (profile.numbers > 0 || names.iter().all(|name| is_quantity(name)))
            && !self.forced_nominal
        {
            notes.push(format!(
                "{shown} is read as categories, since {} is not a number",
                quoted(word)
            ));
        }
        let mut folded = HashMap::new();
        let mut twins = names.iter().filter_map(|name| {
            let twin = folded.insert(cell::fold(name), name)?;
            Some([twin, name].map(|name| quoted(name)))
        });
        if let Some([first, second]) = twins.next() {
            notes.push(format!(
                "{shown} has both {first} and {second}, which count as different"
            ));
        }
        names
    }

    /// `names`, if a model can hold them.
    fn checked(
        &self,
        names: Vec<String>,
        most: usize,
        noun: &str,
        advice: &str,
    ) -> Result<Vec<String>> {
        let shown = self.shown();
        ensure!(
            names.len() <= most,
            "{shown} has more than {most} {noun}, the limit; {advice}"
        );
        let place = match self.profile.long_value {
            Some(row) => self.table.place(row, self.index),
            None if names.iter().any(|name| name.len() > NAME_BYTES) => shown,
            None => return Ok(names),
        };
        bail!("{place}: a value is longer than {NAME_BYTES} bytes, the limit; {advice}")
    }
}

/// Whether `text` is a number: in hexadecimal, or perhaps with a currency, a percent sign or a unit.
fn is_quantity(text: &str) -> bool {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).is_ok();
    }
    let bare = text
        .trim_start_matches(['$', '€', '£', '¥', '(', '<', '>', '\'', ' '])
        .trim_end_matches(|c: char| !c.is_ascii_digit());
    let bare = bare.replacen(['$', '€', '£', '¥'], "", 1);
    Cell::read(&bare).is_number()
}

/// Whether `text` starts like a date in digits or holds a time of day.
fn is_timestamp(text: &str) -> bool {
    let shape: String = text
        .chars()
        .map(|c| if c.is_ascii_digit() { '9' } else { c })
        .collect();
    let date = shape.split([' ', 'T']).next().unwrap_or("");
    let is_date = ['-', '/', '.'].into_iter().any(|mark| {
        matches!(
            date.split(mark).collect::<Vec<_>>()[..],
            ["9999", "9" | "99", "9" | "99"]
                | ["9" | "99", "9" | "99", "9999"]
                | ["99", "99", "99"]
        )
    });
    is_date || shape.contains("9:99")
}
