//! Each limit, at its value and one past it.

use super::*;
use crate::data::table::options::{FILE_COLUMNS, ROW_BYTES, ROWS};
use tinyvote_format::limits::{CATEGORIES, CLASSES, COLUMNS, NAME_BYTES};

#[track_caller]
fn assert_limit(limit: usize, flags: &str, table: impl Fn(usize) -> String) -> Dataset {
    let message = format!("{:#}", saved(table(limit + 1), flags).train().unwrap_err());
    assert!(
        message.contains("limit") && message.contains(&limit.to_string()),
        "{message}"
    );
    dataset(table(limit), flags)
}

#[test]
fn rows_stop_at_the_limit() {
    let table = |rows| format!("x,y\n1,a\n{}", "2,b\n".repeat(rows - 1));
    assert_eq!(assert_limit(ROWS, "", table).row_count(), ROWS);
}

#[test]
fn inputs_stop_at_the_limit() {
    let table = |count| {
        let names: Vec<_> = (0..count).map(|i| format!("x{i}")).collect();
        generated(&names.join(","), 2, |_| vec!["1"; count].join(","))
    };
    assert_eq!(
        assert_limit(COLUMNS, "", table).schema.columns.len(),
        COLUMNS
    );
}

#[test]
fn unused_columns_stop_at_the_limit() {
    let table = |count| "x,y\n1,a\n2,b\n".replace('\n', &(",".repeat(count - 2) + "\n"));
    assert_eq!(assert_limit(FILE_COLUMNS, "", table).cells, [1.0, 2.0]);
}

#[test]
fn classes_stop_at_the_limit_and_categories_are_cut_to_theirs() {
    let csv = |count: usize| generated("x", 3 * count, |i| format!("v{}", i / 3));
    let arff = |count| {
        let values: Vec<_> = (0..count).map(|i| format!("v{i}")).collect();
        let values = values.join(",");
        format!("@attribute x {{{values}}}\n@attribute y {{a,b}}\n@data\nv0,a\nv1,b\n")
    };
    for table in [&csv as &dyn Fn(usize) -> String, &arff] {
        for count in [CATEGORIES, CATEGORIES + 1] {
            let Loaded { dataset, notes, .. } = saved(table(count), "").train().unwrap();
            let categories = dataset.schema.columns[0].categories.as_ref();
            assert_eq!(categories.unwrap().len(), CATEGORIES);
            let cut = matches!(notes[..], [Note::RareCategories { .. }]);
            assert_eq!(cut, count > CATEGORIES, "{notes:?}");
        }
        assert_eq!(
            assert_limit(CLASSES, "label=x", table).schema.classes.len(),
            CLASSES
        );
    }
}

#[test]
fn names_stop_at_the_limit() {
    for name in ["weight", "kind", "green", "pear"] {
        assert_limit(NAME_BYTES, "", |bytes| {
            CLEAN.replace(name, &"n".repeat(bytes))
        });
    }
}

#[test]
fn a_row_stops_at_the_limit() {
    let table = |bytes| format!("x,y,remark\n1,a,\n2,b,{}\n", "n".repeat(bytes - 4));
    assert_limit(ROW_BYTES, "ignore=remark", table);
}

#[test]
fn the_commonest_categories_are_kept_wherever_their_rows_lie() {
    // Each of v0 to v1199 has two rows, and then each of the last 255 has two more.
    let value = |i: usize| {
        if i < 2400 {
            i / 2
        } else {
            945 + i % CATEGORIES
        }
    };
    let csv = generated("x", 2400 + 2 * CATEGORIES, |i| format!("v{}", value(i)));
    let all = Vec::from_iter((0..1200).map(|i| format!("v{i}")));
    let header = format!(
        "@attribute x {{{}}}\n@attribute class {{a,b}}\n@data",
        all.join(",")
    );
    let arff = csv.replace("x,class", &header);
    let mut sorted = all[945..].to_vec();
    sorted.sort();
    for (text, kept) in [(&csv, &sorted[..]), (&arff, &all[945..])] {
        let read = assert_notes(saved(text, "").train(), "read as missing, in 1890 rows");
        assert_eq!(read.schema.columns[0].categories.as_deref(), Some(kept));
        for (row, cell) in cells(&read).into_iter().enumerate() {
            let expected = (value(row) >= 945).then(|| &all[value(row)]);
            assert_eq!(cell.map(|index| &kept[index as usize]), expected);
        }
    }
    assert_refused(arff + "v1200,a\n", "", "not one of the declared values");
}

#[test]
fn too_many_rows_or_cells_are_refused_before_any_is_read() {
    // Reading would stop at the faulty row, which lies just past those that show the layout.
    let tall = format!(
        "x,y\n{}1,a,?\n{}",
        "1,a\n".repeat(300),
        "2,b\n".repeat(ROWS)
    );
    let fault = saved(tall, "").fault();
    assert!(matches!(
        fault,
        ReadFault::Table(TableFault::TooManyRows(ROWS))
    ));
    let attributes = String::from_iter((0..4000).map(|i| format!("@attribute x{i} real\n")));
    let sparse = format!(
        "{attributes}@data\n{{9 1, 0 1}}\n{}",
        "{0 1}\n".repeat(62_500)
    );
    let fault = saved(sparse, "").fault();
    assert!(matches!(
        fault,
        ReadFault::Table(TableFault::TooManyCells(_))
    ));
}

#[test]
fn lines_that_are_not_rows_do_not_count_towards_the_limit() {
    let filler = "\n,\n# c\nx,y\n".repeat(ROWS / 4);
    let text = format!("x,y\n{}{filler}2,\"b\nc\"\n", "1,a\n".repeat(300));
    assert_eq!(dataset(text, "").row_count(), 301);
}
