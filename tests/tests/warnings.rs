//! A model that should not be trusted says so, and a sound one says nothing.

use tinyvote::testing::Random;
use tinyvote_tests::{Shell, shell};

const GUESSING: &str = "no better than guessing";

/// A table of two noisy columns, of which the first is shifted by each class's `shift`.
fn write(shell: &Shell, seed: u64, classes: &[(&str, usize, usize)]) {
    let random = &mut Random::new(seed, "table", 0);
    let mut table = String::from("x,y,state\n");
    for &(name, rows, shift) in classes {
        for _ in 0..rows {
            let (x, y) = (random.below(1000) + shift, random.below(1000));
            table += &format!("{x},{y},{name}\n");
        }
    }
    shell.write("t.csv", table);
}

#[test]
fn labels_that_are_noise_are_guessed_by_every_method() {
    let shell = shell!();
    for (seed, method) in (0..).zip(["auto", "globoost", "adaboost-mg", "mlp"]) {
        write(&shell, seed, &[("a", 150, 0), ("b", 150, 0)]);
        for command in ["train t.csv -o m.tvm", "cv t.csv --folds 3"] {
            let said = shell.notes(&format!("{command} --method {method} --max-bytes 3K"));
            assert!(said.contains(GUESSING), "{command}, {method}: {said}");
        }
    }
    write(&shell, 9, &[("a", 150, 0), ("b", 150, 0)]);
    assert!(shell.notes("eval m.tvm t.csv").contains(GUESSING));
}

#[test]
fn a_sound_model_gets_no_warning() {
    let shell = shell!();
    for method in ["auto", "globoost", "adaboost-mg", "mlp"] {
        let said = shell.notes(&format!("train wine.csv --method {method} -o m.tvm"));
        assert!(!said.contains("warning"), "{method}: {said}");
    }
}

#[test]
fn a_network_that_collapses_is_guessing() {
    let line = "train digits.csv --method mlp --nu 100 --hidden 16 -o m.tvm";
    let said = shell!().notes(line);
    assert!(said.contains(GUESSING) && said.contains("--nu"), "{said}");
}

#[test]
fn one_class_that_is_guessed_is_named() {
    let shell = shell!();
    let classes = [("low", 200, 0), ("high", 200, 1000), ("lost", 20, 500)];
    write(&shell, 0, &classes);
    for method in ["auto", "globoost"] {
        let said = shell.notes(&format!("train t.csv --method {method} -o m.tvm"));
        assert!(said.contains("guessing on class \"lost\""), "{said}");
    }
}

#[test]
fn a_rare_class_is_named_with_the_options_that_help() {
    let shell = shell!();
    write(&shell, 0, &[("fine", 600, 0), ("fault", 6, 900)]);
    let line = "train t.csv --method globoost -o m.tvm";
    let said = shell.notes(line);
    assert!(said.contains("\"fault\" (6 of 606 rows)"), "{said}");
    assert!(said.contains("--class-weight") && said.contains("--recall"));
    let said = shell.notes(&format!("{line} --class-weight balanced"));
    assert!(!said.contains("rare"), "{said}");
}

#[test]
fn a_class_of_one_row_is_named() {
    let shell = shell!();
    let classes = [("idle", 30, 0), ("shkae", 1, 1000), ("shake", 30, 1000)];
    write(&shell, 0, &classes);
    let said = shell.notes("train t.csv --method globoost -o m.tvm");
    assert!(said.contains("\"shkae\" (1 row)"), "{said}");
}
