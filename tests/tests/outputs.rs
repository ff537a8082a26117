//! What a command writes is whole and where it was asked for, and a failure writes nothing.

use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::{Command, Stdio};
use std::{fs, thread};
use tinyvote_tests::{Shell, sample, shell};

/// A shell with two small models and a photo.
fn desk() -> Shell {
    let shell = shell!();
    for (seed, name) in ["a", "b"].iter().enumerate() {
        let options = format!("--method globoost --rounds 30 --seed {seed}");
        shell.ok(&format!("train wine.csv {options} -o {name}.tvm"));
    }
    fs::copy(sample("faces/01_aa.png"), shell.path("photo.png")).unwrap();
    shell
}

fn files(shell: &Shell) -> Vec<String> {
    let entries = fs::read_dir(shell.path("")).unwrap();
    let mut names = Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_simulators_file_is_untouched_by_a_command_that_fails() {
    let shell = desk();
    shell.ok("flash a.tvm --device sim:old.flash");
    shell.write("cut.png", &shell.read("photo.png")[..200]);
    let (before, names) = (shell.read("old.flash"), files(&shell));
    for line in [
        "predict b.tvm none.csv",
        "predict b.tvm digits.csv",
        "eval b.tvm digits.csv",
        "eval face none.csv",
        "bench b.tvm none.csv",
        "bench b.tvm wine.csv",
        "detect face photo.png cut.png",
        "detect b.tvm photo.png",
    ] {
        for file in ["old.flash", "new.flash"] {
            shell.fails(&format!("{line} --device sim:{file}"), "error");
        }
        assert!(shell.read("old.flash") == before, "{line}");
        assert_eq!(files(&shell), names, "{line}");
    }
    shell.ok("predict b.tvm wine.csv --device sim:old.flash");
    assert!(shell.read("old.flash") != before);
}

#[test]
fn of_two_flashes_at_once_each_that_succeeds_is_held() {
    let shell = desk();
    for round in 0..8 {
        let device = format!("--device sim:{round}.flash --json");
        let children = ["a", "b"].map(|name| {
            let mut command = shell.command(format!("flash {name}.tvm {device}").split(' '));
            let piped = command.stdout(Stdio::piped()).stderr(Stdio::null());
            piped.spawn().unwrap()
        });
        let outputs = children.map(|child| child.wait_with_output().unwrap());
        let info = shell.json(&format!("device info {device}").replace(" --json", ""));
        assert!(outputs.iter().any(|output| output.status.success()));
        for output in outputs.iter().filter(|output| output.status.success()) {
            let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            let held = [&info["model_id"], &info["previous_model_id"]];
            assert!(held.contains(&&report["model_id"]), "{info}");
        }
    }
}

#[test]
fn links_and_pipes_are_written_through() {
    let shell = desk();
    symlink("a.tvm", shell.path("current.tvm")).unwrap();
    shell.ok("train wine.csv --method globoost --rounds 30 --seed 1 -o current.tvm");
    assert!(shell.path("current.tvm").is_symlink());
    assert_eq!(shell.read("a.tvm"), shell.read("b.tvm"));

    let pipe = shell.path("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let reader = thread::spawn(move || fs::read(pipe).unwrap());
    shell.ok("export a.tvm --format c -o pipe");
    shell.ok("export a.tvm --format c -o plain.c");
    assert!(shell.path("pipe").metadata().unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), shell.read("plain.c"));

    symlink("wine.csv", shell.path("disguised.tvm")).unwrap();
    shell.fails("train digits.csv -o disguised.tvm", "would be overwritten");
}

#[test]
fn a_closed_pipe_does_not_stop_the_drawing() {
    let shell = desk();
    fs::create_dir(shell.path("in")).unwrap();
    for number in 0..20 {
        fs::copy(
            sample("astronaut.jpg"),
            shell.path(&format!("in/{number}.jpg")),
        )
        .unwrap();
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut detect = shell.command("detect face in --all --draw out".split(' '));
    assert!(detect.stdout(writer).status().unwrap().success());
    assert_eq!(fs::read_dir(shell.path("out")).unwrap().count(), 20);
}

#[test]
fn ctrl_c_leaves_no_temporary_file() {
    let shell = desk();
    fs::create_dir(shell.path("in")).unwrap();
    for number in 0..400 {
        fs::copy(
            shell.path("photo.png"),
            shell.path(&format!("in/{number}.png")),
        )
        .unwrap();
    }
    // Most of this command's time goes on replacing files, so most signals find one open.
    for round in 0..10 {
        let out = format!("out{round}");
        let mut detect = shell.command(["detect", "face", "in", "--draw", &out]);
        let mut child = detect.stdout(Stdio::null()).spawn().unwrap();
        let drawn = || fs::read_dir(shell.path(&out)).into_iter().flatten();
        while drawn().count() <= round && child.try_wait().unwrap().is_none() {}
        let id = child.id().to_string();
        Command::new("kill").args(["-INT", &id]).output().unwrap();
        child.wait().unwrap();
        for entry in drawn() {
            let path = entry.unwrap().path();
            assert!(path.extension().unwrap() == "png" && image::open(&path).is_ok());
        }
    }
}

#[test]
fn a_name_that_c_has_taken_is_refused() {
    let shell = desk();
    for name in ["int", "uint8_t", "NULL", "main", "SIZE_MAX"] {
        let line = format!("export a.tvm --format c --name {name} -o m.h");
        shell.fails(&line, "--name");
    }
    assert!(!shell.path("m.h").exists());
    let said = shell.notes("export a.tvm --format c --name class -o m.h");
    assert!(said.contains("C++"), "{said}");
}

#[test]
fn an_ending_of_another_format_gets_a_warning() {
    let shell = desk();
    let export = |format, file| {
        shell.notes(&format!(
            "export a.tvm --board pico --format {format} -o {file}"
        ))
    };
    assert!(export("hex", "m.uf2").contains("--format uf2"));
    assert!(export("uf2", "m.HEX").contains("--format hex"));
    assert!(!export("hex", "m.hex").contains("warning"));
}

#[test]
fn records_after_a_hex_files_end_are_refused() {
    let shell = desk();
    let (first, second, end) = (":0100000011EE\n", ":0110000022CD\n", ":00000001FF\n");
    shell.write("two.hex", [first, end, second, end].concat());
    shell.write("one.hex", [first, second, end].concat());
    let export = "export a.tvm --format hex --board nrf52840-dk";
    shell.fails(&format!("{export} --join two.hex -o all.hex"), "line 3");
    shell.ok(&format!("{export} --join one.hex -o all.hex"));
}

#[test]
fn inspect_knows_the_files_that_tinyvote_writes() {
    let shell = desk();
    shell.ok("export a.tvm --format bin --address 0 -o store.bin");
    assert_eq!(shell.json("inspect store.bin"), shell.json("inspect a.tvm"));
    shell.fails("predict store.bin wine.csv", "held --device sim:FILE");
    shell.ok("train wine.csv --method globoost --shard 1/2 -o part");
    shell.fails("inspect part", "tinyvote merge");
    for (options, file, kind) in [
        ("uf2 --board pico", "m.uf2", "UF2"),
        ("hex --board pico", "m.hex", "HEX"),
        ("c", "m.h", "source"),
    ] {
        shell.ok(&format!("export a.tvm --format {options} -o {file}"));
        shell.fails(&format!("inspect {file}"), kind);
    }
}

#[test]
fn no_output_replaces_a_key_in_any_form_that_signs() {
    let shell = desk();
    shell.ok("keygen -o k.key");
    let key = String::from_utf8(shell.read("k.key")).unwrap();
    let wide = |bytes: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{feff}{key}").encode_utf16().flat_map(bytes))
    };
    let marked =
        ["", "# fleet key\n", "\u{feff}", "\r\n"].map(|start| format!("{start}{key}").into_bytes());
    fs::create_dir(shell.path("out")).unwrap();
    for form in marked
        .into_iter()
        .chain([wide(u16::to_le_bytes), wide(u16::to_be_bytes)])
    {
        for name in ["other", "out/photo.png"] {
            shell.write(name, &form);
        }
        shell.ok("sign a.tvm --key other -o signed.tvm");
        for line in [
            "sign a.tvm --key k.key -o other",
            "train wine.csv -o other",
            "export a.tvm --format c -o other",
            "eval a.tvm wine.csv --report other",
            "threshold face 3 -o other",
            "detect face photo.png --draw out",
        ] {
            shell.fails(line, "a key is never replaced");
        }
        assert!(shell.read("other") == form && shell.read("out/photo.png") == form);
    }
}

#[test]
fn no_output_replaces_a_file_that_is_read() {
    let shell = desk();
    fs::create_dir_all(shell.path("in/a")).unwrap();
    for name in ["in/a/frame", "in/a/0.wav"] {
        shell.write(name, "data");
    }
    shell.write("named.jfif", shell.read("photo.png"));
    shell.write("t.csv", "file,x,y,w,h\nnamed.jfif,1,1,9,9");
    shell.ok("flash a.tvm --device sim:store");
    for (line, file) in [
        ("train in -o", "in/a/frame"),
        ("cv in --report", "in/a/0.wav"),
        ("train-detector --boxes t.csv -o", "named.jfif"),
        (
            "train-detector --from face --backgrounds in -o",
            "in/a/frame",
        ),
        (
            "device snapshot --device sim --replay photo.png -o",
            "photo.png",
        ),
        ("eval held wine.csv --device sim:store --report", "store"),
    ] {
        let before = shell.read(file);
        shell.fails(&format!("{line} {file}"), "would be overwritten");
        assert!(shell.read(file) == before, "{line}");
    }
}
