//! Tables as people save them, through the command line.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use tinyvote_tests::{Shell, sample, shell};

const TRAIN: &str = "train --method mlp --bags 1 -o model.tvm";
const PRECIOUS: &[u8] = b"an earlier model";

fn wine() -> String {
    fs::read_to_string(sample("wine.csv")).unwrap()
}

/// `text` with the cells of each line changed.
fn each_line(text: &str, change: impl Fn(&mut Vec<&str>)) -> String {
    let line = |line: &str| {
        let mut cells = line.split(',').collect();
        change(&mut cells);
        cells.join(",") + "\n"
    };
    text.lines().map(line).collect()
}

fn trained_on_wine() -> Shell {
    let shell = shell!();
    shell.ok(&format!("{TRAIN} wine.csv"));
    shell
}

fn with_earlier_model() -> Shell {
    let shell = shell!();
    shell.write("model.tvm", PRECIOUS);
    shell
}

/// Checks that the earlier model is whole, and that no half-written file lies beside it.
#[track_caller]
fn assert_untouched(shell: &Shell) {
    assert_eq!(shell.read("model.tvm"), PRECIOUS);
    for entry in fs::read_dir(shell.path("")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(name == "model.tvm" || name.ends_with(".csv"), "{name}");
    }
}

#[test]
fn every_way_of_saving_gives_the_same_model_and_predictions() {
    let shell = trained_on_wine();
    let (model, predictions) = (
        shell.read("model.tvm"),
        shell.ok("predict model.tvm wine.csv"),
    );
    let european = wine().replace(',', ";").replace('.', ",");
    let unicode_text = format!("\u{feff}{}", wine().replace(',', "\t"));
    let latin1 = [b"Caf\xe9\n", wine().as_bytes()].concat();
    for (bytes, flags) in [
        (
            format!("\u{feff}Wines;;\n\n{european}")
                .replace('\n', "\r\n")
                .into_bytes(),
            "",
        ),
        (
            unicode_text
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            "",
        ),
        (
            wine()
                .replace(',', " , ")
                .replace('\n', "\n\n")
                .into_bytes(),
            "",
        ),
        (latin1, "--encoding windows-1252"),
    ] {
        shell.write("saved.csv", bytes);
        shell.ok(&format!("{TRAIN} saved.csv {flags}"));
        assert_eq!(shell.read("model.tvm"), model);
        assert_eq!(
            shell.ok(&format!("predict model.tvm saved.csv {flags}")),
            predictions
        );
    }
}

#[test]
fn standard_input_gives_the_same_model() {
    let (from_file, shell) = (trained_on_wine(), shell!());
    let mut train = shell.command(TRAIN.split(' ').chain(["-"]));
    let mut child = train
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(wine().as_bytes())
        .unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(shell.read("model.tvm"), from_file.read("model.tvm"));
}

#[test]
fn prediction_finds_columns_in_any_order_and_case() {
    let shell = trained_on_wine();
    let shuffled = each_line(&wine().to_uppercase(), |cells| {
        cells.reverse();
        cells[0] = "remark";
    });
    shell.write("new.csv", shuffled);
    assert_eq!(
        shell.ok("predict model.tvm new.csv"),
        shell.ok("predict model.tvm wine.csv")
    );
}

#[test]
fn a_data_file_trains_and_predicts_without_options() {
    let expected = trained_on_wine().ok("predict model.tvm wine.csv");
    let (shell, wine) = (shell!(), wine());
    let (_, rows) = wine.split_once('\n').unwrap();
    shell.write("wine.data", rows);
    shell.write("new.txt", each_line(rows, |cells| cells.truncate(13)));
    shell.ok(&format!("{TRAIN} wine.data"));
    assert_eq!(shell.ok("predict model.tvm wine.data"), expected);
    assert_eq!(shell.ok("predict model.tvm new.txt"), expected);
}

#[test]
fn train_prints_the_schema_and_its_warnings() {
    let shell = shell!();
    let rows = (0..40).map(|i| format!("{i},{}\n", ["red,apple", "green,pear"][i % 2]));
    shell.write(
        "fruit.csv",
        format!("id,skin,kind\n{}", rows.collect::<String>()),
    );
    let output = shell.run(&format!("{TRAIN} fruit.csv"));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    for part in [
        "\"id\" looks like an identifier",
        "skin: ",
        "green",
        "apple (20)",
    ] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn a_bad_table_is_named_and_leaves_the_output_untouched() {
    let shell = with_earlier_model();
    let stray = wine().replacen("14.23", "n/a.", 1);
    for (table, flags, message) in [
        (
            &*stray,
            "",
            "bad.csv: row 2, column \"alcohol\": \"n/a.\" is not a number",
        ),
        (&wine(), "--label hue", "continuous"),
        ("x,y\n1,a\n2,a\n", "", "one class"),
        ("x,y\n", "", "no rows"),
        ("x,y\n1,a\n2,b\n3,4,b\n", "", "row 4 has 3 cells"),
        ("x,x,y\n1,2,a\n3,4,b\n", "", "both named \"x\""),
        ("x,y\n1,a\ninf,b\n", "", "infinite"),
    ] {
        shell.write("bad.csv", table);
        shell.fails(&format!("{TRAIN} bad.csv {flags}"), message);
        assert_untouched(&shell);
    }
    shell.fails(&format!("{TRAIN} absent.csv"), "cannot read absent.csv");
    assert_untouched(&shell);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let shell = trained_on_wine();
    for line in [
        "predict model.tvm wine.csv",
        "eval model.tvm wine.csv",
        "inspect model.tvm --json",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = shell
            .command(line.split(' '))
            .stdout(writer)
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{line}");
    }
}

#[cfg(target_os = "linux")]
mod cut_short {
    use super::*;
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    /// Runs `script`, in which `$0` is the command.
    fn script(shell: &Shell, script: &str) -> Command {
        let mut command = Command::new("sh");
        let program = env!("CARGO_BIN_EXE_tinyvote-under-test");
        command
            .args(["-c", script, program])
            .current_dir(shell.path(""));
        command
    }

    #[test]
    fn ctrl_c_leaves_the_output_untouched() {
        const SIGINT: i32 = 2;
        let shell = with_earlier_model();
        // A test run in the background inherits an ignored SIGINT.
        let long = "exec env --default-signal=INT \"$0\" \
                    train digits.csv --method mlp --bags 16 --threads 1 -o model.tvm";
        let mut child = script(&shell, long).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
        // The label is the last thing printed before learning starts.
        assert!(said.any(|line| line.unwrap().starts_with("label")));
        let interrupt = format!("kill -INT {}", child.id());
        assert!(script(&shell, &interrupt).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(SIGINT));
        assert_untouched(&shell);
    }

    #[test]
    fn a_write_that_fails_part_way_leaves_the_output_untouched() {
        let shell = with_earlier_model();
        // Files may not grow past 512 bytes, as on a disk that fills up.
        let limited = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {TRAIN} breast_cancer.csv");
        let output = script(&shell, &limited).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{said}");
        assert!(said.contains("cannot write model.tvm"), "{said}");
        assert_untouched(&shell);
    }

    #[test]
    fn predictions_lost_to_a_full_disk_are_an_error() {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let shell = trained_on_wine();
        let mut predict = shell.command(["predict", "model.tvm", "wine.csv"]);
        let output = predict.stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
    }
}
