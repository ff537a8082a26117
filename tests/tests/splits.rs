//! Examples that resemble each other stay on one side of a split, so a label that means nothing scores as chance.

use image::GrayImage;
use std::fs;
use tinyvote::testing::Random;
use tinyvote_tests::{Shell, shell};

/// Four sensors that drift, and a label that changes every 25 rows. It adds `effect` to one more sensor.
fn log(seed: u64, effect: f32) -> Vec<String> {
    let (random, mut levels, mut label) = (&mut Random::new(seed, "log", 0), [0.0; 4], 0);
    let line = |row: usize| {
        if row.is_multiple_of(25) {
            label = random.below(2);
        }
        levels = levels.map(|level| level + random.between(-1.0, 1.0));
        let ([a, b, c, d], e) = (levels, effect * label as f32 + random.between(0.0, 1.0));
        format!("{a},{b},{c},{d},{e},{}\n", ["off", "on"][label])
    };
    (0..1500).map(line).collect()
}

fn error(shell: &Shell, input: &str) -> f64 {
    shell.json(&format!(
        "cv {input} --folds 4 --method globoost --rounds 200"
    ))["error_pct"]
        .as_f64()
        .unwrap()
}

#[test]
fn a_drifting_log_is_split_in_blocks_and_a_shuffled_one_is_not() {
    let shell = shell!();
    let write = |lines: &[String]| shell.write("t.csv", format!("a,b,c,d,e,y\n{}", lines.concat()));
    let notes = || shell.notes("train t.csv --method globoost --rounds 200 -o m.tvm");
    let errors = [0, 1, 2, 3].map(|seed| {
        write(&log(seed, 0.0));
        error(&shell, "t.csv")
    });
    assert!(
        (40.0..62.0).contains(&(errors.iter().sum::<f64>() / 4.0)),
        "{errors:?}"
    );
    assert!(notes().contains("split in blocks") && notes().contains("no better than guessing"));
    shell.write("folds", "0\n1\n".repeat(750));
    assert!(
        shell
            .notes("cv t.csv --folds folds --method globoost --rounds 200")
            .contains("your folds mix")
    );

    let mut lines = log(0, 2.0);
    write(&lines);
    assert!(error(&shell, "t.csv") < 5.0);
    Random::new(0, "order", 0).shuffle(&mut lines);
    write(&lines);
    assert!(!notes().contains("blocks"));
}

#[test]
fn the_frames_and_rows_of_a_sitting_stay_together() {
    let (shell, random) = (shell!(), &mut Random::new(0, "sittings", 0));
    let mut table = String::from("sitting,a,b,c,label\n");
    for sitting in 0..40 {
        let (scene, class) = (
            [(); 36].map(|()| random.below(180)),
            ["left", "right"][sitting % 2],
        );
        fs::create_dir_all(shell.path(&format!("frames/{class}"))).unwrap();
        for frame in 0..6 {
            let pixels = scene.map(|level| (level + random.below(30)) as u8);
            table += &format!(
                "{sitting},{},{},{},{class}\n",
                pixels[0], pixels[1], pixels[2]
            );
            let path = shell.path(&format!(
                "frames/{class}/sitting-{sitting:04}-{frame:06}.png"
            ));
            GrayImage::from_raw(6, 6, pixels.into())
                .unwrap()
                .save(path)
                .unwrap();
        }
    }
    shell.write("t.csv", table);
    for input in ["frames", "t.csv"] {
        assert!(error(&shell, input) > 33.0, "{input}");
        let notes = shell.notes(&format!(
            "train {input} --method globoost --rounds 9 -o m.tvm"
        ));
        assert!(notes.contains("40 sittings"), "{notes}");
    }
}

#[test]
fn only_the_training_part_of_a_data_set_is_learnt() {
    let shell = shell!();
    let line = |row: usize| {
        format!(
            "{},{},{}\n",
            row * row % 17,
            ["train", "train", "valid", "test"][row % 4],
            row % 3
        )
    };
    shell.write(
        "t.csv",
        format!("x,split,y\n{}", String::from_iter((0..80).map(line))),
    );
    let notes = shell.notes("train t.csv --method globoost -o m.tvm");
    assert!(notes.contains("40 rows, 1 input"), "{notes}");
    for (level, file) in (0..).zip([
        "a/train/1",
        "a/train/2",
        "a/test/1",
        "b/train/1",
        "b/train/2",
        "b/val/1",
    ]) {
        let path = shell.path(&format!("d/{file}.png"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        GrayImage::from_pixel(4, 4, [40 * level].into())
            .save(path)
            .unwrap();
    }
    let notes = shell.notes("train d --method globoost -o m.tvm");
    assert!(
        notes.contains("a (2), b (2)") && notes.contains("\"test\" left out"),
        "{notes}"
    );
}
