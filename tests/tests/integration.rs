//! `docs/integration.md`, followed to the letter: its files make a project that builds and runs.

use std::{fs, path::Path, process::Command};
use tinyvote::deliver::Core;
use tinyvote_tests::{Shell, cortex_m33_with_dsp, root, shell};

/// A folder with the checkout in it, and beside that the page's files and model in `taster`.
fn follow_the_page() -> Shell {
    let shell = shell!();
    std::os::unix::fs::symlink(root(), shell.path("tinyvote")).unwrap();
    fs::create_dir_all(shell.path("taster/src")).unwrap();
    shell.ok("train tinyvote/host-trainer/samples/wine.csv -o taster/model.tvm");
    let page = fs::read_to_string(root().join("docs/integration.md")).unwrap();
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if ["toml", "text", "rust", "c"].contains(&language) {
            let name = text.split_whitespace().nth(1).unwrap();
            shell.write(&format!("taster/{name}"), text);
        }
    }
    shell
}

#[track_caller]
fn output_in(folder: &Path, command: &mut Command) -> String {
    let output = command.current_dir(folder).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {said}");
    String::from_utf8(output.stdout).unwrap()
}

/// The class that the PC gives the first wine, which is the page's row.
fn expected_class(shell: &Shell) -> String {
    let predictions = shell.ok("predict taster/model.tvm wine.csv");
    let first = predictions.lines().nth(1).unwrap();
    first.split(',').next().unwrap().into()
}

/// Builds the Rust project for `target`, and runs it in the `emulator` of its image.
fn builds_and_classifies(shell: &Shell, target: &str, emulator: impl Fn(&Path) -> Command) {
    // The boards' versions and build folder, so that most dependencies are built already.
    let (boards, project) = (root().join("firmware/boards"), shell.path("taster"));
    fs::copy(boards.join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--target", target, "--target-dir"]);
    output_in(&project, cargo.arg(boards.join("target")));

    let elf = boards.join("target").join(target).join("release/taster");
    let printed = output_in(&project, &mut emulator(&elf));
    let (class, _) = printed.rsplit_once(' ').unwrap();
    assert_eq!(class, expected_class(shell));
}

#[test]
fn the_rust_project_builds_and_classifies_as_the_host_does() {
    let m4 = |elf: &Path| Core::M4.emulator(elf);
    builds_and_classifies(&follow_the_page(), "thumbv7em-none-eabihf", m4);
}

#[test]
fn the_rust_project_runs_on_a_cortex_m33_with_the_feature_dsp() {
    let shell = follow_the_page();
    let replace = |file: &str, from: &str, to: &str| {
        let text = String::from_utf8(shell.read(file)).unwrap();
        shell.write(file, text.replace(from, to));
    };
    replace(
        "taster/Cargo.toml",
        "/firmware\"",
        "/firmware\", features = [\"dsp\"]",
    );
    replace("taster/memory.x", "0x00000000", "0x10000000");
    replace("taster/memory.x", "0x20000000", "0x38000000");
    builds_and_classifies(&shell, "thumbv8m.main-none-eabihf", cortex_m33_with_dsp);
}

#[test]
fn the_c_file_builds_and_classifies_as_the_host_does() {
    let shell = follow_the_page();
    shell.ok("export taster/model.tvm --format c -o taster/model.h");
    let table = String::from_utf8(shell.read("wine.csv")).unwrap();
    let (row, _) = table.lines().nth(1).unwrap().rsplit_once(',').unwrap();
    let main = format!(
        "#include \"taste.c\"\n#include <stdio.h>\n\
         int main(void) {{ return taste_init() || fputs(taste((float[]){{{row}}}), stdout) < 0; }}"
    );
    shell.write("taster/main.c", main);

    let (api, project) = (shell.path("tinyvote/firmware/c-api"), shell.path("taster"));
    let mut cargo = Command::new(env!("CARGO"));
    output_in(
        &api,
        // With the features of the other tests, which share the library's file.
        cargo.args(
            "build --release --features conv,signal,signed --target-dir ../boards/target"
                .split(' '),
        ),
    );
    let mut cc = Command::new("cc");
    cc.args([
        "-std=c99", "-Wall", "-Werror", "main.c", "-o", "taste", "-I",
    ]);
    cc.arg(api.join("include"))
        .arg(api.join("../boards/target/release/libtinyvote.a"));
    output_in(&project, &mut cc);
    let printed = output_in(&project, &mut Command::new(project.join("taste")));
    assert_eq!(printed, expected_class(&shell));
}

#[test]
fn the_hosts_file_builds_with_nothing_but_the_reader() {
    let (shell, reader) = (shell!(), root().join("firmware/kits/host"));
    let page = fs::read_to_string(root().join("docs/integration.md")).unwrap();
    let block = page.split("```").find(|it| it.starts_with("c\n// host.c"));
    shell.write("host.c", &block.unwrap()[2..]);
    let mut gcc = Command::new("arm-none-eabi-gcc");
    gcc.args(
        "-std=c99 -Os -mcpu=cortex-m0 -Wall -Wextra -Wconversion -Werror -c host.c -I".split(' '),
    );
    output_in(
        &shell.path(""),
        gcc.arg(&reader).arg(reader.join("tinyvote_host.c")),
    );
}
