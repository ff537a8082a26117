//! The FFT on each core: the same integers as on the PC, within its instruction counts.

#[path = "../../firmware/boards/qemu/src/bin/fft/checksum.rs"]
mod checksum;

use std::process::Command;
use tinyvote::deliver::Core;
use tinyvote_tests::root;

/// The standard output of `command`, which must succeed.
fn said(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {notes}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// Builds the program that measures the FFT, and runs it on `core`.
fn run(core: Core) -> String {
    let shipped = core.image().unwrap();
    let target = shipped.ancestors().nth(2).unwrap().file_name().unwrap();
    said(
        Command::new(env!("CARGO"))
            .args(["build", "--locked", "--release", "-p", "tinyvote-qemu"])
            .args(["--features", "fft", "--bin", "fft"])
            .args(["--target-dir", "target", "--target"])
            .arg(target)
            .current_dir(root().join("firmware/boards"))
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS"),
    );
    let qemu = core.emulator(&shipped.with_file_name("fft"));
    said(
        Command::new("timeout")
            .arg("120")
            .arg(qemu.get_program())
            .args(qemu.get_args()),
    )
}

#[test]
fn each_core_gives_the_pcs_powers_within_its_instruction_counts() {
    let checksums = checksum::SIZES.map(|n| format!("checksum {n} {}", checksum::checksum(n)));
    // The limit is for 256 samples, and holds for the transform and for the whole of `powers`.
    for (core, limit) in [
        (Core::M4, 8_000),
        (Core::M0, 24_000),
        (Core::M55, 8_000),
        (Core::Rv32, 32_000),
    ] {
        let printed = run(core);
        println!("{core:?}:\n{printed}");
        let lines = Vec::from_iter(printed.lines());
        assert_eq!(lines[2..], checksums, "{core:?}");
        for (line, name) in lines.iter().zip(["transform ", "powers "]) {
            let count: u32 = line.strip_prefix(name).unwrap().parse().unwrap();
            assert!(count <= limit, "{core:?}: {line}, over {limit}");
        }
    }
}
