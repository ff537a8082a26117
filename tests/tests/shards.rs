//! The same bytes from any number of threads, runs and machines.

use std::{env, fs, os::unix::fs::symlink, process::Command};
use tinyvote_tests::{Shell, root, shell};

fn model(shell: &Shell, arguments: &str) -> Vec<u8> {
    shell.ok(&format!("train {arguments} -o whole.tvm"));
    shell.read("whole.tvm")
}

/// A table too long for a rule to grow on all of it.
fn write_long_table(shell: &Shell) {
    let row = |row: u32| {
        let (x, y) = (row * 7919 % 1009, row * 3571 % 997);
        format!("{x},{y},c{}\n", (x + y) / 400 % 3)
    };
    shell.write(
        "long.csv",
        "x,y,class\n".to_owned() + &(0..30_000).map(row).collect::<String>(),
    );
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let shell = shell!();
    write_long_table(&shell);
    for arguments in [
        "breast_cancer.csv",
        "breast_cancer.csv --class-weight balanced --recall 0.9",
        "breast_cancer.csv --method globoost",
        "breast_cancer.csv --method adaboost-mg",
        "breast_cancer.csv --method mlp --bags 4",
        "long.csv --rounds 120 --epochs 2",
    ] {
        let [one, many] = [1, 5].map(|n| model(&shell, &format!("{arguments} --threads {n}")));
        assert!(one == many, "{arguments}");
    }
    let [one, many] = [1, 5].map(|n| shell.json(&format!("cv wine.csv --folds 3 --threads {n}")));
    assert_eq!(one, many);
}

/// Holds on any machine. A new version of a learner may change these, and should say so.
#[test]
fn a_seed_gives_known_scores() {
    let shell = shell!();
    let checksums = ["auto", "globoost", "adaboost-mg", "mlp"].map(|method| {
        model(&shell, &format!("wine.csv --method {method} --seed 7"));
        let scores = shell.ok("predict whole.tvm wine.csv");
        crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(scores.as_bytes())
    });
    assert_eq!(checksums, [1408912136, 1744036095, 772034916, 2670750175]);
}

#[test]
fn shards_merge_in_any_order_to_the_bytes_of_a_single_run() {
    let shell = shell!();
    write_long_table(&shell);
    for (arguments, count) in [
        ("wine.csv --method globoost", 1),
        (
            "wine.csv --method globoost --weights coverage --max-bytes 900 --terms CC0",
            7,
        ),
        (
            "wine.csv --method globoost --recall 0.9 --class-weight balanced",
            2,
        ),
        ("wine.csv --method globoost --rounds 2", 3),
        ("long.csv --method globoost --rounds 130", 3),
        (
            "wine.csv --method mlp --bags 5 --group magnesium --unsure-below 0.8",
            3,
        ),
        ("wine.csv --method mlp", 2),
    ] {
        let mut names = String::new();
        for index in (1..=count).rev() {
            let part = format!("--shard {index}/{count} --threads {index} -o {index}.shard");
            shell.ok(&format!("train {arguments} {part}"));
            names += &format!(" {index}.shard");
        }
        shell.ok(&format!("merge {names} -o merged.tvm"));
        assert!(
            shell.read("merged.tvm") == model(&shell, arguments),
            "{arguments}"
        );
    }
}

#[test]
fn a_missing_repeated_foreign_or_damaged_shard_is_named() {
    let shell = shell!();
    for (name, arguments) in [
        ("one", "wine.csv --shard 1/3"),
        ("two", "wine.csv --shard 2/3"),
        ("three", "wine.csv --shard 3/3"),
        ("seed", "wine.csv --shard 3/3 --seed 1"),
        ("count", "wine.csv --shard 3/4"),
        ("table", "breast_cancer.csv --shard 3/3"),
        ("columns", "wine.csv --shard 3/3 --ignore ash"),
    ] {
        shell.ok(&format!("train {arguments} --method globoost -o {name}"));
    }
    let mut bytes = shell.read("three");
    shell.write("copy", &bytes);
    shell.write("short", &bytes[..bytes.len() / 2]);
    *bytes.last_mut().unwrap() ^= 1;
    shell.write("flipped", bytes);
    shell.write("empty", "");
    for (shards, message) in [
        ("two", "missing shard 1/3, 3/3"),
        ("one two three copy", "3/3 is repeated: three and copy"),
        (
            "one two seed",
            "seed is foreign to one: they were trained with different options",
        ),
        ("one two count", "count is foreign to one: it is one of 4"),
        (
            "one two table",
            "table is foreign to one: they were trained on different tables",
        ),
        ("one two columns", "columns is foreign"),
        ("one two short", "short: the shard is damaged"),
        ("one two flipped", "flipped: the shard is damaged"),
        ("one two empty", "empty: it is not a shard"),
        ("one two absent", "cannot read absent"),
    ] {
        shell.fails(&format!("merge {shards} -o m.tvm"), message);
        assert!(!shell.path("m.tvm").exists());
    }
    shell.fails("merge one two three -o two", "would be overwritten");
}

#[test]
fn only_independent_members_can_be_sharded() {
    let shell = shell!();
    for method in ["auto", "adaboost-mg"] {
        shell.fails(
            &format!("train wine.csv --method {method} --shard 1/2 -o s"),
            "globoost or mlp",
        );
    }
    for part in ["0/2", "3/2", "1", "1/0"] {
        shell.fails(
            &format!("train wine.csv --method mlp --shard {part} -o s"),
            "from 1 to N",
        );
    }
}

#[test]
fn the_manuals_recipe_for_gnu_parallel_gives_the_bytes_of_a_single_run() {
    let shell = shell!();
    let page = fs::read_to_string(root().join("docs/scaling.md")).unwrap();
    let recipe = page
        .split("```")
        .find(|block| block.starts_with("sh\nparallel "))
        .unwrap();
    symlink(root().join("host-trainer"), shell.path("host-trainer")).unwrap();
    symlink(
        env!("CARGO_BIN_EXE_tinyvote-under-test"),
        shell.path("tinyvote"),
    )
    .unwrap();
    let output = Command::new("bash")
        .args(["-ec", &recipe["sh\n".len()..]])
        .current_dir(shell.path(""))
        .env(
            "PATH",
            format!("{}:{}", shell.path("").display(), env::var("PATH").unwrap()),
        )
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(shell.read("merged.tvm") == model(&shell, "digits.csv --method globoost"));
}
