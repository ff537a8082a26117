//! Each limit, at its value and one past it.

use super::*;
use crate::read::{FILE_COLUMNS, ROW_BYTES, ROWS};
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
fn classes_and_categories_stop_at_their_limits() {
    let csv = |count: usize| generated("x", 3 * count, |i| format!("v{}", i / 3));
    let arff = |count| {
        let values: Vec<_> = (0..count).map(|i| format!("v{i}")).collect();
        let values = values.join(",");
        format!("@attribute x {{{values}}}\n@attribute y {{a,b}}\n@data\nv0,a\nv1,b\n")
    };
    for table in [&csv as &dyn Fn(usize) -> String, &arff] {
        let column = assert_limit(CATEGORIES, "", table).schema.columns.remove(0);
        assert_eq!(column.categories.unwrap().len(), CATEGORIES);
        assert_eq!(
            assert_limit(CLASSES, "--label x", table)
                .schema
                .classes
                .len(),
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
    assert_limit(ROW_BYTES, "--ignore remark", table);
}
