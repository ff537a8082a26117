//! The command's advice on tables, and its options for markers and kept columns.

use super::says;
use tinyvote::error::{CellFault, ReadFault};
use tinyvote::{Error, data};
use tinyvote_tests::shell;

const TRAIN: &str = "train t.csv --method globoost --rounds 5 -o m.tvm";

/// Forty rows of `first,x,class`, in which `x` tells the class.
fn table(first: impl Fn(usize) -> String) -> String {
    let row = |i| format!("{},{}\n", first(i), ["1.5,low", "8.5,high"][i % 2]);
    format!("first,x,class\n{}", String::from_iter((0..40).map(row)))
}

#[test]
fn each_refusal_names_the_flag_that_helps() {
    let shell = shell!();
    let prices = table(|i| format!("{i}.25"));
    for (text, flags, advice) in [
        (&b"x y\n1 a\n2 b\n"[..], "", "--delimiter space"),
        (b"x\0,\0y\0\n\0", "", "--encoding utf-16le"),
        (b"x,y\n1,a\n2,caf\xe9\n", "", "--encoding windows-1252"),
        (b"\xfe\x9c\nx,y\n1,a\n2,b\n", "", "--skip-rows 1"),
        (b"5,a\n1,2,b\n3,4,a\n", "--no-header", "--skip-rows 1"),
        (
            b"1,a\n2,b\n3,a\n",
            "",
            "--no-header if it is data, or --header",
        ),
        (
            b"x,y\n1,a\n2,b\n3,a\n",
            "--no-header",
            "--header if this row",
        ),
        (
            b"x,y\n1,a\n2,b\n3,4,a\n",
            "",
            "see --delimiter and --skip-rows",
        ),
        (
            b"x;y\n1.234;a\n5;b\n",
            "",
            "--decimal comma or --decimal point",
        ),
        (
            b"x,y\n1,a\n2,b\novf,a\n",
            "",
            "--nominal 1 if the column holds categories, or pass it to --missing",
        ),
        (b"x,x,y\n1,2,a\n3,4,b\n", "", "--ignore 2"),
        (b"x,,y\n1,2,a\n3,4,b\n", "", "--ignore 2"),
        (b"x,y\n1,a\n2,a\n", "", "--label"),
        (b"x,y\n1,a\n2,b\n", "--group who", "check --group"),
        (b"x,y\n10:30,a\n10:31,b\n", "", "--include keeps it"),
        (
            prices.as_bytes(),
            "--label first",
            "--nominal 1 if each value",
        ),
    ] {
        shell.write("t.csv", text);
        shell.fails(&format!("{TRAIN} {flags}"), advice);
    }
}

#[test]
fn several_sheets_name_the_flag_that_chooses() {
    let (shell, mut book) = (shell!(), rust_xlsxwriter::Workbook::new());
    for _ in 0..2 {
        let rows = [["x", "y"], ["1", "a"], ["2", "b"]];
        book.add_worksheet().write_row_matrix(0, 0, rows).unwrap();
    }
    book.save(shell.path("t.xlsx")).unwrap();
    shell.fails("cv t.xlsx", "choose one with --sheet");
}

#[test]
fn a_program_can_match_the_faulty_cell() {
    let shell = shell!();
    shell.write("t.csv", "x,y\n1,a\n2,b\novf,a\n");
    let refusal = data::for_training(&shell.path("t.csv"), &Default::default(), None);
    let Err(Error::Read {
        fault:
            ReadFault::Cell {
                row,
                column,
                text,
                fault,
            },
        ..
    }) = refusal
    else {
        panic!("{refusal:?}");
    };
    assert_eq!((row, &*column.name, &*text), (4, "x", "ovf"));
    assert!(matches!(fault, CellFault::StrayWord { .. }));
}

