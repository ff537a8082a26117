//! One table, saved in many ways.

use super::*;
use proptest::{prelude::*, test_runner::RngSeed};

#[test]
fn a_clean_file_gives_its_values_and_no_notes() {
    let Loaded { dataset, notes, .. } = saved(CLEAN, "").train().unwrap();
    assert_eq!(names(&dataset), ["weight", "colour", "count"]);
    assert_eq!(dataset.schema.label, "kind");
    assert_eq!(dataset.schema.classes, ["apple", "pear"]);
    assert_eq!(dataset.labels(), [0, 1, 0, 1]);
    assert_eq!(
        format!("{:?}", dataset.cells),
        "[1.5, 0.0, 1200.0, -0.25, 1.0, 3.0, NaN, 1.0, 4.0, 12.125, NaN, 5.0]"
    );
    assert!(notes.is_empty() && !dataset.declared);
}

#[test]
fn delimiters_are_found_or_given() {
    for delimiter in [";", "\t", "|", " , ", "; "] {
        assert_clean(CLEAN.replace(',', delimiter), "");
    }
    assert_clean(CLEAN.replace(',', ":"), "delimiter=:");
    let spaced = CLEAN
        .replace("dark red", "\"dark red\"")
        .replace(',', "  \t");
    assert_clean(spaced, "delimiter=space");
    let fault = saved("x y\n1 a\n2 b\n", "").fault();
    assert!(matches!(fault, ReadFault::Table(TableFault::OneColumn)));
}

#[test]
fn line_ends_blank_rows_and_padding_change_nothing() {
    for ending in [
        "\r\n", "\r", "\n\n", "\r\r\n", "\n,,,\n", "\n  \n", ",\n", ",,,\r\n",
    ] {
        assert_clean(CLEAN.replace('\n', ending), "");
    }
    assert_clean(CLEAN.trim_end(), "");
    assert_clean(
        CLEAN.lines().map(|l| format!(",{l}\n")).collect::<String>(),
        "",
    );
}

#[test]
fn quoted_cells_may_hold_delimiters_quotes_and_line_breaks() {
    for comma in ["\",\"", "\" , \""] {
        let quote = |line: &str| format!("\"{}\"\n", line.replace(',', comma));
        assert_clean(CLEAN.lines().map(quote).collect::<String>(), "");
    }
    let read = dataset(
        "x,class\n1, \"a, \"\"b\"\"\"\n2,\"c\r\n\r\n d\"\n3,5\" nail\n",
        "",
    );
    assert_eq!(read.schema.classes, ["5\" nail", "a, \"b\"", "c\n\n d"]);
}

#[test]
fn an_unclosed_quote_is_refused_even_in_an_ignored_column() {
    let text = "x,class,remark\n1,a,\n2,b,\"oh\n3,a,\n";
    assert_refused(text, "ignore=remark", "row 3 opens a quote");
}

#[test]
fn titles_are_skipped_with_a_note() {
    for title in [
        "Fruit\n",
        "Fruit,,,\n,,,\n",
        "Fruit\nSaved:,today,,\n\n",
        "# a, b, c\n",
        "sep=,\n",
    ] {
        let text = format!("{title}{CLEAN}");
        assert_clean(&text, "");
        assert_notes(saved(&text, "").train(), "title");
    }
    assert_clean(format!("Fruit, 2024\n{}", CLEAN.replace(',', ";")), "");
    assert_clean(format!("a,b,c,d\n\n{CLEAN}"), "skip_rows=2");
}

#[test]
fn a_header_that_comes_again_is_skipped() {
    let read = assert_notes(saved(CLEAN.repeat(2), "").train(), "repeating the header");
    assert_eq!(read.labels(), [0, 1].repeat(4));
}

#[test]
fn byte_order_marks_name_the_encoding() {
    let marked = format!("\u{feff}{CLEAN}");
    assert_clean(&marked, "");
    let wide =
        |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<_>>();
    assert_clean(wide(u16::to_le_bytes), "");
    assert_clean(wide(u16::to_be_bytes), "");
    let unmarked = &wide(u16::to_le_bytes)[2..];
    assert_refused(unmarked, "", "row 1 holds a zero byte");
    assert_clean(unmarked, "encoding=utf-16le");
}

#[test]
fn other_encodings_must_be_named() {
    let text = b"x,class\n1,tea\n2,caf\xe9\n";
    assert_refused(text, "", "row 3 is not UTF-8");
    assert_refused(text, "encoding=klingon", "is unknown");
    assert_eq!(
        dataset(text, "encoding=latin1").schema.classes,
        ["café", "tea"]
    );
}

#[test]
fn every_missing_marker_is_missing() {
    for marker in [
        "", "NA", "NaN", "nan", "null", "NULL", "N/A", "#N/A", "<NA>",
    ] {
        assert_clean(CLEAN.replace('?', marker), "");
    }
}

