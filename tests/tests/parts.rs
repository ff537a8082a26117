//! The FFT and the tracker on each core: the same integers as on the PC, within its cycles or instructions.

#[path = "../../firmware/boards/qemu/src/bin/parts/checksum.rs"]
mod checksum;
#[path = "../../firmware/boards/qemu/src/bin/parts/crowd.rs"]
mod crowd;

use std::process::{Command, Output};
use tinyvote::deliver::{Core, Tracer, programs::Recipe};
use tinyvote_firmware::{Score, events::Tracker};

/// The output of `command`, which must succeed.
fn said(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {notes}", output.status);
    output
}

/// Builds the program that measures them, and runs it on `core`. Returns what it printed, and
/// the cycles of what it measured if they are modelled.
fn run(core: Core) -> (String, Option<Vec<u64>>) {
    let recipe = &Recipe::all()[&format!("qemu-{}", core.name())];
    let (mut cargo, image) = recipe.cargo("release", Some("parts"));
    said(cargo.args(["--locked", "--features", "parts"]));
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
fn each_core_gives_the_pcs_powers_and_tracks_within_its_cycles() {
    let mut checksums =
        Vec::from(checksum::SIZES.map(|n| format!("checksum {n} {}", checksum::checksum(n))));
    let tracks = crowd::follow(&mut Tracker::new(Score::ZERO), &mut |task| task());
    checksums.push(format!("tracks {tracks}"));
    // The transform of 256 samples, the whole of `powers`, and the tracker's worst frame. The last
    // two cores are in instructions.
    for (core, limits) in [
        (Core::M4, [9_200, 10_900, 200_000]),
        (Core::M0, [25_000, 29_700, 400_000]),
        (Core::M55, [3_600, 4_050, 200_000]),
        (Core::Rv32, [26_000, 31_000, 200_000]),
    ] {
        let (printed, cycles) = run(core);
        let is_checksum = |line: &&str| line.starts_with("checksum") || line.starts_with("tracks");
        let (lines, counts): (Vec<_>, Vec<_>) = printed.lines().partition(is_checksum);
        assert_eq!(lines, checksums, "{core:?}");
        let count = |line: &&str| line.split_once(' ').unwrap().1.parse().unwrap();
        let worst = |all: Vec<u64>| {
            assert_eq!(all.len(), 2 + usize::from(crowd::FRAMES));
            [all[0], all[1], all[2..].iter().copied().max().unwrap()]
        };
        let (instructions, cycles) = (worst(counts.iter().map(count).collect()), cycles.map(worst));
        println!("{core:?}: {instructions:?} instructions, {cycles:?} cycles");
        let costs = cycles.unwrap_or(instructions);
        let within = costs.iter().zip(limits).all(|(&cost, limit)| cost <= limit);
        assert!(within, "{core:?}: {costs:?}, over {limits:?}");
    }
}
