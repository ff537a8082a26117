//! Instruction counts and code size. They are exact, so they are guarded just above what is reached.

use std::path::PathBuf;
use std::process::Command;
use tinyvote::dataset::Dataset;
use tinyvote::deliver::{self, Core, Device, Target};
use tinyvote::testing::Random;
use tinyvote::train::{Method, Options, train};
use tinyvote::{Trained, samples};
use tinyvote_tests::{odd_models::Sizes, root};

const M0: &str = "thumbv6m-none-eabi";
const M4: &str = "thumbv7em-none-eabihf";

/// The mean instructions from encoded input to decision, over the first rows of `data`.
fn instructions(core: Core, trained: &Trained, data: &Dataset) -> usize {
    let mut device = Device::open(&Target::Qemu(core), &deliver::Options::default()).unwrap();
    device.flash(&trained.model()).unwrap();
    let rows = data
        .rows()
        .take(40)
        .map(|row| data.schema.readings(row).collect::<Vec<_>>());
    let costs = device.bench(&trained.model(), rows).unwrap();
    let mean = costs.iter().map(|cost| cost.decide as usize).sum::<usize>() / costs.len();
    println!("{core:?}: {mean} instructions");
    mean
}

#[test]
fn a_300_8_1_network_keeps_its_instruction_counts() {
    let (training, unseen) = samples::faces().unwrap();
    let mut options = Options::default();
    (options.method, options.hidden, options.epochs) = (Method::Mlp, Some(8), Some(3));
    let trained = train(&training, &options, &()).unwrap().model;
    assert_eq!(trained.model().vote().shape.features, 300);
    let counts = [Core::M4, Core::M0].map(|core| instructions(core, &trained, &unseen));
    assert!(counts[0] <= 3500 && counts[1] <= 9800, "{counts:?}");
}

#[test]
fn the_rule_vote_keeps_its_instruction_counts() {
    let (training, unseen) = samples::table().unwrap();
    let mut options = Options::default();
    options.method = Method::Globoost;
    let trained = train(&training, &options, &()).unwrap().model;
    let counts = [Core::M4, Core::M0].map(|core| instructions(core, &trained, &unseen));
    assert!(counts[0] <= 10_000 && counts[1] <= 21_000, "{counts:?}");
}

/// Links a program in `tests/bare`, and returns its path or the linker's complaint.
fn link(program: &str, target: &str) -> Result<PathBuf, String> {
    let folder = root().join("tests/bare");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--release",
        "--locked",
        "--features",
        "panics",
        "--bin",
        program,
        "--target",
        target,
        "--target-dir",
        "../../firmware/boards/target",
    ]);
    let output = cargo
        .current_dir(&folder)
        .env_remove("RUSTFLAGS")
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(root()
        .join("firmware/boards/target")
        .join(target)
        .join("release")
        .join(program))
}

fn bare(program: &str, target: &str) -> PathBuf {
    link(program, target).unwrap_or_else(|complaint| panic!("{complaint}"))
}

#[test]
fn no_panic_is_reachable_from_any_part_of_the_firmware() {
    for target in [M0, M4] {
        bare("footprint", target);
        bare("everything", target);
    }
}

#[test]
fn no_panic_is_reachable_from_any_function_in_the_c_header() {
    for target in [M0, M4] {
        let symbols = Command::new("arm-none-eabi-nm")
            .arg(bare("c-api", target))
            .output()
            .unwrap();
        let symbols = String::from_utf8(symbols.stdout).unwrap();
        let functions = symbols.lines().filter(|line| line.contains(" tv_")).count();
        assert!(functions >= 35, "only {functions} were linked");
    }
}

#[test]
fn a_program_that_can_panic_does_not_link() {
    for target in [M0, M4] {
        let complaint = link("panics", target).unwrap_err();
        assert!(
            complaint.contains("undefined symbol: a_panic_is_reachable"),
            "{complaint}"
        );
    }
}

#[test]
fn loading_networks_and_rules_fit_12_kib_and_cannot_panic() {
    let output = Command::new("arm-none-eabi-size")
        .arg("-A")
        .arg(bare("footprint", M4))
        .output()
        .unwrap();
    let sections = String::from_utf8(output.stdout).unwrap();
    let size = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [".text" | ".rodata" | ".data", size, _] => size.parse::<usize>().ok(),
        _ => None,
    };
    let bytes: usize = sections.lines().filter_map(size).sum();
    println!("{bytes} bytes of code and tables");
    assert!((4096..=12 << 10).contains(&bytes), "{bytes}");
}

#[test]
fn cortex_m_cores_load_a_model_at_any_offset() {
    let folder = tempfile::tempdir().unwrap();
    let sizes = Sizes {
        numeric: 21,
        networks: vec![vec![13], vec![4]],
        rules: 20,
        ..Sizes::default()
    };
    let good = sizes
        .model(&mut Random::new(1, "offsets", 0))
        .bytes()
        .to_vec();
    let mut damaged = good.clone();
    damaged[100] ^= 1;
    for (machine, target) in [("microbit", M0), ("mps2-an386", M4)] {
        for last in [&good, &damaged] {
            let mut flash = vec![0xFF; 8 * 0x4001];
            for (offset, place) in flash.chunks_mut(0x4001).enumerate() {
                place[..good.len()].copy_from_slice(if offset == 7 { last } else { &good });
            }
            std::fs::write(folder.path().join("flash.bin"), &flash[..0x20000]).unwrap();
            let mut qemu = Command::new("qemu-system-arm");
            qemu.args([
                "-M",
                machine,
                "-nographic",
                "-semihosting",
                "-device",
                "loader,file=flash.bin,addr=0x20000",
                "-kernel",
            ]);
            let output = qemu
                .arg(bare("offsets", target))
                .current_dir(&folder)
                .output()
                .unwrap();
            assert_eq!(
                output.status.success(),
                *last == good,
                "{machine}: {output:?}"
            );
        }
    }
}