#[test]
fn decimal_commas_and_grouped_thousands_are_read() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    for thousands in [
        "1200",
        "1.200",
        "1.200,0",
        "1 200",
        "1\u{202f}200,00",
        "1,2E+03",
    ] {
        assert_clean(european.replace("1200", thousands), "");
    }
    for thousands in ["\"1,200\"", "\"1,200.0\"", "1'200", "+1.2e3"] {
        assert_clean(CLEAN.replace("1200", thousands), "");
    }
    assert_clean(CLEAN.replace('-', "\u{2212}"), "");
    assert_refused(CLEAN.replace("1200", "\"1,20,0\""), "", "not a number");
}

#[test]
fn a_number_that_nothing_settles_asks_for_the_decimal_mark() {
    for (text, point, comma) in [
        ("x,class\n\"1,234\",a\n5,b\n", 1234.0, 1.234),
        ("x;class\n1.234;a\n5;b\n", 1.234, 1234.0),
    ] {
        assert_refused(text, "", "could be a fraction or thousands");
        assert_eq!(dataset(text, "decimal=point").cells[0], point);
        assert_eq!(dataset(text, "decimal=comma").cells[0], comma);
    }
    assert_eq!(dataset("x,class\n1.234,a\n5,b\n", "").cells[0], 1.234);
}

#[test]
fn a_first_row_of_data_is_never_taken_for_a_header() {
    let (_, numbers) = CLEAN.split_once('\n').unwrap();
    for rows in [
        numbers,
        "hot,dry,yes\ncold,dry,no\nhot,wet,yes\n",
        "1,2,0\n3,4,1\n",
    ] {
        assert_refused(rows, "", "row 1 looks like data");
        for file in [saved(rows, "no_header"), saved_as(".data", rows, "")] {
            let read = file.train().unwrap().dataset;
            assert_eq!(read.row_count(), rows.lines().count());
            assert_eq!(names(&read)[..2], ["column1", "column2"]);
        }
    }
}

#[test]
fn a_header_of_numbers_is_accepted_when_named_so() {
    assert_eq!(
        names(&dataset("0,1,2\n0,1,2\n6,7,3\n", "header")),
        ["0", "1"]
    );
    assert_eq!(
        names(&dataset("400,410,class\n3,4,a\n6,7,b\n", "")),
        ["400", "410"]
    );
    let stray = CellFault::StrayWord {
        may_be_header: true,
    };
    let fault = saved_as(".data", CLEAN, "").fault();
    assert!(matches!(fault, ReadFault::Cell { row: 1, fault, .. } if fault == stray));
    assert!(saved_as(".data", CLEAN, "header").train().is_ok());
}

#[test]
fn ragged_rows_are_refused_by_their_line() {
    for (row, cells) in [("1,red,2", 3), ("1,5,red,2,pear", 5), ("1,5,red,2,", 5)] {
        let text = format!("{CLEAN}\n{row}\n").replace('\n', "\r\n");
        assert_refused(
            text,
            "",
            &format!("row 7 has {cells} cells, but the table has 4"),
        );
    }
}

#[test]
fn files_without_rows_or_of_other_kinds_are_named() {
    for text in ["", "\n\n", "x,y,class\n"] {
        assert_refused(text, "", "no rows");
    }
    assert_refused(b"\x1f\x8b\x08\0", "", "gzip");
    assert_refused(b"\xd0\xcf\x11\xe0", "", ".xls");
    assert_refused("{\"x\":1.5,\"y\":\"a\"}\n", "", "JSON");
    assert_refused("<!DOCTYPE html>\n", "", "a web page");
    #[cfg(not(feature = "workbooks"))]
    assert_refused(b"PK\x03\x04", "", "cargo feature \"workbooks\"");
    #[cfg(feature = "workbooks")]
    assert_refused(b"PK\x03\x04 and no more", "", "not a readable .xlsx");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_text_is_refused_or_gives_a_sound_dataset(
        start in prop::sample::select(vec![CLEAN, arff::FRUIT]),
        flags in prop::sample::select(vec!["", "no_header", "delimiter=space", "nominal=1"]),
        edits in prop::collection::vec((0..1000usize, 0..4usize, "[,;\"'{}%?\\\\ \n\r\u{feff}é0-2.@-]{0,3}"), 1..5),
    ) {
        let mut text: Vec<char> = start.chars().collect();
        for (at, removed, inserted) in edits {
            let at = at % text.len();
            text.splice(at..text.len().min(at + removed), inserted.chars());
        }
        let file = saved(String::from_iter(text), flags);
        let _ = file.matching(&dataset(CLEAN, "").schema, Labels::Required);
        if let Ok(Loaded { dataset, .. }) = file.train() {
            let Schema { columns, classes, .. } = &dataset.schema;
            prop_assert_eq!(dataset.cells.len(), dataset.labels().len() * columns.len());
            prop_assert!(dataset.labels().iter().all(|&label| usize::from(label) < classes.len()));
            for (cell, column) in dataset.cells.iter().zip(columns.iter().cycle()) {
                let end = column.categories.as_ref().map_or(f32::INFINITY, |c| c.len() as f32);
                prop_assert!(cell.is_nan() || *cell < end);
            }
        }
    }
}
