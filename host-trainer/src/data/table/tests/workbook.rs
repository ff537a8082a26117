//! Excel workbooks.

use super::*;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};

/// [`CLEAN`] with typed numbers and empty cells, its corner at row `top` and column `left`.
fn fruit(top: u32, left: u16) -> Worksheet {
    let mut sheet = Worksheet::new();
    for (y, line) in (top..).zip(CLEAN.lines()) {
        for (x, cell) in (left..).zip(line.split(',')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(y, x, number),
                Err(_) => sheet.write(y, x, cell.replace('?', "")),
            }
            .unwrap();
        }
    }
    sheet
}

fn book(sheets: impl IntoIterator<Item = Worksheet>) -> Vec<u8> {
    let mut book = Workbook::new();
    sheets
        .into_iter()
        .for_each(|sheet| book.push_worksheet(sheet));
    book.save_to_buffer().unwrap()
}

#[test]
fn a_sheet_reads_as_its_csv_does_wherever_the_table_lies() {
    assert_clean(book([fruit(0, 0)]), "");
    assert_clean(book([fruit(0, 0)]), "decimal=comma");
    let mut titled = fruit(3, 2);
    titled.write(0, 0, "Fruit").unwrap();
    titled
        .write(4, 4, Formula::new("=600*2").set_result("1200"))
        .unwrap();
    assert_clean(book([Worksheet::new(), titled]), "");
}

#[test]
fn a_cell_that_is_merged_downwards_fills_its_rows() {
    let text = "site,weight,kind\nhill,1,apple\nhill,2,apple\n,3,pear\nlake,4,pear\n";
    let mut sheet = Worksheet::new();
    let plain = Format::new();
    sheet.write_row(0, 0, ["site", "weight", "kind"]).unwrap();
    sheet.write_column(1, 1, [1, 2, 3, 4]).unwrap();
    sheet.merge_range(1, 0, 2, 0, "hill", &plain).unwrap();
    sheet.write(4, 0, "lake").unwrap();
    sheet.merge_range(1, 2, 2, 2, "apple", &plain).unwrap();
    sheet.merge_range(3, 2, 4, 2, "pear", &plain).unwrap();
    let read = |bytes: &[u8]| format!("{:?}", saved(bytes, "").train().unwrap().dataset);
    assert_eq!(read(&book([sheet])), read(text.as_bytes()));
}

#[test]
fn several_tables_need_a_choice() {
    let mut other = fruit(0, 0);
    other.write(1, 0, 99).unwrap();
    let bytes = book([other, fruit(0, 0)]);
    assert_refused(&bytes, "", "(\"Sheet1\", \"Sheet2\")");
    assert_clean(&bytes, "sheet=sheet2");
    assert_clean(&bytes, "sheet=2");
    assert_refused(&bytes, "sheet=3", "no sheet \"3\"");
}

#[test]
fn dates_and_failed_formulas_are_not_numbers() {
    let (mut dated, mut failed) = (fruit(0, 0), fruit(0, 0));
    let date = ExcelDateTime::from_ymd(2024, 3, 1).unwrap();
    let format = Format::new().set_num_format("yyyy-mm-dd");
    dated.write_with_format(2, 2, &date, &format).unwrap();
    assert_refused(book([dated]), "", "row 3, column \"count\": \"2024-03-01");
    failed
        .write(2, 2, Formula::new("=1/0").set_result("#DIV/0!"))
        .unwrap();
    assert_refused(book([failed]), "", "\"#DIV/0!\" is not a number");
}

#[test]
fn a_value_in_the_farthest_cell_is_refused_without_filling_the_sheet() {
    let mut sheet = fruit(0, 0);
    sheet.write(1_048_575, 16_383, "x").unwrap();
    assert_refused(book([sheet]), "", "row 1048576");
}

#[test]
fn a_remark_beside_the_table_does_not_hide_the_header() {
    let mut sheet = fruit(0, 0);
    sheet.write(2, 9, "check this").unwrap();
    assert_refused(book([sheet]), "", "row 3 has 10 cells, but the table has 4");
}

#[test]
fn a_doubtful_number_typed_as_text_asks_for_the_decimal_mark() {
    for (text, mark) in [("1.200", "comma"), ("1,200", "point")] {
        let mut sheet = fruit(0, 0);
        sheet.write(1, 2, text).unwrap();
        let bytes = book([sheet]);
        assert_refused(&bytes, "", "could be a fraction or thousands");
        assert_clean(&bytes, &format!("decimal={mark}"));
    }
}

#[test]
fn a_cut_workbook_is_an_error() {
    let bytes = book([fruit(0, 0)]);
    for end in (4..bytes.len() - 22).step_by(97) {
        assert_refused(&bytes[..end], "", "not a readable .xlsx");
    }
}
