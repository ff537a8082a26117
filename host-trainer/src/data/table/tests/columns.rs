//! The types and roles of columns.

use super::*;

#[test]
fn classes_and_categories_are_sorted_whatever_the_row_order() {
    let forward = dataset("x,class\nb,3\nc,10\na,2\n", "");
    assert_eq!(
        forward.schema,
        dataset("x,class\na,2\nc,10\nb,3\n", "").schema
    );
    assert_eq!(forward.schema.classes, ["2", "3", "10"]);
    assert_eq!(
        (forward.cells.clone(), forward.labels()),
        (vec![1.0, 2.0, 0.0], vec![1, 2, 0])
    );
}

#[test]
fn one_and_one_point_zero_are_one_class() {
    let read = dataset("x;class\n1;1\n2;1.0\n3;0,0\n4;1,00\n", "");
    assert_eq!(read.schema.classes, ["0", "1"]);
    assert_eq!(read.labels(), [1, 1, 0, 1]);
}

#[test]
fn text_that_looks_the_same_is_the_same() {
    let read = dataset("x,class\n1,café noir\n2,cafe\u{301}\u{a0}noir\n3,tea\n", "");
    assert_eq!(read.schema.classes, ["café noir", "tea"]);
}

#[test]
fn classes_that_barely_differ_stop_training_unless_they_are_meant() {
    for twin in ["PEAR", "pear.", "ｐｅａｒ"] {
        let text = format!("{CLEAN}1,green,2,{twin}\n");
        assert_refused(&text, "", "one class or two");
        let read = assert_notes(saved(text, "nominal=kind").train(), "count as different");
        assert_eq!(read.schema.classes.len(), 3);
    }
}

#[test]
fn a_stray_word_among_numbers_is_an_error_with_its_place() {
    for distinct in [2, 1000] {
        let age = |i| {
            if i == 412 {
                "n/a.".into()
            } else {
                format!("{}", i % distinct)
            }
        };
        let text = generated("age", 500, age);
        assert_refused(
            text,
            "",
            "row 414, column \"age\": \"n/a.\" is not a number",
        );
    }
}

#[test]
fn measurements_with_units_or_many_gaps_do_not_become_categories() {
    let spellings: [fn(usize) -> String; 4] = [
        |i| format!("{i}.5 kg"),
        |i| format!("${i}"),
        |i| format!("{i}%"),
        |i| {
            if i % 3 == 0 {
                i.to_string()
            } else {
                "-".into()
            }
        },
    ];
    for spelling in spellings {
        assert_refused(generated("x", 60, spelling), "", "is not a number");
    }
}

#[test]
fn a_few_codes_with_a_usual_word_are_categories_and_say_so() {
    let text = generated("doors", 40, |i| ["2", "3", "4", "5more"][i % 4].into());
    let read = assert_notes(saved(text, "").train(), "read as categories");
    assert_eq!(read.schema.columns[0].categories.as_ref().unwrap().len(), 4);
}

#[test]
fn roles_go_by_name_or_number() {
    for flags in [
        "label=COLOUR ignore=weight,kind",
        "label=2 ignore=1 ignore=4",
    ] {
        let read = dataset(CLEAN, flags);
        assert_eq!(
            (names(&read), &*read.schema.label),
            (vec!["count"], "colour")
        );
    }
    assert_eq!(dataset(CLEAN, "ignore=kind,count").schema.label, "colour");
    let count = dataset(CLEAN, "nominal=count").schema.columns.remove(2);
    assert_eq!(count.categories.unwrap(), ["3", "4", "5", "1200"]);
    assert_refused(
        CLEAN,
        "ignore=size",
        "no column \"size\"; there are \"weight\"",
    );
    assert_refused(CLEAN, "label=kind ignore=kind", "is the label");
    assert_refused(CLEAN, "ignore=1,2,3", "no input column");
}

#[test]
fn groups_are_numbered_by_name_and_are_not_inputs() {
    let text = "x,class,who\n1,a,zoe\n2,b,al\n3,a,zoe\n";
    let read = dataset(text, "group=who");
    assert_eq!(
        (names(&read), &read.groups),
        (vec!["x"], &Some(vec![1, 0, 1]))
    );
    assert_refused(text.replace("al", ""), "group=who", "row 3, column \"who\"");
}

