//! `capture`, from replayed frames and readings.

use image::{Rgb, RgbImage};
use std::{fs, process::Stdio};
use tinyvote_tests::{Shell, sample, shell};

fn picture(shade: u8) -> RgbImage {
    RgbImage::from_fn(40, 30, |x, y| Rgb([shade, (6 * x) as u8, (8 * y) as u8]))
}

fn film(shell: &Shell, name: &str, shades: impl IntoIterator<Item = u8>) {
    fs::create_dir(shell.path(name)).unwrap();
    for shade in shades {
        picture(shade)
            .save(shell.path(&format!("{name}/{shade}.png")))
            .unwrap();
    }
}

#[test]
fn frames_from_sim_and_qemu_are_the_replayed_ones_and_train() {
    let shell = shell!();
    film(&shell, "dim", 0..12);
    film(&shell, "red", 240..252);
    for (device, label) in [
        ("sim", "dim"),
        ("qemu:m4", "dim"),
        ("sim", "red"),
        ("qemu:m0", "red"),
    ] {
        let line = format!(
            "capture --device {device} --replay {label} --label {label} -o seen --count 12"
        );
        assert_eq!(shell.json(&line)["frames"], 12);
    }
    for label in ["dim", "red"] {
        let frame = |sitting: usize, number: usize| {
            shell.read(&format!(
                "seen/{label}/sitting-{sitting:04}-{number:06}.png"
            ))
        };
        assert!((1..=12).all(|number| frame(1, number) == frame(2, number)));
        assert_ne!(frame(1, 1), frame(1, 12));
    }
    shell.ok("train seen --resize 4x3 --method mlp -o m.tvm");
    assert!(shell.ok("predict m.tvm red/240.png").contains("red,"));

    shell.ok("capture --device sim --replay red --label red -o colour --colour --count 2");
    let saved = image::open(shell.path("colour/red/sitting-0001-000002.png")).unwrap();
    assert_eq!(saved.into_rgb8(), picture(241));
    shell.fails(
        "capture --device qemu:m4 --replay red --label red -o no --colour",
        "format",
    );
}

#[test]
fn readings_are_added_to_one_table_that_trains() {
    let shell = shell!();
    for (label, base) in [("none", 0.0), ("two words", 5.0)] {
        let row = |at: usize| format!("{},{}\n", base + at as f32 / 8.0, ["", "-1.5"][at % 2]);
        shell.write(
            "log.csv",
            format!("=volts,\"a,b\"\n{}", String::from_iter((0..20).map(row))),
        );
        let line = "capture --device sim --replay log.csv -o seen --label".split(' ');
        assert!(
            shell
                .command(line.chain([label]))
                .output()
                .unwrap()
                .status
                .success()
        );
        // An editor may drop the last line's end.
        shell.write(
            "seen/readings.csv",
            shell.read("seen/readings.csv").trim_ascii_end(),
        );
    }
    let table = String::from_utf8(shell.read("seen/readings.csv")).unwrap();
    assert!(
        table.starts_with("sitting,'=volts,\"a,b\",label\n1,0,,none\n1,0.125,-1.5,none\n")
            && table.ends_with("\n2,7.375,-1.5,two words"),
        "{table}"
    );
    assert_eq!(table.lines().count(), 41);
    shell.ok("train seen --include 2 -o m.tvm");
    assert!(!shell.ok("inspect m.tvm").contains("sitting"));
    assert_eq!(shell.json("eval m.tvm seen")["error_pct"], 0.0);

    shell.write("log.csv", "other\n1\n2\n");
    shell.fails(
        "capture --device sim --replay log.csv -o seen --label x",
        "not the device's",
    );
    assert_eq!(shell.read("seen/readings.csv"), table.as_bytes());
}

