//! The FFT on each core: the same integers as on the PC, within its cycles or instructions.

#[path = "../../firmware/boards/qemu/src/bin/fft/checksum.rs"]
mod checksum;

use std::process::{Command, Output};
use tinyvote::deliver::{Core, Tracer};
use tinyvote_tests::root;

/// The output of `command`, which must succeed.
fn said(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {notes}", output.status);
    output
}

/// Builds the program that measures the FFT, and runs it on `core`. Returns what it printed, and
/// the cycles of what it measured if they are modelled.
fn run(core: Core) -> (String, Option<Vec<u64>>) {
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
    let image = shipped.with_file_name("fft");
    let mut qemu = core.emulator(&image);
    if core.cpu().is_some() {
        qemu.args(["-d", "exec,nochain"]);
    }
    let output = said(
        Command::new("timeout")
            .arg("120")
            .arg(qemu.get_program())
            .args(qemu.get_args()),
    );
    let cycles = core.cpu().map(|cpu| {
        let mut tracer = Tracer::new(cpu, &std::fs::read(&image).unwrap()).unwrap();
        for line in output.stderr.split(|&byte| byte == b'\n') {
            tracer.follow(line);
        }
        tracer.calls().iter().map(|call| call.cycles).collect()
    });
    (String::from_utf8(output.stdout).unwrap(), cycles)
}

#[test]
fn each_core_gives_the_pcs_powers_within_its_cycles() {
    let checksums = checksum::SIZES.map(|n| format!("checksum {n} {}", checksum::checksum(n)));
    // For 256 samples: the transform, and the whole of `powers`. The last two are in instructions.
    for (core, limits) in [
        (Core::M4, [9_200, 10_900]),
        (Core::M0, [28_000, 33_000]),
        (Core::M55, [4_200, 4_800]),
        (Core::Rv32, [26_000, 31_000]),
    ] {
        let (printed, cycles) = run(core);
        let lines = Vec::from_iter(printed.lines());
        assert_eq!(lines[2..], checksums, "{core:?}");
        let instructions = [(lines[0], "transform "), (lines[1], "powers ")]
            .map(|(line, name)| line.strip_prefix(name).unwrap().parse().unwrap());
        println!("{core:?}: {instructions:?} instructions, {cycles:?} cycles");
        let costs: [u64; 2] = cycles.map_or(instructions, |cycles| cycles.try_into().unwrap());
        let within = costs.iter().zip(limits).all(|(&cost, limit)| cost <= limit);
        assert!(within, "{core:?}: {costs:?}, over {limits:?}");
    }
}