#[test]
fn unlabelled_rows_are_left_out_with_their_categories() {
    let text = format!("{CLEAN}7,blue,8,\n7,blue,8,?\n");
    assert_clean(&text, "");
    assert_notes(
        saved(text, "").train(),
        "2 rows without a label (first: row 6)",
    );
}

#[test]
fn empty_columns_and_unnamed_row_indices_are_left_out() {
    let text = ",x,void,class\n0,5,,a\n1,6,NA,b\n";
    assert_notes(saved(text, "").train(), "row index");
    assert_eq!(
        names(&assert_notes(saved(text, "").train(), "no values")),
        ["x"]
    );
    assert_refused(
        "x,,class\n1,2,a\n3,4,b\n",
        "",
        "column 2 has values but no name",
    );
}

#[test]
fn a_table_of_only_a_time_or_an_id_is_refused_and_a_lone_sweep_is_kept() {
    let table =
        |name, start: usize, step: usize| generated(name, 50, |i| (start + i * step).to_string());
    assert_refused(table("patient_id", 7, 0), "", "an identifier");
    assert_refused(table("when", 1_700_000_000, 1), "", "a timestamp");
    assert_refused(table("time_ms", 0, 20), "", "a timestamp");
    let sweep = assert_notes(
        saved(table("dose", 1, 1), "").train(),
        "nothing else to learn from",
    );
    assert_eq!(names(&sweep), ["dose"]);
}

#[test]
fn text_identifiers_and_timestamps_are_left_out_with_a_warning() {
    let serials = generated("tag,x", 400, |i| format!("S{i}x,1"));
    let times = generated("tag,x", 400, |i| format!("2024-03-0{} 10:00,1", 1 + i % 9));
    for (text, kind) in [(serials, "an identifier"), (times.clone(), "a timestamp")] {
        assert_eq!(names(&assert_notes(saved(text, "").train(), kind)), ["x"]);
    }
    assert_eq!(names(&dataset(times, "nominal=tag")), ["tag", "x"]);
}

#[test]
fn labels_that_cannot_be_learnt_are_refused() {
    assert_refused("x,class\n1,a\n2,a\n", "", "the one class \"a\"");
    assert_refused("x,class\n1,\n2,?\n", "", "holds no labels");
    let dated = generated("x,day", 40, |i| format!("1,2024-03-{}", 10 + i / 3));
    assert_refused(dated, "label=day", "holds dates");
    for fraction in [".25", ""] {
        let text = generated("x,price", 40, |i| format!("1,{i}{fraction}"));
        assert_refused(&text, "label=price", "continuous");
        assert_eq!(
            dataset(&text, "label=price nominal=price")
                .schema
                .classes
                .len(),
            40
        );
    }
}

#[test]
fn repeated_names_are_refused_unless_ignored() {
    let text = "x,x,class\n1,2,a\n3,4,b\n";
    assert_refused(text, "", "columns 1 and 2 are both named \"x\"");
    assert_eq!(dataset(text, "ignore=2").cells, [1.0, 3.0]);
}

#[test]
fn infinities_and_numbers_beyond_f32_are_refused() {
    for number in ["inf", "-Infinity", "3.5e38", "1e999"] {
        let expected = format!("row 2, column \"count\": \"{number}\" is infinite");
        assert_refused(CLEAN.replace("1200", number), "", &expected);
    }
    assert_eq!(
        dataset(CLEAN.replace("1200", "3.4e38"), "").cells[2],
        3.4e38
    );
}

#[test]
fn messages_escape_control_characters() {
    assert_refused(
        CLEAN.replace("1200", "\x1b[2J"),
        "",
        r#""\u{1b}[2J" is not"#,
    );
}

#[test]
fn truths_have_one_spelling_and_older_models_still_match() {
    let table = |yes: &str, no: &str| format!("on,class\n{yes},{no}\n{no},{yes}\n");
    let capitals = dataset(table("TRUE", "FALSE"), "");
    assert_eq!(capitals.schema.classes, ["FALSE", "TRUE"]);
    let mut older = capitals.schema.clone();
    older.classes = vec!["False".into(), "True".into()];
    older.columns[0].categories = Some(vec!["false".into(), "true".into()]);
    for (yes, no) in [("True", "False"), ("true", "false"), ("TRUE", "false")] {
        let file = saved(table(yes, no), "");
        let read = assert_notes(file.train(), "is stored as \"FALSE\"");
        assert_eq!(read.hash(), capitals.hash());
        let read = file.matching(&older, Labels::Required).unwrap().dataset;
        assert_eq!(
            (read.cells.clone(), read.labels()),
            (vec![1.0, 0.0], vec![0, 1])
        );
    }
}