#[test]
fn truths_in_any_letter_case_give_one_model() {
    let shell = shell!();
    let models = [["True", "False"], ["TRUE", "FALSE"], ["true", "false"]].map(|words| {
        let text = table(|i| words[i % 2].into());
        shell.write(
            "t.csv",
            text.replace("low", words[0]).replace("high", words[1]),
        );
        shell.ok(TRAIN);
        shell.read("m.tvm")
    });
    assert!(models.iter().all(|model| *model == models[0]));
}

#[test]
fn a_marker_trains_and_predicts_as_an_empty_cell_does() {
    let shell = shell!();
    let with = |gap: &str| {
        table(|i| {
            if i % 4 == 0 {
                gap.into()
            } else {
                (i % 7).to_string()
            }
        })
    };
    shell.write("t.csv", with(""));
    shell.ok(TRAIN);
    let predict = "predict m.tvm t.csv --trace";
    let (model, predictions) = (shell.read("m.tvm"), shell.ok(predict));
    shell.write("t.csv", with("-999.0"));
    says(&shell, TRAIN, &["will take for a missing value"]);
    assert_ne!(shell.read("m.tvm"), model);
    assert_eq!(shell.ok(predict), predictions);
    says(&shell, &format!("{TRAIN} --missing -999"), &["10 cells"]);
    assert_eq!(shell.ok(predict), predictions);
    assert_eq!(shell.notes(predict), "");
    assert!(shell.ok("inspect m.tvm").contains("missing if -999"));
}

#[test]
fn kept_columns_follow_their_rows_as_text() {
    let shell = shell!();
    shell.write("t.csv", table(|_| "1".into()));
    shell.ok(TRAIN);
    let without_scores = |flags: &str| {
        let csv = shell.ok(&format!("predict m.tvm new.csv {flags}"));
        let line = |line: &str| {
            let cells = Vec::from_iter(line.splitn(3, ','));
            format!("{},{}", cells[0], cells[2])
        };
        Vec::from_iter(csv.lines().map(line))
    };
    shell.write(
        "new.csv",
        "ID,x,first,class\n007,8.5,1,NA\n# pause\n\n=1+1,1.5,1,\"a,b\"\n",
    );
    assert_eq!(
        without_scores("--keep id,class --keep 1"),
        ["class,ID,input_class", "high,007,NA", "low,'=1+1,\"a,b\""]
    );
    shell.fails(
        "predict m.tvm new.csv --keep serial",
        "no column \"serial\"",
    );
    shell.write("new.csv", "41,1,8.5\n42,1,1.5\n");
    assert_eq!(
        without_scores("--no-header --keep 1"),
        ["class,column1", "high,41", "low,42"]
    );
}

#[test]
fn a_column_of_too_many_categories_trains_and_predicts() {
    let shell = shell!();
    let row = |i: usize| format!("town{},{}\n", i / 3, ["1.5,low", "8.5,high"][i % 2]);
    shell.write(
        "t.csv",
        format!("town,x,class\n{}", String::from_iter((0..900).map(row))),
    );
    says(&shell, TRAIN, &["the 255 commonest are kept", "135 rows"]);
    assert_eq!(shell.json("eval m.tvm t.csv")["error_pct"], 0.0);
}

#[test]
fn a_wild_or_marked_numeric_label_is_left_out_and_named() {
    let shell = shell!();
    let table = |odd: &str| {
        let row = |at: usize| match at * 7 % 11 {
            x if at == 17 => format!("{x},{odd}\n"),
            x => format!("{x},{}.5\n", 2 * x),
        };
        shell.write(
            "t.csv",
            format!("x,y\n{}", String::from_iter((0..100).map(row))),
        );
    };
    let train = "train t.csv --task number -o m.tvm";
    table("");
    shell.ok(train);
    let expected = shell.ok("predict m.tvm t.csv");
    for odd in ["13450", "-500", "-999"] {
        table(odd);
        says(&shell, train, &[&format!("{odd} in row 19")]);
        assert_eq!(shell.ok("predict m.tvm t.csv"), expected);
    }
    says(&shell, "eval m.tvm t.csv", &["-999 in row 19"]);
    assert!(!says(&shell, &format!("{train} --include y"), &[]).contains("row 19"));
}
