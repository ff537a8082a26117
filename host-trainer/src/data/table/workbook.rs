//! Excel's `.xlsx` workbooks.

use super::row::{Result, Row, Visitor};
use crate::base::error::TableFault;
use crate::data::{cell::ambiguous_mark, names};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use std::collections::{BTreeMap, HashMap};
use std::{borrow::Cow, fs::File, io::BufReader, ops::ControlFlow};

type Book<'a> = Xlsx<BufReader<&'a File>>;

fn open(file: &File) -> Result<Book<'_>> {
    Ok(Xlsx::new(BufReader::new(file)).map_err(unreadable)?)
}

fn unreadable(cause: XlsxError) -> TableFault {
    TableFault::BadWorkbook(cause.to_string())
}

/// One sheet of a workbook.
#[derive(Default)]
pub(super) struct Sheet {
    name: String,
    /// The last row of each cell that is merged downwards, by its row and column.
    merged: HashMap<(u32, u32), u32>,
}

impl Sheet {
    /// The `wanted` sheet, or the only visible one that holds a table.
    pub fn choose(file: &File, wanted: Option<&str>) -> Result<Self> {
        let mut book = open(file)?;
        let name = choose_name(&mut book, wanted)?;
        let regions = book
            .merge_cells_by_sheet_name(&name)
            .map_err(unreadable)?
            .into_iter();
        let tall = regions.filter(|region| region.end.0 > region.start.0);
        let merged = tall.map(|region| (region.start, region.end.0)).collect();
        Ok(Self { name, merged })
    }

    /// Shows `visit` each row that is not blank. A row ends at its last value.
    pub fn scan(&self, file: &File, visit: Visitor) -> Result<()> {
        self.scan_book(&mut open(file)?, visit)
    }

    /// Goes cell by cell: a whole range would take memory for every cell up to the farthest one.
    fn scan_book(&self, book: &mut Book, visit: Visitor) -> Result<()> {
        let mut cells = book
            .worksheet_cells_reader(&self.name)
            .map_err(unreadable)?;
        let (mut row, mut carried) = (Row::default(), Carried::new());
        loop {
            let cell = cells.next_cell().map_err(unreadable)?;
            let place = cell.as_ref().map(|cell| cell.get_position());
            if place.is_none_or(|(y, _)| y as usize + 1 != row.number) && !row.is_blank() {
                let end = carried.last_key_value().map_or(0, |(x, _)| x + 1);
                pad(&mut row, end, &carried)?;
                if visit(&row)?.is_break() {
                    return Ok(());
                }
            }
            let Some((cell, (y, x))) = cell.zip(place) else {
                return Ok(());
            };
            if y as usize + 1 != row.number {
                row.restart(y as usize + 1);
                carried.retain(|_, (last, _)| *last >= y);
            }
            let text = text(cell.get_value());
            if !text.is_empty() {
                pad(&mut row, x as usize, &carried)?;
                row.push(&text)?;
                if let Some(&last) = self.merged.get(&(y, x)) {
                    carried.insert(x as usize, (last, text.into()));
                }
            }
        }
    }
}

/// For each column that a merged cell covers in this row: its last row, and its text.
type Carried = BTreeMap<usize, (u32, String)>;

/// Lengthens `row` to `length` cells.
fn pad(row: &mut Row, length: usize, carried: &Carried) -> Result<()> {
    (row.len()..length).try_for_each(|x| row.push(carried.get(&x).map_or("", |(_, text)| text)))
}

fn choose_name(book: &mut Book, wanted: Option<&str>) -> Result<String> {
    if let Some(wanted) = wanted {
        let names = book.sheet_names();
        let folded: Vec<_> = names.iter().map(|name| names::fold(name)).collect();
        let found =
            names::find_name(&names, &folded, wanted).or(names::position(wanted, names.len()));
        let Some(index) = found else {
            return Err(TableFault::NoSuchSheet(wanted.into(), names).into());
        };
        return Ok(names[index].clone());
    }
    let mut visible = book.sheets_metadata().to_vec();
    visible.retain(|s| s.typ == SheetType::WorkSheet && s.visible == SheetVisible::Visible);
    let mut tables = Vec::new();
    for sheet in &visible {
        let mut wide_rows = 0;
        let plain = Sheet {
            name: sheet.name.clone(),
            ..Sheet::default()
        };
        plain.scan_book(book, &mut |row| {
            wide_rows += usize::from(row.cells().filter(|cell| !cell.is_empty()).count() > 1);
            if wide_rows < 2 {
                return Ok(ControlFlow::Continue(()));
            }
            tables.push(sheet.name.clone());
            Ok(ControlFlow::Break(()))
        })?;
    }
    if tables.len() > 1 {
        return Err(TableFault::SeveralSheets(tables).into());
    }
    let first = visible.into_iter().next().map(|sheet| sheet.name);
    Ok(tables.pop().or(first).ok_or(TableFault::NoVisibleSheet)?)
}

fn text<'a>(value: &'a DataRef) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.into()
        }
        DataRef::Int(number) => number.to_string().into(),
        DataRef::Float(number) => spell(*number).into(),
        // As the sheet shows it, and saves it in a CSV.
        DataRef::Bool(truth) => truth.to_string().to_uppercase().into(),
        DataRef::Error(error) => error.to_string().into(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").into()
        }
    }
}

/// `value` spelt so that it cannot be taken for thousands.
fn spell(value: f64) -> String {
    let mut text = value.to_string();
    if ambiguous_mark(&text).is_some() {
        text.push('0');
    }
    text
}