#[test]
fn a_named_marker_is_missing_however_it_is_spelt() {
    for (marker, flags) in [
        ("-999", "missing=-999"),
        ("-999.00", "missing=-999"),
        ("ERR", "missing=-999,err"),
        ("\"-99,5\"", "missing=-99,5"),
    ] {
        let text = CLEAN.replace('?', marker);
        let read = assert_notes(saved(&text, flags).train(), "read 2 cells with a marker");
        assert_eq!(cells(&read), cells(&dataset(CLEAN, "")));
        let stored = if marker.contains(',') { -99.5 } else { -999.0 };
        assert_eq!(read.schema.columns[0].markers, [stored]);
    }
    let read = dataset(
        "x,class\n4294967295,a\n4294967294,b\n",
        "missing=4294967295",
    );
    assert_eq!(cells(&read), [None, Some(4294967294.0)]);
    assert_notes(saved(CLEAN, "missing=-999").train(), "no input holds");
}

#[test]
fn a_marker_does_not_remove_a_class() {
    let file = saved("x,class\n0,1\n5,0\n", "missing=0");
    let read = assert_notes(file.train(), "\"0\" is kept as a class");
    assert_eq!(
        (cells(&read), read.labels()),
        (vec![None, Some(5.0)], vec![1, 0])
    );
}

#[test]
fn a_usual_marker_far_from_the_other_readings_gets_a_note() {
    let table = |step: i32| {
        generated("x", 30, |i| {
            if i == 7 { -999 } else { step * (i as i32 % 9) }.to_string()
        })
    };
    assert_notes(saved(table(3), "").train(), "holds -999, far from");
    assert_eq!(saved(table(-110), "").train().unwrap().notes, []);
}

#[test]
fn a_class_that_is_spelt_like_a_missing_value_is_named() {
    let text = format!("{CLEAN}7,green,8,\n7,green,8,null\n");
    assert_notes(saved(text, "").train(), "\"null\" means missing: rename it");
    let many = format!("{CLEAN}{}", "7,green,8,null\n".repeat(5));
    assert_refused(&many, "", "\"null\" in 5 rows");
    assert_clean(&many, "missing=null");
}

#[test]
fn dates_are_left_out_however_they_are_written() {
    let table = |form: &str| {
        generated("when,x", 40, |i| {
            format!("\"{}\",1", form.replace('_', &(1 + i % 9).to_string()))
        })
    };
    for form in [
        "_ Mar 2024",
        "March _, 2024",
        "0_-MAR-24",
        "Fri _th Sept 2024",
        "May 201_",
        "3/_/24",
        "2024030_T101500",
    ] {
        let read = assert_notes(saved(table(form), "").train(), "timestamp");
        assert_eq!(names(&read), ["x"], "{form}");
    }
    for form in ["_-May", "Mark _ 2024", "1._.10", "mar"] {
        assert_eq!(names(&dataset(table(form), "")), ["when", "x"], "{form}");
    }
    let declared = "@attribute d date yyyyMMdd\n@attribute x real\n@attribute y {a,b}\n@data\n20240301,1,a\n20240302,2,b\n";
    assert_eq!(names(&dataset(declared, "")), ["x"]);
}

#[test]
fn numbers_wrapped_in_text_do_not_become_categories_in_silence() {
    let wrapped = generated("x", 60, |i| format!("b'{}.5'", i % 20));
    assert_notes(saved(wrapped, "").train(), "read as categories");
}

#[test]
fn a_fault_carries_its_column() {
    let ReadFault::Column { column, fault } = saved("x,,y\n1,2,a\n3,4,b\n", "").fault() else {
        panic!("the fault is not a column's");
    };
    assert_eq!((column.number, fault), (2, ColumnFault::Unnamed));
}
