//! Excel's `.xlsx` workbooks.

use super::{
    cell::{self, quoted},
    row::{Row, Visitor},
};
use anyhow::{Context, Result, bail};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use std::{borrow::Cow, fs::File, io::BufReader, ops::ControlFlow};

type Book<'a> = Xlsx<BufReader<&'a File>>;

fn open(file: &File) -> Result<Book<'_>> {
    Xlsx::new(BufReader::new(file)).context("this zip file is not a readable .xlsx workbook")
}

/// The name of the `wanted` sheet, or of the only visible one that holds a table.
pub(super) fn choose_sheet(file: &File, wanted: Option<&str>) -> Result<String> {
    let mut book = open(file)?;
    if let Some(wanted) = wanted {
        let names = book.sheet_names();
        let folded: Vec<_> = names.iter().map(|name| cell::fold(name)).collect();
        let found =
            cell::find_name(&names, &folded, wanted).or(cell::position(wanted, names.len()));
        let Some(index) = found else {
            let names = cell::list(&names);
            bail!("there is no sheet {}; there are {names}", quoted(wanted));
        };
        return Ok(names[index].clone());
    }
    let mut visible = book.sheets_metadata().to_vec();
    visible.retain(|s| s.typ == SheetType::WorkSheet && s.visible == SheetVisible::Visible);
    let mut tables = Vec::new();
    for sheet in &visible {
        let mut wide_rows = 0;
        scan_sheet(&mut book, &sheet.name, &mut |row| {
            wide_rows += usize::from(row.cells().filter(|cell| !cell.is_empty()).count() > 1);
            if wide_rows < 2 {
                return Ok(ControlFlow::Continue(()));
            }
            tables.push(sheet.name.clone());
            Ok(ControlFlow::Break(()))
        })?;
    }
    if tables.len() > 1 {
        let names = cell::list(&tables);
        bail!("several sheets hold tables ({names}); choose one with --sheet");
    }
    let first = visible.into_iter().next().map(|sheet| sheet.name);
    tables.pop().or(first).context("there is no visible sheet")
}

/// Shows `visit` each row of `sheet` that is not blank. A row ends at its last value.
pub(super) fn scan(file: &File, sheet: &str, visit: Visitor) -> Result<()> {
    scan_sheet(&mut open(file)?, sheet, visit)
}

/// Goes cell by cell: a whole range would take memory for every cell up to the farthest one.
fn scan_sheet(book: &mut Book, sheet: &str, visit: Visitor) -> Result<()> {
    let mut cells = book.worksheet_cells_reader(sheet)?;
    let mut row = Row::default();
    while let Some(cell) = cells.next_cell()? {
        let text = text(cell.get_value());
        if text.is_empty() {
            continue;
        }
        let (y, x) = cell.get_position();
        let number = y as usize + 1;
        if number != row.number {
            if !row.is_blank() && visit(&row)?.is_break() {
                return Ok(());
            }
            row.restart(number);
        }
        while row.len() < x as usize {
            row.push("")?;
        }
        row.push(&text)?;
    }
    if !row.is_blank() {
        let _ = visit(&row)?;
    }
    Ok(())
}

fn text<'a>(value: &'a DataRef) -> Cow<'a, str> {
    match value {
        DataRef::Empty => "".into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.into()
        }
        DataRef::Int(number) => number.to_string().into(),
        DataRef::Float(number) => cell::spell(*number).into(),
        DataRef::Bool(truth) => truth.to_string().into(),
        DataRef::Error(error) => error.to_string().into(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").into()
        }
    }
}