#[test]
fn a_replayed_tables_text_is_no_sensor_and_a_resaved_table_is_named() {
    let shell = shell!();
    shell.write("log.csv", "sitting,volts,state\n7,1,on\n7,2,off\n");
    let capture = "capture --device sim --replay log.csv -o seen --label x --count 2";
    shell.ok(capture);
    assert_eq!(
        shell.read("seen/readings.csv"),
        b"sitting,volts,label\n1,1,x\n1,2,x\n"
    );
    for (header, cause) in [
        ("volts;label", "column 1 is \"volts;label\", not \"volts\""),
        ("volts,label,note", "column 3 is \"note\", not absent"),
        ("sitting,volts,label\n1,1,x\n1,2", "cut short"),
    ] {
        shell.write("seen/readings.csv", header);
        shell.fails(capture, cause);
    }
    shell.write("seen/readings.csv", "\u{feff}volts,label\r\n");
    shell.ok(capture);
    // A table without sittings stays one.
    assert!(
        shell
            .read("seen/readings.csv")
            .ends_with(b"label\r\n1,x\n2,x\n")
    );
}

#[test]
fn captures_that_run_at_once_keep_every_example_in_a_sitting_of_their_own() {
    let shell = shell!();
    film(&shell, "dim", 0..2);
    shell.write("log.csv", "volts\n1\n2\n");
    let start = |(replay, folder)| {
        let line =
            format!("capture --device sim --replay {replay} --label x -o {folder} --count 40");
        shell
            .command(line.split(' '))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let running = [[("dim", "frames"), ("log.csv", "rows")]; 3]
        .concat()
        .into_iter()
        .map(start);
    for mut child in Vec::from_iter(running) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(fs::read_dir(shell.path("frames/x")).unwrap().count(), 120);
    let table = String::from_utf8(shell.read("rows/readings.csv")).unwrap();
    assert_eq!(table.lines().count(), 121);
    for sitting in 1..=3 {
        assert!(
            shell
                .path(&format!("frames/x/sitting-000{sitting}-000040.png"))
                .exists()
        );
        let rows = table
            .lines()
            .filter(|row| row.starts_with(&format!("{sitting},")));
        assert_eq!(rows.count(), 40);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_no_half_row_and_no_half_frame() {
    let shell = shell!();
    fs::copy(sample("astronaut.jpg"), shell.path("a.jpg")).unwrap();
    shell.write("log.csv", "a,b\n1.25,100.5\n");
    for replay in ["log.csv", "a.jpg"] {
        let line =
            format!("capture --device sim --replay {replay} --label shake -o seen --count 500");
        let mut limited = std::process::Command::new("sh");
        limited.args([
            "-c",
            &format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {line}"),
        ]);
        limited
            .arg(shell.command([""]).get_program())
            .current_dir(shell.path(""));
        assert_eq!(limited.output().unwrap().status.code(), Some(1));
    }
    let table = String::from_utf8(shell.read("seen/readings.csv")).unwrap();
    assert!(table.lines().count() > 20 && table.ends_with('\n'));
    assert!(
        table.lines().skip(1).all(|row| row == "1,1.25,100.5,shake"),
        "{table}"
    );
    assert_eq!(fs::read_dir(shell.path("seen/shake")).unwrap().count(), 0);
}

#[test]
fn a_capture_that_cannot_work_says_why_and_leaves_nothing() {
    let shell = shell!();
    fs::copy(sample("astronaut.jpg"), shell.path("a.jpg")).unwrap();
    shell.write("log.csv", "volts\n1\n");
    for (options, cause) in [
        ("--device sim --label a", "--replay"),
        ("--device qemu:m4 --label a", "--replay"),
        (
            "--device sim --label a --replay a.jpg --readings",
            "no readings",
        ),
        ("--device qemu:m4 --label a --replay log.csv", "only sim"),
        ("--device sim --label a --replay absent", "absent"),
        ("--device ./port --label a --replay a.jpg", "simulated"),
        ("--device sim --replay a.jpg --label ../a", "--label"),
        ("--device sim --replay a.jpg --label a/b", "--label"),
        ("--device sim --replay a.jpg --label .hidden", "--label"),
        ("--device sim --replay a.jpg --label =1+1", "--label"),
        ("--device sim --replay a.jpg --label NA", "--label"),
    ] {
        shell.fails(&format!("capture -o seen {options}"), cause);
        assert!(!shell.path("seen").exists(), "{options}");
    }
}
